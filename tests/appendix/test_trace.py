from dataclasses import replace

import numpy as np
import pytest

from cavum.appendix.outline import NotFound
from cavum.appendix.trace import trace
from cavum.appendix.width import width_profile
from cavum.errors import SettingsError
from cavum.io.scans import read_scan
from cavum.metrics.overlap import dice
from cavum.simulate.appendix import KINDS, grow_appendix
from cavum.simulate.appendix_abdomen import make_abdomen
from cavum.simulate.appendix_imaging import reslice
from cavum.simulate.appendix_tube import unit
from cavum.simulate.fields import smooth_noise
from cavum.volume.resample import resample_labels
from tests.appendix.phantom import BASE, CAECUM, FROM_AXIS, GRID, TIP, X, Y, Z, appendix, ball, scan_of, turned
from tests.appendix.real_scans import POINTS


def width(scan, points=(BASE, TIP)):
    return width_profile(trace(scan, points)).width_mm


@pytest.mark.parametrize(
    ("width_mm", "lumen_hu"), [(5, 45), (7, -1000), (8, 500), (10, 15), (14, 15), (20, 10)], ids=str
)
def test_the_outer_wall_is_found_whatever_the_lumen_holds(width_mm, lumen_hu):
    outline = trace(appendix(width_mm, lumen_hu), [BASE, TIP])
    assert width_profile(outline).width_mm == pytest.approx(width_mm, abs=0.6)
    assert outline.tube.length_mm == pytest.approx(48 + width_mm / 2, abs=2)
    assert not outline.cut_off


def test_a_c_is_followed_and_not_cut_short():
    angle = np.clip(np.arctan2(Y, X), -2.4, 2.4)
    distance = np.sqrt((X - 20 * np.cos(angle)) ** 2 + (Y - 20 * np.sin(angle)) ** 2 + Z**2)
    ends = [(20 * np.cos(end), 20 * np.sin(end), 0) for end in (-2.4, 2.4)]
    outline = trace(scan_of((distance - 3.5, 50), (distance - 1.5, 10)), ends)
    assert outline.tube.curve.length_mm == pytest.approx(96, abs=3)
    assert width_profile(outline).width_mm == pytest.approx(7, abs=0.5)


@pytest.mark.parametrize("neighbour_hu", [45, 300])
def test_a_vessel_that_touches_all_along_is_left_out(neighbour_hu):
    assert width(appendix(7, 15, (np.hypot(Y - 9.3, Z) - 6, neighbour_hu))) == pytest.approx(7, abs=0.7)


def test_the_flare_is_left_out_and_a_swollen_tip_is_not():
    flare = 4 * np.clip((-12 - X) / 12, 0, 1)
    assert width(appendix(7, distance=FROM_AXIS - flare)) == pytest.approx(7, abs=0.7)
    assert width(appendix(7, distance=FROM_AXIS - 2 * np.exp(-(((X - 17) / 8) ** 2)))) == pytest.approx(11, abs=0.7)


def test_the_width_is_the_short_axis_of_an_oval():
    oval = np.sqrt(np.maximum(X - TIP[0], 0) ** 2 + (Y / 1.35) ** 2 + Z**2)
    assert width(appendix(8, distance=oval)) == pytest.approx(8, abs=0.6)


def test_thick_slices_are_traced():
    assert width(reslice(appendix(10), 5.0)) == pytest.approx(10, abs=1.2)


def test_the_order_of_the_stored_axes_changes_nothing():
    scan, rng = appendix(8), np.random.default_rng(0)
    for _ in range(2):
        assert width(turned(scan, rng.permutation(3), rng.choice([-1, 1], 3))) == pytest.approx(width(scan), abs=1e-3)


def test_a_tube_that_leaves_the_scan_is_cut_off():
    scan = appendix(8).crop((slice(None), slice(None), slice(0, 76)))
    assert trace(scan, [BASE, (14, 0, 0)]).cut_off


