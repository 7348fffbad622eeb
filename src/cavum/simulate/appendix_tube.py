"""A curved tube with an oval cross-section: the shape of a simulated appendix, and of a fitted one."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from cavum.compiled import kernel
from cavum.volume import Grid


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def _distances_along(points: np.ndarray) -> np.ndarray:
    return np.concatenate([[0.0], np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))])


def interpolate_rows(at: ArrayLike, places: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.stack([np.interp(np.asarray(at), places, column) for column in rows.T], axis=-1)


@dataclass(frozen=True, eq=False)
class Curve:
    """Two or more points in patient space, about evenly spaced."""

    points_mm: np.ndarray

    @classmethod
    def through(cls, points_mm: ArrayLike, step_mm: float = 1.0, smooth_mm: float = 0.0) -> Curve:
        points = np.asarray(points_mm, dtype=float)
        along = _distances_along(points)
        points = interpolate_rows(np.linspace(0, along[-1], max(round(along[-1] / step_mm), 2) + 1), along, points)
        if not smooth_mm:
            return cls(points)
        sigma = smooth_mm / step_mm
        pad = int(6 * sigma) + 1
        once = ndimage.gaussian_filter1d(np.pad(points, [(pad, pad), (0, 0)], "reflect", reflect_type="odd"), sigma, 0)
        # Adding back what a second pass removes keeps a bend from shrinking.
        return cls.through((2 * once - ndimage.gaussian_filter1d(once, sigma, 0))[pad:-pad], step_mm)

    @cached_property
    def along_mm(self) -> np.ndarray:
        return _distances_along(self.points_mm)

    @property
    def length_mm(self) -> float:
        return float(self.along_mm[-1])

    @cached_property
    def tangents(self) -> np.ndarray:
        return unit(np.gradient(self.points_mm, axis=0))

    @cached_property
    def across(self) -> np.ndarray:
        """(n, 2, 3): two axes at right angles to the curve, carried along it without twisting."""
        first = np.empty_like(self.tangents)
        axis = np.eye(3)[np.abs(self.tangents[0]).argmin()]
        for n, tangent in enumerate(self.tangents):
            axis = axis - (axis @ tangent) * tangent
            first[n] = axis = axis / max(np.sqrt(axis @ axis), 1e-12)
        return np.stack([first, np.cross(self.tangents, first)], axis=1)

    def spokes(self, angles: np.ndarray) -> np.ndarray:
        """(n, angles, 3): unit vectors in each cross-section."""
        return np.stack([np.cos(angles), np.sin(angles)], axis=1) @ self.across

    def at(self, along_mm: ArrayLike) -> np.ndarray:
        """Points by their distance from the start. Beyond its ends the curve runs straight on."""
        along = np.asarray(along_mm, dtype=float)
        before, after = np.minimum(along, 0)[..., None], np.maximum(along - self.length_mm, 0)[..., None]
        within = interpolate_rows(along, self.along_mm, self.points_mm)
        return within + before * self.tangents[0] + after * self.tangents[-1]

    def nearest(self, point_mm: np.ndarray) -> tuple[float, float]:
        """How far along the curve a point lies, and how far beside it."""
        n = np.linalg.norm(self.points_mm - point_mm, axis=1).argmin()
        offset = point_mm - self.points_mm[n]
        return float(self.along_mm[n] + offset @ self.tangents[n]), float(np.linalg.norm(self.across[n] @ offset))


@dataclass(frozen=True, eq=False)
class Surroundings:
    """The voxels in and near a tube, in the tube's own coordinates. `depth_mm` is negative outside its wall."""

    voxels: tuple[np.ndarray, ...]
    along_mm: np.ndarray
    across_mm: np.ndarray
    depth_mm: np.ndarray


