import math

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from cavum.radiomics.shape.features import shape_features, slice_features
from tests.radiomics.phantoms import SPACING_MM, blob

SPACING = np.array(SPACING_MM)


@pytest.mark.parametrize("seed", range(6))
def test_diameters_are_the_largest_over_all_pairs_of_vertices(seed):
    inside = blob(seed, (7, 12, 13), share=0.1 + 0.15 * seed, margin=0) > 0
    padded = np.pad(inside, 1)
    vertices = np.vstack([np.argwhere(np.diff(padded, axis=axis)) + np.eye(3)[axis] / 2 for axis in range(3)])
    distances, found = pdist(vertices * SPACING), shape_features(inside, SPACING, standard=False)
    assert found["Maximum3DDiameter"] == pytest.approx(distances.max())
    for axis, name in enumerate(("Slice", "Column", "Row")):
        assert found[f"Maximum2DDiameter{name}"] == pytest.approx(distances[pdist(vertices[:, [axis]]) == 0].max())


@pytest.mark.parametrize("standard", [False, True])
def test_axis_lengths_follow_the_covariance(standard):
    inside = blob(0) > 0
    least, minor, major = 4 * np.sqrt(np.linalg.eigvalsh(np.cov((np.argwhere(inside) * SPACING).T, ddof=int(standard))))
    found = shape_features(inside, SPACING, standard)
    assert [found[f"{name}AxisLength"] for name in ("Least", "Minor", "Major")] == pytest.approx([least, minor, major])


@pytest.mark.parametrize("standard", [False, True])
def test_a_cube_loses_its_edges_and_corners(standard):
    found = shape_features(np.ones((5, 5, 5), bool), np.ones(3), standard)
    assert found["MeshVolume"] == pytest.approx(4**3 + 6 * 16 / 2 + 12 * 4 / 8 + 8 / 48)
    assert found["SurfaceArea"] == pytest.approx(6 * 16 + 12 * 4 * math.sqrt(0.5) + math.sqrt(3))


def test_only_the_standard_mesh_is_closed_so_that_its_volume_does_not_depend_on_the_origin():
    speckle = np.random.default_rng(0).random((12, 12, 12)) < 0.5
    for standard in (True, False):
        here, there = (
            shape_features(one, SPACING, standard)["MeshVolume"] for one in (speckle, np.pad(speckle, (9, 0)))
        )
        assert (here == pytest.approx(there)) is standard


def test_a_rectangle_in_one_slice():
    found = slice_features(np.ones((4, 1, 6), bool), SPACING, axis=1, standard=False)
    height, _, width = SPACING_MM
    assert found["MeshSurface"] == pytest.approx((24 - 4 / 8) * height * width)
    assert found["Perimeter"] == pytest.approx(2 * (3 * height + 5 * width + math.hypot(height, width)))
    assert found["MaximumDiameter"] == pytest.approx(math.hypot(4 * height, 5 * width))
