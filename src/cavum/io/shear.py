"""Grids whose axes are not at right angles: rounding is tidied, a real shear is resampled."""

from dataclasses import replace

import numpy as np
import SimpleITK as sitk

from cavum.io.limits import check_voxels
from cavum.volume import PADDING_HU, Grid, Scan
from cavum.volume.images import Image
from cavum.volume.resample import interpolate

_ROUNDING_DEGREES = 0.1


def shear_degrees(grid: Grid) -> float:
    """How far from a right angle the worst pair of axes is."""
    cosines = np.abs(grid.direction.T @ grid.direction - np.eye(3))
    return float(np.degrees(np.arcsin(min(cosines.max(), 1.0))))


def is_sheared(grid: Grid) -> bool:
    return shear_degrees(grid) > _ROUNDING_DEGREES


def tidied(grid: Grid) -> Grid:
    """The grid with exact right angles, if it misses them only by rounding."""
    if not 1e-4 < shear_degrees(grid) <= _ROUNDING_DEGREES:
        return grid
    left, _, right = np.linalg.svd(grid.direction)
    return Grid.build(grid.shape, grid.spacing_mm, grid.origin_mm, left @ right)


def orthogonal_cover(name: object, grid: Grid) -> Grid:
    """The orthogonal grid that holds a sheared one and keeps its slice planes."""
    basis, triangle = np.linalg.qr(grid.affine[:3, 2::-1])
    steps = np.diag(triangle)
    frame = Grid.build(grid.shape, np.abs(steps)[::-1], grid.origin_mm, (basis * np.sign(steps))[:, ::-1])
    corners = frame.to_indices(grid.corners_mm)
    low, high = np.rint(corners.min(axis=0)), np.rint(corners.max(axis=0))
    check_voxels(name, high - low + 1)
    return Grid.build(high - low + 1, frame.spacing_mm, frame.to_points(low), frame.direction)


def unsheared(name: object, scan: Scan) -> Scan:
    """The scan on an orthogonal grid. Voxels next to padding take the nearest value, so that none is mixed in."""
    if not is_sheared(scan.grid):
        return scan
    grid = orthogonal_cover(name, scan.grid)
    values = Image(scan.array.astype(np.float32), scan.grid)
    array = interpolate(values, grid, PADDING_HU, sitk.sitkNearestNeighbor)
    clear = interpolate(Image(scan.in_view.astype(np.float32), scan.grid), grid, 0, sitk.sitkLinear) > 0.9999
    np.copyto(array, interpolate(values, grid, PADDING_HU, sitk.sitkLinear), where=clear)
    if scan.array.dtype.kind in "iu":
        array = np.rint(array, out=array).astype(np.result_type(scan.array.dtype, np.int16))
    warning = f"The grid is sheared by {shear_degrees(scan.grid):.1f} degrees and was resampled to right angles."
    return replace(scan, array=array, grid=grid, warnings=(*scan.warnings, warning))