@dataclass(frozen=True, eq=False)
class Tube:
    """Cut flat at its base and rounded beyond the curve's last point.

    A row of `radii_mm` is (r, c, s): at an angle a from the curve's first cross axis, the wall lies at
    r + c cos 2a + s sin 2a.
    """

    curve: Curve
    radii_mm: np.ndarray

    @classmethod
    def round(cls, curve: Curve, radius_mm: ArrayLike) -> Tube:
        return cls(curve, np.outer(np.broadcast_to(radius_mm, len(curve.points_mm)), [1.0, 0.0, 0.0]))

    @property
    def short_axis_mm(self) -> np.ndarray:
        return 2 * (self.radii_mm[:, 0] - np.hypot(self.radii_mm[:, 1], self.radii_mm[:, 2]))

    @property
    def length_mm(self) -> float:
        return self.curve.length_mm + float(self.radii_mm[-1, 0])

    def wall_mm(self, angles: np.ndarray) -> np.ndarray:
        """(n, angles): the wall's distance from the curve."""
        return self.radii_mm @ np.stack([np.ones_like(angles), np.cos(2 * angles), np.sin(2 * angles)])

    def surroundings(self, grid: Grid, margin_mm: float) -> Surroundings:
        """Every voxel of an orthogonal grid that lies in the tube or within `margin_mm` of it, and a few more."""
        curve = self.curve
        reach = 2 * self.radii_mm[:, 0] - self.short_axis_mm / 2 + margin_mm + np.gradient(curve.along_mm) / 2
        nearest = np.full(grid.shape, -1, np.int16)
        _mark_nearest(grid.to_indices(curve.points_mm), reach, grid.spacing_mm, nearest)
        voxels = np.nonzero(nearest >= 0)
        n = nearest[voxels]
        offset = grid.to_points(np.stack(voxels, axis=1)) - curve.points_mm[n]
        along = curve.along_mm[n] + np.einsum("ij,ij->i", offset, curve.tangents[n])
        across = np.einsum("ij,ikj->ik", offset, curve.across[n])
        x, y = across.T
        squared = x * x + y * y + np.maximum(along - curve.length_mm, 0) ** 2 + 1e-9
        radius, c, s = interpolate_rows(along, curve.along_mm, self.radii_mm).T
        depth = radius + (c * (x * x - y * y) + s * 2 * x * y) / squared - np.sqrt(squared)
        return Surroundings(voxels, along, across, depth)

    def mask(self, grid: Grid, inset_mm: ArrayLike = 0.0) -> np.ndarray:
        """The voxels whose centres lie inside, and deeper than `inset_mm`."""
        near = self.surroundings(grid, 0.0)
        mask = np.zeros(grid.shape, bool)
        mask[near.voxels] = (near.depth_mm > inset_mm) & (near.along_mm >= 0)
        return mask


@kernel
def _mark_nearest(indices: np.ndarray, reach_mm: np.ndarray, spacing_mm: np.ndarray, nearest: np.ndarray) -> None:
    best = np.full(nearest.shape, np.inf, np.float32)
    for n in range(len(indices)):
        z, y, x = indices[n, 0], indices[n, 1], indices[n, 2]
        dz, dy, dx = reach_mm[n] / spacing_mm[0], reach_mm[n] / spacing_mm[1], reach_mm[n] / spacing_mm[2]
        for k in range(max(int(z - dz), 0), min(int(z + dz) + 1, nearest.shape[0])):
            for j in range(max(int(y - dy), 0), min(int(y + dy) + 1, nearest.shape[1])):
                rest = ((k - z) * spacing_mm[0]) ** 2 + ((j - y) * spacing_mm[1]) ** 2
                for i in range(max(int(x - dx), 0), min(int(x + dx) + 1, nearest.shape[2])):
                    squared = rest + ((i - x) * spacing_mm[2]) ** 2
                    if squared < best[k, j, i] and squared <= reach_mm[n] ** 2:
                        best[k, j, i] = squared
                        nearest[k, j, i] = n
