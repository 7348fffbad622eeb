"""`cavum serve` in a process of its own, used through Chromium with the mouse."""

import io
import json
import re
import signal
import subprocess
import sys
import zipfile
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from cavum.io.masks import read_mask
from cavum.io.scans import read_scan
from cavum.io.volumes import write_image
from cavum.volume import Grid, Scan
from tests.appendix.phantom import turned
from tests.appendix.real_scans import POINTS
from tests.browser import chromium, watched_page
from tests.io.synthetic import rotation, save, slices_of
from tests.study.cohort import cohort
from tests.web.client import points_in

PATIENCE_MS = 600_000
MARKUP = "<img src=x onerror=alert(1)><b>bold"
NAME = "Müller"
THROUGH = {"axial": 0, "coronal": 1, "sagittal": 2}
RIGHT_AND_DOWN = {
    "axial": [(1, 0, 0), (0, 1, 0)],
    "coronal": [(1, 0, 0), (0, 0, -1)],
    "sagittal": [(0, 1, 0), (0, 0, -1)],
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Whatever the tests have done, its output must not name the patient."""
    folder = tmp_path_factory.mktemp("server")
    command = [sys.executable, "-m", "cavum", "serve", "--workspace", folder / "workspace", "--no-browser"]
    with (
        (folder / "errors").open("wb") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors) as process,
    ):
        try:
            address = process.stdout.readline().decode().split()[-1]
            yield SimpleNamespace(address=address, workspace=folder / "workspace")
        finally:
            process.send_signal(signal.SIGTERM)
        printed = process.stdout.read()
    assert len(printed.splitlines()) == 2
    assert (folder / "errors").read_text() == ""


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as browser:
        yield browser
    expect.set_options(timeout=None)


@pytest.fixture
def page(browser, server):
    with watched_page(browser, 1280, 680, server.address) as page:
        page.context.set_default_timeout(PATIENCE_MS)
        page.goto(server.address)
        yield page


def drop(page, path):
    box, session = page.locator(".drop").bounding_box(), page.context.new_cdp_session(page)
    dragged = {
        "x": box["x"] + 50,
        "y": box["y"] + 50,
        "data": {"items": [], "files": [str(path)], "dragOperationsMask": 1},
    }
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", dragged | {"type": kind})


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def settle(page):
    page.wait_for_selector(".viewer, [role=alert]")
    page.wait_for_selector("[aria-busy=true]", state="detached")
    page.evaluate("new Promise(requestAnimationFrame)")
    assert page.get_by_role("alert").all_inner_texts() == []


def start(page, job):
    page.get_by_role("radio", name=job).check()
    press(page, "Start")
    settle(page)


def download(page, title, path):
    press(page, "Download")
    with page.expect_download() as pending:
        page.get_by_role("button", name=re.compile(f"^{title}")).click()
    pending.value.save_as(path)
    return path


def crosshair(page):
    page.evaluate("new Promise(requestAnimationFrame)")
    return np.array(page.inner_text(".readout").split(" at ")[1].removesuffix(" mm").split(","), float)


def middle(page, plane):
    box = page.locator(f"[data-plane={plane}]").bounding_box()
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def pixel_of(page, point):
    """Scrolls the axial plane to a point, and finds the point in it by the readout of two clicks."""
    press(page, "Move")
    page.mouse.click(*middle(page, "axial"))
    first = crosshair(page)
    page.mouse.click(*middle(page, "axial") + 80)
    second = crosshair(page)
    page.keyboard.press("ArrowUp")
    slider, here = page.get_by_label("Axial slice"), crosshair(page)[2]
    slider.fill(str(int(slider.input_value()) + round((point[2] - here) / (here - second[2]))))
    return middle(page, "axial") + 80 * (point - first)[:2] / (second - first)[:2]


def test_a_real_head_is_scored_corrected_and_downloaded(page, server, data, tmp_path):
    source = data / "nasalseg" / "images" / "P001_img.nrrd"
    page.set_input_files("#pick-files", source)
    start(page, "Sinuses")
    before = json.loads(download(page, "Measurements", tmp_path / "before.json").read_bytes())
    centre = before["regions"]["maxillary_left"]["centre_mm"]
    assert page.inner_text("#total b").startswith(str(before["lund_mackay_total"]["min"]))

    page.get_by_title("Left maxillary").click()
    assert crosshair(page) == pytest.approx(centre, abs=0.9)
    figures, at = page.inner_text("#region dl"), pixel_of(page, centre)
    press(page, "Eraser")
    press(page, "Ball")
    page.get_by_role("slider", name="Width").fill("12")
    page.mouse.click(*at)
    settle(page)
    assert page.inner_text("#region dl") != figures
    page.get_by_role("group", name="Score").get_by_role("button", name="2", exact=True).click()
    settle(page)

    page.reload()
    settle(page)
    results = tmp_path / "results"
    zipfile.ZipFile(download(page, "All results", tmp_path / "all.zip")).extractall(results)
    after, mask = json.loads((results / "result.json").read_bytes()), read_mask(results / "sinuses.nii.gz")
    assert after["regions"]["maxillary_left"]["lund_mackay"] == 2
    assert page.inner_text("#total b").startswith(str(after["lund_mackay_total"]["min"]))
    assert after["regions"]["maxillary_right"] == before["regions"]["maxillary_right"]
    lost_ml = before["regions"]["maxillary_left"]["volume_ml"] - after["regions"]["maxillary_left"]["volume_ml"]
    assert lost_ml == pytest.approx(4 / 3 * np.pi * 0.6**3, rel=0.15)
    assert mask.grid.matches(read_scan(source).grid)
    assert np.linalg.norm(points_in(mask, mask.array) - centre, axis=1).min() > 4.5

    with page.expect_popup() as pending:
        page.get_by_role("link", name="Open report").click()
    expect(pending.value.locator("#corrections")).to_contain_text("left maxillary 2")
    pending.value.close()

    folder = server.workspace / "cases" / page.url.rsplit("/", 1)[1]
    page.get_by_role("link", name="Cavum: all cases").click()
    press(page, "Export masks for training")
    with page.expect_download() as pending:
        press(page, "Export")
    zipfile.ZipFile(pending.value.path()).extractall(tmp_path)
    assert np.array_equal(read_mask(tmp_path / "cavum-dataset" / "labels" / f"{folder.name}.nii.gz").array, mask.array)

    press(page, f"Delete {source.name}")
    press(page, "Delete")
    expect(page.get_by_role("link", name=source.name)).to_have_count(0)
    assert not folder.exists()


def test_a_study_gives_the_risk_of_a_real_appendix_that_is_traced_and_corrected(page, data, tmp_path):
    table = cohort(80, features=0)[["case", "pathology", "age", "width_mm"]].rename(columns={"age": MARKUP})
    table.to_csv(tmp_path / "patients.csv", index=False)
    page.set_input_files("#pick-files", tmp_path / "patients.csv")
    expect(page.get_by_role("cell", name=MARKUP, exact=True)).to_be_visible()
    page.get_by_label("Outcome").select_option("pathology")
    press(page, "Run the study")
    expect(page.locator("#models")).to_contain_text(MARKUP)
    model = json.loads(download(page, "Risk model", tmp_path / "model.json").read_bytes())
    assert model["event"] == "complicated"

    name = "kits00000_arterial_rlq.nii.gz"
    scan, points = read_scan(data / "ct" / "abdomen" / name), POINTS[name]
    scan = replace(scan, array=scan.array.astype(np.int16))
    # A name without a caret is one that the DICOM libraries warn of, quoting it.
    thin = slices_of(scan, SeriesNumber=7, SeriesDescription=MARKUP, PatientName=NAME)
    save(thin, tmp_path / NAME / "thin", prefix=NAME)
    save(slices_of(scan.crop((slice(0, None, 20),) * 3), PatientName=NAME), tmp_path / NAME / "thick")
    page.get_by_role("link", name="Cavum: all cases").click()
    drop(page, tmp_path / NAME)
    page.get_by_role("radio", name=MARKUP).check()
    start(page, "Appendix")
    assert MARKUP in page.inner_text("#heading")

    for point in points[[0, -1, 4]]:
        at = pixel_of(page, point)
        press(page, "Points")
        page.mouse.click(*at)
        settle(page)
    traced = json.loads(download(page, "Measurements", tmp_path / "traced.json").read_bytes())
    assert np.array(traced["settings"]["points_mm"]) == pytest.approx(points[[0, 4, -1]], abs=1.5)
    assert 6 < traced["width_mm"] < 9
    assert page.inner_text("#width b").startswith(f"{traced['width_mm']:.1f}")

    at = pixel_of(page, np.array(traced["centreline"][len(traced["centreline"]) // 2]))
    press(page, "Brush")
    press(page, "Ball")
    page.get_by_role("slider", name="Width").fill("12")
    page.mouse.click(*at)
    settle(page)
    press(page, "Risk")
    page.get_by_label("Model from a study").select_option(label="patients.csv")
    page.get_by_label(MARKUP).fill("70")
    press(page, "Calculate the risk")
    settle(page)
    result = json.loads(download(page, "Measurements", tmp_path / "result.json").read_bytes())
    assert result["width_mm"] > traced["width_mm"] + 2
    assert {term["name"]: term["value"] for term in result["risk"]["terms"]}[MARKUP] == 70
    assert page.inner_text("#risk b") == f"{100 * result['risk']['probability']:.0f}%"
    page.get_by_label(MARKUP).fill("20")
    expect(page.locator("#risk")).to_have_count(0)

    report = download(page, "Report", tmp_path / "report.html").read_text("utf-8")
    assert "Corrected by the reader" in report
    assert MARKUP not in report
    assert NAME not in report
    assert "appendix.seg.dcm" in zipfile.ZipFile(download(page, "For the PACS", tmp_path / "dicom.zip")).namelist()


def test_a_message_names_the_control_or_the_command_that_has_an_option(page):
    def shown(message):
        return page.evaluate("async (text) => (await import('./wording.js')).withControls(text)", message)

    assert shown("If it does, use --exclude.") == "If it does, use “Leave out”."
    assert shown("State --plane, --picture-left.").endswith("use the command “cavum convert”.")


def test_a_bad_file_gets_a_message_and_the_page_stays_usable(page, tmp_path):
    (tmp_path / f"{NAME}.zip").write_bytes(b"half a download")
    page.set_input_files("#pick-files", tmp_path / f"{NAME}.zip")
    expect(page.get_by_role("alert")).to_contain_text(f"{NAME}.zip is truncated")
    expect(page.get_by_role("button", name="Choose files")).to_be_visible()


def bright_spot(page, plane):
    """Where the screen shows the bead: only it is white, away from the captions at the edge."""
    box, rim = page.locator(f"[data-plane={plane}]").bounding_box(), 34
    clip = {
        "x": box["x"] + rim,
        "y": box["y"] + rim,
        "width": box["width"] - 2 * rim,
        "height": box["height"] - 2 * rim,
    }
    rows, columns = np.nonzero(np.array(Image.open(io.BytesIO(page.screenshot(clip=clip))))[..., :3].min(axis=2) > 150)
    return np.array([clip["x"] + columns.mean() + 0.5, clip["y"] + rows.mean() + 0.5])


@pytest.mark.parametrize(("axes", "flips", "tilt"), [((0, 1, 2), (-1, 1, -1), 0), ((2, 0, 1), (1, -1, -1), 14)])
def test_the_brush_paints_the_voxels_under_the_pointer_in_any_orientation(page, tmp_path, axes, flips, tilt):
    """Each plane shows a bead, one slice thin, towards the left, back and head. It is found on screen and painted."""
    direction = rotation(tilt, 0) @ rotation(tilt, 2) @ Grid.build((1, 1, 1)).direction
    grid = Grid.build((41, 75, 61), (1.5, 0.8, 1), (10, -200, 55), direction)
    beads = {"axial": (20, 50, 42), "coronal": (28, 37, 42), "sagittal": (28, 50, 30)}
    hu = np.random.default_rng(0).normal(-90, 5, grid.shape).astype(np.int16)
    for plane, bead in beads.items():
        reach = np.array([1, 2, 2]) * (np.arange(3) != THROUGH[plane])
        hu[tuple(map(slice, bead - reach, bead + reach + 1))] = 160
    write_image(turned(Scan(hu, grid), axes, flips), tmp_path / "beads.nii.gz")
    page.set_input_files("#pick-files", tmp_path / "beads.nii.gz")
    start(page, "Appendix")
    press(page, "Brush")
    page.get_by_role("slider", name="Width").fill("7")
    spots = {plane: bright_spot(page, plane) for plane in beads}
    for plane, spot in spots.items():
        expected = np.dot(RIGHT_AND_DOWN[plane], (1, 1, 1))
        assert np.array_equal(np.sign(spot - middle(page, plane)), expected), plane
        page.mouse.click(*spot)
    page.mouse.click(*middle(page, "axial"))
    page.keyboard.press("Control+z")
    settle(page)

    page.get_by_role("link", name="Cavum: all cases").click()
    press(page, "Export masks for training")
    for tick in page.get_by_role("checkbox").all()[1:]:
        tick.uncheck()
    with page.expect_download() as pending:
        press(page, "Export")
    zipfile.ZipFile(pending.value.path()).extractall(tmp_path)
    painted = np.argwhere(read_mask(next((tmp_path / "cavum-dataset" / "labels").iterdir()), grid).array)
    nearest = np.linalg.norm(painted[:, None] - list(beads.values()), axis=2).argmin(axis=1)
    for n, (plane, bead) in enumerate(beads.items()):
        assert painted[nearest == n].mean(axis=0) == pytest.approx(bead, abs=0.3), plane
        assert np.ptp(painted[nearest == n][:, THROUGH[plane]]) == 0, "one slice"
