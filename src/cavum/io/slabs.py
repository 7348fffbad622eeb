"""Drawing flat shapes into a volume, each as a slab around its own plane."""

import numpy as np

from cavum.io.alignment import values_outside
from cavum.volume import Grid, LabelMap
from cavum.volume.images import bounding_box
from cavum.volume.resample import resample_labels


def slab_bounds(depths_mm: np.ndarray, step_mm: float) -> np.ndarray:
    """For rising depths, where each slab begins and ends relative to its plane.

    It reaches halfway to the next plane, unless that is far enough away for an empty one to have been left out.
    """
    steps = np.diff(depths_mm, prepend=-np.inf, append=np.inf)
    reach = np.where(steps < 1.9 * step_mm, steps, step_mm) / 2
    return np.column_stack([-reach[:-1], reach[1:]])


def draw_slab(volume: np.ndarray, grid: Grid, shape: np.ndarray, plane: Grid, bounds_mm: np.ndarray) -> bool:
    """Add the 2D `shape`, which lies on the one-slice grid `plane`. Returns whether part of it fell outside `grid`."""
    box = bounding_box(shape[None])
    if box is None:
        return False
    flat = LabelMap(shape[None].view(np.uint8), plane).crop(box)
    slab = Grid.build(
        flat.grid.shape,
        [bounds_mm[1] - bounds_mm[0], *plane.spacing_mm[1:]],
        flat.grid.origin_mm + plane.direction[:, 0] * bounds_mm.mean(),
        plane.direction,
    )
    target = grid.box_around(slab.corners_mm, float(slab.spacing_mm.max()) / 2)
    if volume[target].size:
        volume[target] |= resample_labels(LabelMap(flat.array, slab), grid.crop(target)).array > 0
    return bool(values_outside(flat, grid))
