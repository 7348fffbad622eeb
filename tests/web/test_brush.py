import itertools
from dataclasses import replace

import numpy as np
import pytest

from cavum.errors import SettingsError
from cavum.volume import PADDING_HU, Grid, LabelMap, Scan
from cavum.volume.brush import Stroke, painted
from cavum.volume.changes import mask_changes
from cavum.volume.orientation import reorient
from tests.appendix.phantom import turned
from tests.io.synthetic import rotation
from tests.web.client import points_in

GRID = Grid.build((20, 40, 50), (2, 1, 0.8), (-20, -20, -20))
SCAN = Scan(np.zeros(GRID.shape, np.int16), GRID)
BALL = Stroke(1, ((8, -5, 4),), 5.1)


def paint(*strokes, scan=SCAN):
    return painted(LabelMap(np.zeros(scan.grid.shape, np.uint8), scan.grid, {1: "a", 2: "b"}), strokes, scan)


def test_a_stroke_paints_the_same_places_in_all_48_axis_orders():
    strokes = BALL, Stroke(2, ((-12, 0, -6), (-4, 9, -6)), 2.3, slice_mm=(0, 0, 2)), Stroke(0, ((8, -5, 6),), 2.1)
    expected = paint(*strokes).array
    assert set(np.unique(expected)) == {0, 1, 2}
    for axes, flips in itertools.product(itertools.permutations(range(3)), itertools.product((1, -1), repeat=3)):
        assert np.array_equal(reorient(paint(*strokes, scan=turned(SCAN, axes, flips))).array, expected)


def test_a_ball_has_its_volume_and_place_on_an_oblique_grid():
    direction = rotation(25, 0) @ rotation(-40, 2) @ GRID.direction
    grid = Grid.build((60, 60, 60), 0.6, -direction @ np.full(3, 18), direction)
    mask = paint(BALL, scan=Scan(np.zeros(grid.shape, np.int16), grid))
    assert points_in(mask, mask.array).mean(axis=0) == pytest.approx((8, -5, 4), abs=0.05)
    assert mask.array.sum() * grid.voxel_ml == pytest.approx(4 / 3 * np.pi * 5.1**3 / 1000, rel=0.02)


@pytest.mark.parametrize(("step_mm", "slices"), [(2, 1), (4, 2), (-4, 2)])
def test_a_flat_stroke_is_as_thick_as_the_slice_shown_and_has_no_gaps(step_mm, slices):
    mask = paint(Stroke(1, ((-10, 0, 4), (10, 0, 4)), 3.5, slice_mm=(0, 0, step_mm)))
    assert np.count_nonzero(mask.array.any(axis=(1, 2))) == slices
    assert mask.array[12].sum() * 0.8 == pytest.approx(20 * 7 + np.pi * 3.5**2, rel=0.05)


def test_padding_is_never_painted_and_bone_can_be_spared():
    hu = SCAN.array.copy()
    hu[13:], hu[:, :15] = 900, PADDING_HU
    scan, whole = replace(SCAN, array=hu), paint(BALL).array > 0
    assert np.array_equal(paint(BALL, scan=scan).array, whole & (hu != PADDING_HU))
    assert np.array_equal(paint(replace(BALL, below_hu=300), scan=scan).array, whole & (hu == 0))


def test_a_stroke_outside_the_scan_changes_nothing():
    assert not paint(Stroke(1, ((500, 0, 0), (500, 30, 0)), 5)).array.any()


def test_repainting_counts_as_removed_from_one_label_and_added_to_the_other():
    changes = mask_changes(paint(BALL), paint(replace(BALL, label=2)))
    assert changes[1].removed_ml == changes[2].added_ml == pytest.approx(0.556, rel=0.05)
    assert changes[1].added_ml == changes[2].removed_ml == 0


@pytest.mark.parametrize(
    "wrong",
    [
        {"radius_mm": 0},
        {"radius_mm": 500},
        {"points_mm": ()},
        {"points_mm": ((0, 0, np.nan),)},
        {"points_mm": ((0, 0, 0), (1e9, 0, 0))},
        {"slice_mm": (0, 0, 0)},
        {"label": 3},
    ],
)
def test_an_impossible_stroke_is_refused(wrong):
    with pytest.raises(SettingsError):
        paint(replace(BALL, **wrong))
