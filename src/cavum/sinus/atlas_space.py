"""Blocks of atlas space."""

from collections.abc import Sequence

import numpy as np

from cavum.volume import Grid
from cavum.volume.transforms import MIRROR


def block(x: Sequence[float], y: Sequence[float], z: Sequence[float], spacing_mm: float) -> Grid:
    """An axial grid from the first to the second value along each axis."""
    low, high = np.transpose([x, y, z])
    return Grid.build(np.rint((high - low)[::-1] / spacing_mm) + 1, spacing_mm, low)


def side_pose(pose: np.ndarray, side: int) -> np.ndarray:
    """The pose under which positive x is the given side: 0 for right, 1 for left. Rules are then written once."""
    return pose if side else pose @ MIRROR
