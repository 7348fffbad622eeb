import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.distance import cdist

from cavum.metrics.distances import AreaDistances, Distances
from cavum.metrics.element_areas import element_areas_mm2
from cavum.metrics.nearest import both_ways
from cavum.metrics.surfaces import surface_elements

SPACING = np.array([2.5, 0.7, 1.1])


def rough_pair(depth):
    """Shapes that hold nearly every case of marching cubes, from arithmetic alone."""
    z, y, x = np.ogrid[:depth, :19, :23]
    noise = (z * 7919 + y * y * 104729 + x * x * x * 1299709 + z * y * x * 31) % 101
    return (noise < 45) & (x < 15), (noise % 7 < 3) & (y > 5)


def test_the_nearest_point_is_found_among_scattered_and_distant_ones():
    for seed in range(200):
        rng = np.random.default_rng(seed)
        sets = []
        for _ in range(2):
            points = rng.integers(0, rng.integers(1, 30, 3), (rng.integers(1, 150), 3)) + rng.integers(0, 40, 3)
            sets.append(np.unique(np.column_stack([points, points[:, 0]]), axis=0).astype(np.int32))
        spacing = rng.uniform(0.2, 5, 3)
        pairs = cdist(*(points[:, :3] * spacing for points in sets))
        for found, axis in zip(both_ways(*sets, spacing), (1, 0), strict=True):
            np.testing.assert_allclose(found, pairs.min(axis=axis), atol=1e-9)


def test_an_octahedron_and_a_ball_have_their_areas():
    def area(mask, spacing):
        return element_areas_mm2(spacing)[surface_elements(mask)[:, 3]].sum()

    a, b, c = SPACING / 2
    assert area(np.ones((1, 1, 1), bool), SPACING) == pytest.approx(4 * np.linalg.norm([a * b, b * c, a * c]))
    ball = sum(axis**2 for axis in np.ogrid[-21:22, -21:22, -21:22]) < 20**2
    assert area(ball, np.ones(3)) == pytest.approx(1.08 * 4 * np.pi * 20**2, rel=0.02)  # Facets add 8%.


@pytest.mark.parametrize(
    ("depth", "expected"), [(11, (0.7155989773, 1.1211143538, 7.7)), (1, (0.6631250574, 1.3204525203, 7.7))]
)
def test_values_equal_those_of_surface_distance(depth, expected):
    """From surface-distance 0.1, with a tolerance of 1 mm. A single slice was given to it as a 2D array."""
    found = AreaDistances.of(*rough_pair(depth), SPACING, 1.0, in_plane=depth == 1)
    assert (found.surface_dice, found.assd_area_mm, found.hd95_area_mm) == pytest.approx(expected, abs=1e-9)


def test_a_slice_has_only_its_contour_as_surface():
    masks = [mask[0] for mask in ndimage.binary_dilation(rough_pair(1), np.ones((1, 1, 2, 2)))]
    pairs = cdist(*(np.argwhere(mask & ~ndimage.binary_erosion(mask)) * SPACING[1:] for mask in masks))
    found = Distances.of(*(mask[None] for mask in masks), SPACING, in_plane=True)
    assert found.assd_mm == pytest.approx(np.concatenate([pairs.min(axis=0), pairs.min(axis=1)]).mean())


def test_a_shift_of_exactly_the_tolerance_is_within_it():
    block = np.pad(np.ones((4, 4, 4), bool), 2)
    spacing = np.full(3, np.float32(0.8), np.float64)
    within, beyond = (AreaDistances.of(np.roll(block, 1, 2), block, spacing, mm).surface_dice for mm in (0.8, 0.7))
    assert beyond < within == 1
