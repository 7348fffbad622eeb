import io
import re

import numpy as np
import pytest
from jinja2 import ChoiceLoader, DictLoader
from PIL import Image as Pillow

from cavum.report import page, viewer_data
from cavum.report.slices import PADDING_COLOUR, Trace
from cavum.report.viewer import Part, viewer
from cavum.volume import Grid, Scan
from cavum.volume.images import Image
from cavum.volume.mesh import surface
from cavum.volume.transforms import rotation
from tests.browser import browser_page  # noqa: F401

TEMPLATE = """{% extends "page.html" %}{% from "viewer.html" import viewer_section %}{% block body %}
<p data-point="{{ point | join(',') }}"><b id="jump">Go</b></p>{{ viewer_section(view) }}{% endblock %}"""
NAME = "Right </script><img src=x> & co"
CENTRE = np.array([-100.0, 50.0, 300.0])
RIGHT, LEFT = CENTRE + np.array([(-16, -10, 8), (16, -10, 8)])
RED, GREEN, BLUE = range(3)


def html(view):
    environment = page._environment()
    loader = ChoiceLoader([DictLoader({"test.html": TEMPLATE}), environment.loader])
    return environment.overlay(loader=loader).get_template("test.html").render(view=view, point=RIGHT.tolist())


def ball(grid, centre_mm, radius_mm):
    points = grid.to_points(np.moveaxis(np.indices(grid.shape), 0, -1))
    return Image(np.linalg.norm(points - centre_mm, axis=-1) <= radius_mm, grid)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """On the right a red ball; on the left a bone in a blue shell. The scan is tilted and stored mirrored."""
    upright = Grid.build((40, 60, 60), (1.5, 1, 1), CENTRE - 29.5)
    grid = upright.moved(rotation((4, 0, 3), CENTRE)).crop(np.s_[:, :, ::-1]).transpose((1, 0, 2))
    array = np.where(ball(grid, LEFT, 12).array, 1000, -1000).astype(np.int16)
    array[-8:] = -3024
    red, blue = ball(upright, RIGHT, 8), ball(grid, LEFT, 6)
    parts = [
        Part(NAME, "tissue", red, "#f00", surface(red)),
        Part("Left", "air", blue, "#00f", surface(blue), opacity=0.5),
        Part("Absent", "air", ball(grid, 0, 1), "#00f", surface(ball(grid, 0, 1))),
    ]
    trace = Trace(RIGHT + np.array([(0, 0, -10), (0, 0, -10), (0, 0, -30)]), "#0f0")
    path = tmp_path_factory.mktemp("viewer") / "report.html"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(viewer_data, "STRIP_ROWS", 1000)
        view = viewer(Scan(array, grid), parts, [trace], start_mm=CENTRE + np.array([0, 15, -20]))
    path.write_text(html(view), encoding="utf-8")
    return path


def look(tab, pane):
    return np.asarray(Pillow.open(io.BytesIO(tab.locator(pane).screenshot())).convert("RGB")).astype(int)


def where(picture, channel):
    """The (x, y) of the pixels in which one channel dominates."""
    return np.argwhere(picture[..., channel] - np.delete(picture, channel, -1).max(axis=-1) > 50)[:, ::-1]


def crosshair_mm(tab):
    return [float(value) for value in tab.locator("#viewer output").inner_text().split(",")]


