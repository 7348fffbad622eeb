"""The grid on which a network sees a scan."""

from collections.abc import Sequence

import numpy as np

from cavum.volume import Grid
from cavum.volume.grid import AXIAL
from cavum.volume.transforms import angle_degrees, rigid_part

_SAME_SPACING = 0.06
"""A spacing this close to the model's is kept, because interpolating blurs thin passages."""

_UPRIGHT_DEGREES = 22.0
"""Up to this tilt the scan's own axes are kept, for the same reason."""

_THIN_SLICES = 1.7
"""In slices of the model. Thicker ones would smear their blur across the other axes if they were turned."""


def for_network(grid: Grid, spacing_mm: Sequence[float], size: Sequence[int]) -> Grid:
    """The same extent and axes: in `size` voxels if that is given, else at about the given spacing."""
    if size:
        return _regridded(grid, np.array(size), grid.spacing_mm * grid.shape / size)
    return with_spacing(grid, spacing_mm)


def with_spacing(grid: Grid, spacing_mm: Sequence[float]) -> Grid:
    """The same extent and axes at about the given spacing."""
    spacing = np.where(np.abs(grid.spacing_mm / spacing_mm - 1) < _SAME_SPACING, grid.spacing_mm, spacing_mm)
    return _regridded(grid, np.maximum(np.rint(grid.shape * grid.spacing_mm / spacing), 1), spacing)


def _regridded(grid: Grid, shape: np.ndarray, spacing: np.ndarray) -> Grid:
    return Grid.build(shape, spacing, grid.centre_mm - grid.direction @ (spacing * (shape - 1) / 2), grid.direction)


def around(grid: Grid, spacing_mm: Sequence[float], pose: np.ndarray, points_mm: np.ndarray) -> Grid:
    """The part of a scan's axial `grid` that holds the points.

    Thin slices that must be interpolated anyway go onto voxels that are fixed to the anatomy, so that the way the
    patient lay changes nothing. Other scans are turned upright only if the patient lies far from it.
    """
    upright, spacing = rigid_part(pose)[:3, :3] @ AXIAL, np.array(spacing_mm)
    own = with_spacing(grid, spacing_mm)
    is_thin = grid.spacing_mm.max() < _THIN_SLICES * spacing.max()
    is_interpolated = not np.isclose(own.spacing_mm[0], grid.spacing_mm[0])
    if (is_thin and is_interpolated) or angle_degrees(grid.direction.T @ upright) > _UPRIGHT_DEGREES:
        along = (grid.corners_mm - pose[:3, 3]) @ upright / spacing
        first, last = np.ceil(along.min(axis=0)), np.floor(along.max(axis=0))
        own = Grid.build(last - first + 1, spacing, pose[:3, 3] + upright @ (first * spacing), upright)
    return own.crop(own.box_around(points_mm))
