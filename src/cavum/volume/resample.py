"""Moving an image onto another grid: losslessly where flips, transposes and crops suffice."""

from dataclasses import replace

import numpy as np
import SimpleITK as sitk

from cavum.volume.grid import Grid
from cavum.volume.images import PADDING_HU, Image, LabelMap, Scan
from cavum.volume.itk import to_itk
from cavum.volume.orientation import reorient


def resample_labels(labels: LabelMap, grid: Grid) -> LabelMap:
    """Nearest neighbour; 0 outside the original."""
    array = shifted_onto(labels, grid, 0)
    if array is None:
        array = interpolate(labels, grid, 0, sitk.sitkNearestNeighbor)
    return replace(labels, array=array, grid=grid)


def resample_scan(scan: Scan, grid: Grid) -> Scan:
    """Linear, after averaging voxels that are finer than the new ones. Padding stays padding and is never mixed in."""
    scan = scan.crop(scan.grid.box_around(grid.corners_mm, margin_mm=float(grid.spacing_mm.max())))
    array = shifted_onto(scan, grid, PADDING_HU)
    if array is None:
        in_view = scan.in_view
        if in_view.all():
            array = resample_values(scan, grid, PADDING_HU)
        else:
            weight = resample_values(Image(in_view, scan.grid), grid)
            total = resample_values(Image(np.where(in_view, scan.array, 0), scan.grid), grid)
            array = np.where(weight > 0.5, total / np.maximum(weight, 0.5), np.float32(PADDING_HU))
    return replace(scan, array=array, grid=grid)


def resample_values(image: Image, grid: Grid, outside: float = 0.0) -> np.ndarray:
    """Any continuous quantity as float32: linear, after averaging voxels that are finer than the new ones."""
    step = np.abs(np.linalg.inv(image.grid.affine[:3, :3]) @ grid.affine[:3, :3]).max(axis=1)
    values = image.array
    for axis in np.flatnonzero((step > 1.2) & (values.size > 0)):
        values = average_along(values, int(axis), float(step[axis]))
    return interpolate(Image(values.astype(np.float32, copy=False), image.grid), grid, outside, sitk.sitkLinear)


def average_along(values: np.ndarray, axis: int, width: float) -> np.ndarray:
    """A moving average over `width` voxels, which may be fractional: what a thicker slice would have recorded."""
    reach = int(np.ceil(width / 2 - 0.5))
    weights = np.clip(width / 2 + 0.5 - np.abs(np.arange(-reach, reach + 1)), 0, 1).astype(np.float32) / width
    padded = np.pad(values, [(reach, reach) if n == axis else (0, 0) for n in range(values.ndim)], mode="edge")
    total = np.zeros(values.shape, np.float32)
    for start, weight in enumerate(weights):
        total += weight * padded[(slice(None),) * axis + (slice(start, start + values.shape[axis]),)]
    return total


def interpolate(image: Image, grid: Grid, outside: float, interpolator: int) -> np.ndarray:
    if not image.array.size:
        return np.full(grid.shape, outside, image.array.dtype)
    # In index space, so that either grid may be sheared.
    to_source = np.linalg.inv(image.grid.affine) @ grid.affine
    transform = sitk.AffineTransform(to_source[2::-1, 2::-1].ravel().tolist(), to_source[2::-1, 3].tolist())
    source = to_itk(np.ascontiguousarray(image.array), Grid.build(image.grid.shape))
    moved = sitk.Resample(source, grid.shape[::-1], transform, interpolator, defaultPixelValue=float(outside))
    return sitk.GetArrayFromImage(moved)


def shifted_onto(image: Image, grid: Grid, outside: float) -> np.ndarray | None:
    """The array on `grid` if the voxel centres of the two coincide, else None."""
    if not image.array.size:
        return None
    image = reorient(image, grid.direction)
    shift = np.rint(image.grid.to_indices(grid.origin_mm)).astype(int)
    lattice = Grid.build(grid.shape, image.grid.spacing_mm, image.grid.to_points(shift), image.grid.direction)
    if not lattice.matches(grid, tolerance_mm=0.01 * float(grid.spacing_mm.min())):
        return None
    low = np.clip(-shift, 0, grid.shape)
    high = np.maximum(np.minimum(image.grid.shape - shift, grid.shape), low)
    array = np.full(grid.shape, outside, np.result_type(image.array.dtype, np.min_scalar_type(outside)))
    array[tuple(map(slice, low, high))] = image.array[tuple(map(slice, low + shift, high + shift))]
    return array