def test_a_tube_that_leaves_the_field_of_view_is_cut_off():
    scan = appendix(9)
    assert trace(replace(scan, array=np.where(X > 15, -3024, scan.array)), [BASE, (12, 0, 0)]).cut_off


def test_points_out_of_order_get_no_width():
    assert "order" in trace(appendix(9), [BASE, TIP, (0, 0, 0)]).reason


def test_a_last_click_short_of_the_tip_is_pointed_out():
    assert "go on" in trace(appendix(8), [BASE, (8, 0, 0)]).warnings[0]


@pytest.mark.parametrize(
    "scan",
    [
        lambda: scan_of(),
        lambda: scan_of(fat_hu=50),
        lambda: scan_of((np.abs(Y) - 2, 50)),
        lambda: scan_of((ball(BASE, 5), 50), (ball(TIP, 5), 50)),
        lambda: scan_of((FROM_AXIS - 0.8, 150)),
        lambda: scan_of((FROM_AXIS - 20, 50)),
        lambda: appendix(8, 15, (np.abs(X) - 8, -100)),
        lambda: scan_of((CAECUM - 60, 35), (bubbles(), -700)),
    ],
    ids=["fat", "muscle", "sheet", "two nodes", "small vessel", "colon", "two tubes", "faeces"],
)
def test_what_is_no_appendix_gets_no_width(scan):
    assert isinstance(trace(scan(), [BASE, TIP]), NotFound)


def bubbles():
    return 1 - smooth_noise(GRID, 2.0, np.random.default_rng(3))


def test_a_tip_clicked_beside_the_tube_gets_no_width():
    assert isinstance(trace(appendix(7), [BASE, (20, 15, 0)]), NotFound)


@pytest.mark.parametrize(
    ("points", "message"),
    [
        ([BASE, (24, 0, 90)], "outside the scan"),
        ([BASE, BASE], "two or more points"),
        ([BASE, (np.nan, 0, 0)], "three numbers"),
        ([BASE, (1, 2)], "three numbers"),
    ],
)
def test_impossible_clicks_are_refused(points, message):
    with pytest.raises(SettingsError, match=message):
        trace(appendix(8), points)


@pytest.mark.parametrize(("outside_hu", "message"), [(-1000, "in air"), (-2048, "outside the scan")])
def test_a_click_outside_the_body_is_refused(outside_hu, message):
    scan = appendix(8)
    with pytest.raises(SettingsError, match=message):
        trace(replace(scan, array=np.where(X > 5, outside_hu, scan.array)), [BASE, TIP])


@pytest.mark.parametrize("seed", range(3))
def test_simulated_appendices_are_measured(seed):
    rng = np.random.default_rng([77, seed])
    abdomen = make_abdomen(rng, size_mm=100, pixel_mm=0.9, loops=1)
    case = grow_appendix(abdomen.scan, KINDS[seed], rng)
    outline = trace(case.scan, case.clicks_mm + rng.normal(0, 1, (2, 3)))
    assert width_profile(outline).width_mm == pytest.approx(case.anatomy.width_mm, abs=0.9)
    assert dice(resample_labels(outline.mask, case.scan.grid).array > 0, case.labels.array == 1) > 0.88


@pytest.mark.parametrize("name", POINTS)
def test_a_real_appendix_is_traced_from_its_ends(data, name):
    scan, points, rng = read_scan(data / "ct/abdomen" / name), POINTS[name], np.random.default_rng(0)
    outline = trace(scan, points[[0, -1]])
    width_mm = width_profile(outline).width_mm
    assert np.linalg.norm(points[1:-1, None] - outline.tube.curve.points_mm, axis=2).min(axis=1).max() < 4
    assert 6 < width_mm < 9
    for _ in range(3):
        assert width(scan, points[[0, -1]] + 2 * unit(rng.normal(size=(2, 3)))) == pytest.approx(width_mm, abs=1)
    assert width(scan, points) == pytest.approx(width_mm, abs=0.5)
