"""Where the slices of one series end up, and what their values become."""

import numpy as np
import pytest

from cavum.io.scans import read_scan
from cavum.volume import PADDING_HU
from cavum.volume.grid import AXIAL
from tests.io.synthetic import ORIENTATIONS, ct_slice, enhanced, ramp_error, ramp_slices, rotation, save


def test_a_missing_slice_is_reported_and_the_others_stay_in_place(tmp_path):
    scan = read_scan(save(ramp_slices([0, 5, 10, 20, 25, 30], SliceThickness=5), tmp_path))
    assert (scan.grid.shape[0], scan.grid.spacing_mm[0], scan.slice_mm) == (7, 5, 10)
    assert scan.in_view.all()
    assert ramp_error(scan) == 0
    assert "a gap of 10 mm between z = 10.0 and 20.0 mm, filled by interpolation" in scan.warnings[-1]


def test_a_wide_gap_is_left_empty(tmp_path):
    scan = read_scan(save(ramp_slices([0, 2, 4, 6, 30, 32, 34]), tmp_path))
    assert (np.flatnonzero(scan.in_view.any(axis=(1, 2))) * 2).tolist() == [0, 2, 4, 6, 30, 32, 34]
    assert (scan.array[4:15] == PADDING_HU).all() and scan.slice_mm == 2
    assert ramp_error(scan) == 0
    assert "24 mm between z = 6.0 and 30.0 mm, left empty" in scan.warnings[-1]


def test_every_slice_survives_a_change_of_thickness(tmp_path):
    heights = [0, 3, 6, 9, 13, 18, 23, 28]
    noise = np.random.default_rng(0).integers(-1000, 1000, (8, 4, 4), np.int16)
    slices = [ct_slice(a, (0, 0, z), SliceThickness=3 if z < 10 else 5) for a, z in zip(noise, heights, strict=True)]
    scan = read_scan(save(slices, tmp_path))
    planes = scan.grid.to_indices([(0, 0, z) for z in heights])[:, 0]
    assert np.array_equal(scan.array[np.rint(planes).astype(int)], noise)
    assert scan.slice_mm == 5
    assert len(scan.warnings) == 1
    assert "unevenly spaced, 3 to 5 mm" in scan.warnings[0]


def test_rounded_positions_do_not_cause_resampling(tmp_path):
    scan = read_scan(save(ramp_slices((np.arange(30) * 0.625 + 0.04).round(1)), tmp_path))
    assert (scan.grid.shape[0], scan.warnings) == (30, ())
    assert scan.slice_mm == pytest.approx(0.625, abs=0.005)


def test_thin_slices_far_apart_are_reported(tmp_path):
    assert "was not seen" in read_scan(save(ramp_slices([0, 10, 20], SliceThickness=1), tmp_path)).warnings[0]


@pytest.mark.parametrize("tag", [20, -20, 0])
@pytest.mark.parametrize("degrees", [20, -20])
def test_gantry_tilt_is_corrected_whatever_the_tag_says(tmp_path, degrees, tag):
    slices = ramp_slices(np.arange(6) * 2.5, rotation(degrees, 0) @ AXIAL, GantryDetectorTilt=tag)
    scan = read_scan(save(slices, tmp_path))
    assert np.allclose(scan.grid.direction.T @ scan.grid.direction, np.eye(3))
    assert scan.in_view.sum() == 6 * 12 * 10
    assert ramp_error(scan) < 4.5  # half a pixel at a slice's edge
    assert ramp_error(scan.crop(np.s_[:, 5:-5, :])) <= 1
    assert scan.warnings == ("The slices are tilted by 20.0 degrees and were resampled.",)


@pytest.mark.parametrize("seed", range(12))
def test_tilted_and_uneven_slices_land_in_place(tmp_path, seed):
    random = np.random.default_rng(seed)
    upright = ORIENTATIONS[seed * 4 + seed % 4]
    direction = upright @ rotation(random.uniform(-25, 25), 2) @ rotation(random.uniform(-10, 10), 1)
    positions = np.cumsum(random.uniform(1, 3, 7))[:, None] * upright[:, 0]
    scan = read_scan(save(ramp_slices(positions, direction, (30, 20)), tmp_path))
    assert ramp_error(scan.crop(np.s_[:-1, 11:-11, 5:-5])) < 2  # a plane within 0.1 mm of a slice copies it


@pytest.mark.parametrize("multi_frame", [False, True])
def test_slope_and_intercept_may_differ_by_slice(tmp_path, multi_frame):
    scalings = [(1, -1024), (2, -1000), (4, 0)]
    slices = [
        ct_slice(np.full((2, 2), (400 - b) // a, np.uint16), (0, 0, z), RescaleSlope=a, RescaleIntercept=b)
        for z, (a, b) in enumerate(scalings)
    ]
    scan = read_scan(save([enhanced(slices)] if multi_frame else slices, tmp_path))
    assert scan.array.dtype == np.int16
    assert (scan.array == 400).all()


@pytest.mark.parametrize(
    ("stored", "tags", "expected", "dtype"),
    [
        (np.uint16(40000), {"RescaleIntercept": -32768}, 7232, np.int16),
        (np.uint16(40000), {"RescaleIntercept": -1024}, 38976, np.int32),
        (np.int16(3), {"RescaleSlope": 0.5}, 1.5, np.float32),
        (np.uint16(0xF005), {"BitsStored": 12}, 5, np.int16),
        (np.int16(0x0FFF), {"BitsStored": 12}, -1, np.int16),
    ],
)
def test_values_get_the_smallest_type_that_holds_them(tmp_path, stored, tags, expected, dtype):
    scan = read_scan(save([ct_slice(np.full((2, 2), stored), (0, 0, z), **tags) for z in range(2)], tmp_path))
    assert scan.array.dtype == dtype
    assert (scan.array == expected).all()


@pytest.mark.parametrize(
    ("stored", "intercept", "edge_hu", "inner_hu"),
    [
        (-1500, 0, -1500, -1500),
        (-2000, 0, -2000, -2000),
        (-2000, -1024, -3024, -3024),
        (-1200, 0, PADDING_HU, PADDING_HU),
        (-32768, -1024, PADDING_HU, PADDING_HU),
        (63536, -1024, PADDING_HU, PADDING_HU),
        (0, -1024, -1024, -1024),
        (-1000, 0, -1000, -1000),
        (0, 0, PADDING_HU, 0),
    ],
)
def test_padding_is_neither_air_nor_tissue(tmp_path, stored, intercept, edge_hu, inner_hu):
    pixels = np.array([[stored, 1064, stored, 1064, stored]] * 2, np.uint16 if stored > 32767 else np.int16)
    slices = [ct_slice(pixels, (0, 0, z), RescaleIntercept=intercept) for z in range(2)]
    for one in slices:
        one.add_new("PixelPaddingValue", "US", stored % 65536)  # unsigned even for signed pixels, as vendors do
    scan = read_scan(save(slices, tmp_path))
    assert scan.array.dtype == np.int16
    assert scan.array[0, 0].tolist() == [edge_hu, 1064 + intercept, inner_hu, 1064 + intercept, edge_hu]


def test_resampling_never_mixes_padding_into_tissue(tmp_path):
    slices = []
    for n, z in enumerate([0, 2, 4, 9, 11]):
        pixels = np.full((12, 10), 40, np.int16)
        pixels[: 2 + n] = -1500
        slices.append(ct_slice(pixels, (0, 0, z), rotation(17, 0) @ AXIAL))
    assert set(np.unique(read_scan(save(slices, tmp_path)).array)) == {PADDING_HU, -1500, 40}
