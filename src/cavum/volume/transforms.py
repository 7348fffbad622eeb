"""4 x 4 affine transforms of patient space."""

import numpy as np
from numpy.typing import ArrayLike

from cavum.volume.grid import Grid


def translation(shift_mm: ArrayLike) -> np.ndarray:
    transform = np.eye(4)
    transform[:3, 3] = shift_mm
    return transform


def rotation(degrees: ArrayLike, centre_mm: ArrayLike = 0.0) -> np.ndarray:
    """Turn about the x, then the y, then the z axis. For a head these are pitch, roll and yaw."""
    transform = np.eye(4)
    for axis, angle in enumerate(np.radians(np.asarray(degrees, dtype=float))):
        a, b = (axis + 1) % 3, (axis + 2) % 3
        turn = np.eye(4)
        turn[[a, a, b, b], [a, b, a, b]] = np.cos(angle), -np.sin(angle), np.sin(angle), np.cos(angle)
        transform = turn @ transform
    return translation(centre_mm) @ transform @ translation(np.negative(centre_mm))


MIRROR = np.diag([-1.0, 1.0, 1.0, 1.0])
"""Swaps left and right."""


def apply(transform: np.ndarray, points_mm: ArrayLike) -> np.ndarray:
    return np.asarray(points_mm, dtype=float) @ transform[:3, :3].T + transform[:3, 3]


def rigid_part(transform: np.ndarray) -> np.ndarray:
    """The nearest transform that neither stretches nor shears, and takes the origin to the same place."""
    left, _, right = np.linalg.svd(transform[:3, :3])
    rigid = transform.copy()
    rigid[:3, :3] = left @ right
    return rigid


def angle_degrees(turn: np.ndarray) -> float:
    """How far a rotation turns about its own axis."""
    return float(np.degrees(np.arccos(np.clip((np.trace(turn[:3, :3]) - 1) / 2, -1, 1))))


def coordinates(grid: Grid, frame: np.ndarray | None = None) -> list[np.ndarray]:
    """x, y and z of every voxel: in patient space, or in the space that `frame` takes to patient space."""
    indices = np.indices(grid.shape, dtype=np.float32, sparse=True)
    affine = (grid.affine if frame is None else np.linalg.inv(frame) @ grid.affine).astype(np.float32)
    return [row[0] * indices[0] + row[3] + row[1] * indices[1] + row[2] * indices[2] for row in affine[:3]]