def test_viewer_works_offline_with_right_and_left_in_place(browser_page, report):  # noqa: F811
    tab, requests = browser_page, []
    tab.context.set_offline(True)
    tab.on("request", lambda request: request.url.startswith("data:") or requests.append(request.url))
    tab.goto(report.as_uri())
    tab.wait_for_selector("#viewer[data-state=ready]", timeout=60_000)
    assert [text.strip() for text in tab.locator("label:has([data-group])").all_inner_texts()] == [NAME, "Left"]

    front = look(tab, ".surfaces")
    red, green, blue = (where(front, channel).mean(axis=0) for channel in (RED, GREEN, BLUE))
    assert red[0] < front.shape[1] / 2 < blue[0]
    assert green[0] == pytest.approx(red[0], abs=5)
    assert green[1] > red[1]
    assert tab.locator(".side").all_inner_texts() == ["R", "L"]

    assert not len(where(look(tab, ".slices"), RED))
    tab.click("#jump")
    assert crosshair_mm(tab) == pytest.approx(RIGHT, abs=0.1)
    axial, coronal, sagittal = np.array_split(look(tab, ".slices"), 3, axis=1)
    for plane in (axial, coronal):
        assert where(plane, RED)[:, 0].max() < plane.shape[1] / 2 < where(plane, BLUE)[:, 0].min()
        assert where(plane, RED)[:, 1].mean() < plane.shape[0] / 2
        white = plane.min(axis=-1) > 240
        assert white[:, 170:].sum() > 5000 > white[:, :170].sum()
    assert where(sagittal, RED)[:, 0].mean() < sagittal.shape[1] / 2
    assert where(coronal, GREEN)[:, 0].mean() == pytest.approx(where(coronal, RED)[:, 0].mean(), abs=8)
    assert np.abs(axial[-15, 200] - PADDING_COLOUR).max() <= 2

    tab.locator(".slices").click(position=dict(zip("xy", where(axial, BLUE).mean(axis=0).tolist(), strict=True)))
    assert crosshair_mm(tab) == pytest.approx(LEFT, abs=1)

    before = look(tab, ".surfaces")
    box = tab.locator(".surfaces").bounding_box()
    tab.mouse.move(box["x"] + 200, box["y"] + 100)
    tab.mouse.down()
    tab.mouse.move(box["x"] + 380, box["y"] + 100, steps=2)
    tab.mouse.up()
    turned = look(tab, ".surfaces")
    assert where(turned, RED)[:, 0].mean() > where(before, RED)[:, 0].mean() + 100
    assert tab.locator(".side").all_inner_texts() == ["L", "R"]

    # Seen from the right, the red ball hides the blue one and the front is on the right.
    tab.get_by_role("button", name="Right").click()
    side = look(tab, ".surfaces")
    assert len(where(side[:-80], BLUE)) == 0 < len(where(side, RED))
    assert tab.locator(".side").all_inner_texts() == ["P", "A"]

    tab.get_by_label(NAME).uncheck()
    for pane in (".surfaces", ".slices"):
        picture = look(tab, pane)[:-80]
        assert len(where(picture, RED)) == 0 < len(where(picture, BLUE))

    tab.emulate_media(media="print")
    assert tab.locator("#viewer").is_hidden()
    assert requests == [report.as_uri()]


def test_missing_webgl2_is_said_plainly(browser_page, report):  # noqa: F811
    browser_page.add_init_script("HTMLCanvasElement.prototype.getContext = () => null")
    browser_page.goto(report.as_uri())
    assert "this browser has no WebGL2" in browser_page.locator(".status").inner_text()
    assert browser_page.locator(".panes").is_hidden()


def test_page_carries_the_licences_of_what_it_embeds(report):
    licences = re.search('<template id="viewer-licences">(.*?)</template>', report.read_text("utf-8"), re.DOTALL)[1]
    assert all(name in licences for name in ("Copyright (c) 2021, Niivue", "gl-matrix", "Roboto"))


def test_pure_noise_and_a_ragged_mask_stay_within_the_size_limit():
    random = np.random.default_rng(0)
    grid = Grid.build((130, 250, 233), (1, 0.6, 0.6))
    scan = Scan(random.integers(-1000, 1000, grid.shape, np.int16), grid)
    mask = Image(random.random((55, 55, 55)) < 0.5, grid.crop(np.s_[:55, :55, :55]))
    part = Part("Ragged", "air", mask, "red", surface(mask))
    assert len(part.mesh.faces) > viewer_data.MAX_FACES
    assert len(html(viewer(scan, [part])).encode()) < 8_000_000


def test_large_scan_is_thinned_along_its_finest_axes():
    grid = Grid.build((100, 512, 512), (2, 0.4, 0.4))
    shown = viewer_data.display_scan(Scan(np.broadcast_to(np.int16(0), grid.shape), grid))
    assert shown.grid.spacing_mm == pytest.approx((2, 0.8, 0.8))
