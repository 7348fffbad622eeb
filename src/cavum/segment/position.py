"""The network's second input: where in the atlas each part of a scan lies."""

import numpy as np

from cavum.segment.atlas import voxel_points
from cavum.volume import Grid
from cavum.volume.transforms import apply

POSITION_STRIDE = np.array([2, 4, 4])
_UNIT_MM = 25.0


def position_input(grid: Grid, pose: np.ndarray | None) -> np.ndarray:
    """Atlas coordinates of each block of voxels, as (*blocks, 3). Zeros for a model without an atlas."""
    shape = grid.shape // POSITION_STRIDE
    if pose is None:
        return np.zeros((*shape, 3), np.float32)
    origin = grid.to_points((POSITION_STRIDE - 1) / 2)
    blocks = Grid.build(shape, grid.spacing_mm * POSITION_STRIDE, origin, grid.direction)
    return (apply(np.linalg.inv(pose), voxel_points(blocks)) / _UNIT_MM).astype(np.float32).reshape(*shape, 3)
