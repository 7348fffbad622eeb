"""Seeded properties of grids, reorientation and resampling, over all 48 axis orders."""

import numpy as np
import pytest

from cavum.volume import PADDING_HU, Grid, LabelMap, Scan
from cavum.volume.images import bounding_box
from cavum.volume.itk import grid_of, to_itk
from cavum.volume.orientation import reorient
from cavum.volume.resample import resample_labels, resample_scan
from tests.io.synthetic import GRADIENT, ORIENTATIONS, points_of, ramp, ramp_error, random_grid, rotation


def grids(degrees=0):
    """With a random generator each. They are turned by up to `degrees` about two axes."""
    for seed, direction in enumerate(ORIENTATIONS):
        random = np.random.default_rng(seed)
        turn = rotation(random.uniform(-degrees, degrees), 0) @ rotation(random.uniform(-degrees, degrees), 2)
        yield random, random_grid(seed, turn @ direction)


def test_points_and_indices_agree_with_simpleitk():
    for random, grid in grids(40):
        image, index = to_itk(np.zeros(grid.shape, bool), grid), random.uniform(-5, 10, 3)
        point = image.TransformContinuousIndexToPhysicalPoint(index[::-1].tolist())
        assert grid.to_points(index) == pytest.approx(point)
        assert grid.to_indices(point) == pytest.approx(index)
        assert grid_of(image).matches(grid, 1e-9)
        assert grid.voxel_ml == pytest.approx(np.prod(image.GetSpacing()) / 1000)


def test_cropping_and_transposing_move_no_voxel():
    for random, grid in grids(40):
        box = tuple(slice(random.integers(1, 3), None, random.choice([-2, -1, 1, 2])) for _ in range(3))
        assert ramp_error(ramp(grid).crop(box).transpose(random.permutation(3))) <= 0.5


def test_reorienting_moves_no_voxel_and_can_be_undone():
    for random, grid in grids(20):
        scan, direction = ramp(grid), ORIENTATIONS[random.integers(48)]
        turned = reorient(scan, direction)
        assert np.array_equal(np.rint(turned.grid.direction), direction)
        assert ramp_error(turned) <= 0.5
        assert reorient(turned, grid.direction).grid.matches(grid, 1e-9)


def test_a_box_around_points_is_the_smallest_that_holds_them():
    for random, grid in grids(40):
        mask = random.random(grid.shape) < 0.03
        mask[1, 2, 3] = True
        assert grid.box_around(grid.to_points(np.argwhere(mask))) == bounding_box(mask)


def test_resampling_onto_the_same_lattice_is_exact():
    for random, grid in grids(40):
        noise = Scan(random.integers(-1000, 1000, grid.shape, np.int16), grid)
        larger = Grid.build(np.add(grid.shape, 3), grid.spacing_mm, grid.to_points([-1, -2, 0]), grid.direction)
        moved = resample_scan(reorient(noise, ORIENTATIONS[random.integers(48)]), larger)
        assert moved.array.dtype == np.int16
        assert np.array_equal(moved.array, np.pad(noise.array, [(1, 2), (2, 1), (0, 3)], constant_values=PADDING_HU))


@pytest.mark.parametrize("spacing_mm", [0.4, 2.5])
def test_resampling_keeps_a_ramp_in_place(spacing_mm):
    for random, grid in grids(40):
        source = Grid.build((30, 31, 32), random.uniform(0.9, 1.5, 3), grid.origin_mm, grid.direction)
        target = Grid.build((3, 4, 3), spacing_mm, source.centre_mm, ORIENTATIONS[random.integers(48)])
        moved = resample_scan(Scan(points_of(source) @ GRADIENT, source), target)
        assert moved.in_view.all()
        assert ramp_error(moved) < 0.01


def test_labels_take_the_nearest_voxel():
    for random, grid in grids(40):
        labels = LabelMap(random.choice(np.uint8([1, 9, 200]), grid.shape), grid)
        target = Grid.build((8, 8, 8), 1.3, grid.centre_mm - 4.01)
        nearest = np.rint(grid.to_indices(points_of(target))).astype(int).clip(-1, grid.shape) + 1
        expected = np.pad(labels.array, 1)[tuple(np.moveaxis(nearest, -1, 0))]
        assert np.array_equal(resample_labels(labels, target).array, expected)


def test_padding_is_never_mixed_into_tissue():
    for random, grid in grids(40):
        scan = Scan(np.where(random.random(grid.shape) < 0.3, -3024, 40).astype(np.int16), grid)
        moved = resample_scan(scan, Grid.build((8, 8, 8), 1.3, grid.centre_mm - 4))
        assert moved.array[moved.in_view] == pytest.approx(40, abs=0.01)
        assert 0 < moved.in_view.mean() < 1


def test_a_grid_beside_the_scan_is_all_padding():
    scan = ramp(Grid.build((4, 5, 6)))
    assert not resample_scan(scan, Grid.build((3, 3, 3), 2, 100)).in_view.any()
