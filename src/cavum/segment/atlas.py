"""The average anatomy around a model's structures, and the coarse view of a scan that is compared with it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import ndimage

from cavum.volume import Grid, Scan

TISSUE_MM = 3.0
"""The resolution at which anatomy is compared."""


@dataclass(frozen=True)
class Tissues:
    """Per voxel, the shares that are air, bone and in view at all: an array of (3, *grid.shape)."""

    shares: np.ndarray
    grid: Grid

    @classmethod
    def of(cls, scan: Scan) -> Tissues:
        """Samples two points per coarse voxel and axis, so the work follows the field of view, not the matrix."""
        stride = np.maximum(np.floor(TISSUE_MM / 2 / scan.grid.spacing_mm), 1).astype(int)
        scan = scan.crop(tuple(slice(None, None, int(step)) for step in stride))
        block = np.clip(np.rint(TISSUE_MM / scan.grid.spacing_mm), 1, scan.grid.shape).astype(int)
        shape = scan.grid.shape // block
        shares = np.zeros((3, *shape), np.float32)
        for start in np.ndindex(*block):
            part = scan.crop(tuple(map(slice, start, shape * block, block)))
            hu, in_view = part.array.astype(np.float32), part.in_view
            shares[0] += np.clip(hu / -1000, 0, 1) * in_view
            shares[1] += np.clip((hu - 100) / 500, 0, 1)
            shares[2] += in_view
        grid = Grid.build(
            shape, scan.grid.spacing_mm * block, scan.grid.to_points((block - 1) / 2), scan.grid.direction
        )
        return cls(shares / np.float32(block.prod()), grid)

    def blurred(self, sigma_mm: float) -> Tissues:
        return Tissues(
            ndimage.gaussian_filter(self.shares, (0, *sigma_mm / self.grid.spacing_mm), truncate=2.5), self.grid
        )

    def at(self, points_mm: np.ndarray) -> np.ndarray:
        """The three shares at (n, 3) points; all 0 outside the grid."""
        indices = self.grid.to_indices(points_mm).T
        return np.stack(
            [ndimage.map_coordinates(share, indices, order=1, mode="grid-constant") for share in self.shares]
        )


@dataclass(frozen=True)
class Atlas:
    """Population statistics on an axial grid in *atlas space*: millimetres of an average, upright patient.

    A *pose* is the 4 x 4 affine from atlas space to one patient's space. `tissues` is the mean anatomy and `weight`
    (2, *shape) says how much its air and bone shares can be relied on. `reach` holds, per output of the network, a
    (label, *shape) mask of where that label can lie.
    """

    tissues: Tissues
    weight: np.ndarray
    reach: dict[str, np.ndarray]

    @property
    def grid(self) -> Grid:
        return self.tissues.grid

    def save(self, path: Path) -> None:
        arrays = {"affine": self.grid.affine, "shares": self.tissues.shares, "weight": self.weight}
        arrays |= {f"reach.{name}": mask for name, mask in self.reach.items()}
        np.savez_compressed(path, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: Path) -> Atlas:
        with np.load(path, allow_pickle=False) as arrays:
            reach = {name.removeprefix("reach."): arrays[name] for name in arrays if name.startswith("reach.")}
            grid = Grid(arrays["shares"].shape[1:], arrays["affine"])
            return cls(Tissues(arrays["shares"], grid), arrays["weight"], reach)


def voxel_points(grid: Grid) -> np.ndarray:
    """The centre of every voxel, in array order: (n, 3)."""
    return grid.to_points(np.indices(grid.shape).reshape(3, -1).T)
