"""Putting a mask on a scan's grid, and refusing where that would be a guess."""

from dataclasses import replace

import numpy as np

from cavum.errors import InputError
from cavum.volume import Grid, LabelMap
from cavum.volume.images import bounding_box
from cavum.volume.orientation import reorient
from cavum.volume.resample import resample_labels

_ROUNDING_VOXELS = 0.25


def align(name: object, labels: LabelMap, grid: Grid, *, by_index: bool) -> LabelMap:
    """By position in the patient or, if asked, voxel for voxel."""
    same_shape = labels.grid.shape == grid.shape
    if by_index and not same_shape:
        raise misfit(name, labels.grid, grid, "cannot be aligned by index: the shapes differ", "Drop --align-by-index.")
    tolerance_mm = _ROUNDING_VOXELS * float(grid.spacing_mm.min())
    if by_index or labels.grid.matches(grid, tolerance_mm):
        return replace(labels, grid=grid)
    turned = reorient(labels, grid.direction)
    if turned.grid.matches(grid, tolerance_mm):
        return replace(labels, array=np.ascontiguousarray(turned.array), grid=grid)
    if same_shape:
        raise misfit(
            name,
            labels.grid,
            grid,
            "has the scan's shape, but its header puts it elsewhere",
            "If the header is wrong and the two arrays match voxel for voxel, add --align-by-index.",
        )
    return resample_labels(labels, grid)


def values_outside(labels: LabelMap, grid: Grid) -> set[int]:
    """The labels that have a voxel beyond the edge of `grid`."""
    if _within(grid, labels.grid.corners_mm).all() or (box := bounding_box(labels.array)) is None:
        return set()
    labels = labels.crop(box)
    if _within(grid, labels.grid.corners_mm).all():
        return set()
    covered = resample_labels(LabelMap(np.ones(grid.shape, np.uint8), grid), labels.grid).array
    return set(np.unique(labels.array[covered == 0]).tolist()) - {0}


def _within(grid: Grid, points_mm: np.ndarray) -> np.ndarray:
    indices = grid.to_indices(points_mm)
    return ((indices >= -0.501) & (indices <= np.array(grid.shape) - 0.499)).all(axis=-1)


def misfit(name: object, mask: Grid | None, scan: Grid, problem: str, remedy: str) -> InputError:
    own = f"  mask: {mask.describe()}\n" if mask else ""
    return InputError(f"{name} {problem}.\n{own}  scan: {scan.describe()}\n{remedy}")
