"""Where each voxel of an array lies in the patient."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

Box = tuple[slice, ...]
"""A block of an array: one slice per axis."""

AXIAL = np.eye(3)[::-1]
"""The direction of an axial grid."""


@dataclass(frozen=True, eq=False)
class Grid:
    """An array's shape, and the 4 x 4 affine that takes (slice, row, column, 1) to a voxel's centre (x, y, z, 1)."""

    shape: tuple[int, ...]
    affine: np.ndarray

    def __post_init__(self) -> None:
        affine = np.array(self.affine, dtype=np.float64)
        affine.flags.writeable = False
        object.__setattr__(self, "affine", affine)
        object.__setattr__(self, "shape", tuple(int(n) for n in self.shape))

    @classmethod
    def build(
        cls,
        shape: Sequence[int] | np.ndarray,
        spacing_mm: ArrayLike = 1.0,
        origin_mm: ArrayLike = 0.0,
        direction: ArrayLike = AXIAL,
    ) -> Grid:
        """`origin_mm` is the first voxel's centre; column n of `direction` is the unit vector of array axis n."""
        affine = np.eye(4)
        affine[:3, :3] = np.asarray(direction, dtype=np.float64) * np.asarray(spacing_mm, dtype=np.float64)
        affine[:3, 3] = origin_mm
        return cls(tuple(shape), affine)

    @property
    def spacing_mm(self) -> np.ndarray:
        return np.linalg.norm(self.affine[:3, :3], axis=0)

    @property
    def origin_mm(self) -> np.ndarray:
        return self.affine[:3, 3]

    @property
    def direction(self) -> np.ndarray:
        return self.affine[:3, :3] / self.spacing_mm

    @property
    def voxel_ml(self) -> float:
        return abs(float(np.linalg.det(self.affine[:3, :3]))) / 1000

    @property
    def centre_mm(self) -> np.ndarray:
        return self.to_points((np.array(self.shape) - 1) / 2)

    @property
    def corners_mm(self) -> np.ndarray:
        """The centres of the eight corner voxels."""
        return self.to_points(list(itertools.product(*((0, n - 1) for n in self.shape))))

    def to_points(self, indices: ArrayLike) -> np.ndarray:
        """Patient coordinates of (..., 3) array indices, which may be fractional."""
        return np.asarray(indices, dtype=np.float64) @ self.affine[:3, :3].T + self.origin_mm

    def to_indices(self, points_mm: ArrayLike) -> np.ndarray:
        """Fractional array indices of (..., 3) points."""
        return (np.asarray(points_mm, dtype=np.float64) - self.origin_mm) @ np.linalg.inv(self.affine[:3, :3]).T

    def matches(self, other: Grid, tolerance_mm: float = 1e-3) -> bool:
        """Whether every voxel of the two grids lies at the same place."""
        return self.shape == other.shape and bool(np.abs(self.corners_mm - other.corners_mm).max() <= tolerance_mm)

    def crop(self, box: Box) -> Grid:
        """The grid of `array[box]`. Steps may be negative or larger than one."""
        ranges = [range(n)[part] for n, part in zip(self.shape, box, strict=True)]
        steps = np.array([r.step for r in ranges])
        origin = self.to_points([r.start for r in ranges])
        return Grid.build([len(r) for r in ranges], self.spacing_mm * steps, origin, self.direction)

    def transpose(self, axes: Sequence[int]) -> Grid:
        """The grid of `array.transpose(axes)`."""
        return Grid(tuple(self.shape[axis] for axis in axes), self.affine[:, [*axes, 3]])

    def moved(self, transform: np.ndarray) -> Grid:
        """The same voxels after a 4 x 4 transform of patient space."""
        return Grid(self.shape, transform @ self.affine)

    def box_around(self, points_mm: ArrayLike, margin_mm: float = 0.0) -> Box:
        """The smallest block that holds the points and a margin, clipped to the grid. It may be empty."""
        indices = self.to_indices(points_mm).reshape(-1, 3)
        margin = margin_mm / self.spacing_mm
        low = np.clip(np.floor(indices.min(axis=0) - margin + 1e-6), 0, self.shape).astype(int)
        high = np.clip(np.ceil(indices.max(axis=0) + margin - 1e-6) + 1, 0, self.shape).astype(int)
        return tuple(slice(int(a), int(b)) for a, b in zip(low, high, strict=True))

    def describe(self) -> str:
        """One line for messages, with sizes in the column x row x slice order that viewers show."""
        size = " x ".join(str(n) for n in self.shape[::-1])
        spacing = " x ".join(f"{s:.4g}" for s in self.spacing_mm[::-1])
        origin = ", ".join(f"{c:.1f}" for c in self.origin_mm)
        axes = "".join(("LPS" if d[i] > 0 else "RAI")[i] for d in self.direction.T[::-1] for i in [np.abs(d).argmax()])
        return f"{size} voxels of {spacing} mm, axes {axes}, first voxel at ({origin}) mm"
