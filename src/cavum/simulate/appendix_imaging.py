"""Painting shapes into an axial scan as its scanner would have recorded them: blurred, in slices, with noise."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from cavum.simulate.fields import blur
from cavum.volume import Grid, Scan
from cavum.volume.resample import average_along, resample_scan

FAT_HU = (-160, -45)
_FINE_SLICE_MM = 0.85


@dataclass(frozen=True)
class Imaging:
    """`blur_mm` is the standard deviation of the point spread in a slice, and `grain_mm` that of the noise's."""

    blur_mm: float
    noise_hu: float
    grain_mm: float

    @classmethod
    def of(cls, scan: Scan) -> Imaging:
        """Read from a scan: the blur from its sharpest edges, the noise from its fat."""
        slices = scan.array[:: max(len(scan.array) // 12, 1)].astype(np.float32)
        pixel_mm = float(scan.grid.spacing_mm[2])
        smooth = average_along(average_along(slices, 1, 5), 2, 5)
        fat = (smooth > FAT_HU[0]) & (smooth < FAT_HU[1])
        near, far = (_spread((slices[..., n:] - slices[..., :-n])[fat[..., n:] & fat[..., :-n]]) for n in (1, 3))
        correlation = np.clip(1 - (near / max(far, 1e-3)) ** 2, 0.01, 0.9)
        grain_mm = pixel_mm / (2 * np.sqrt(-np.log(correlation)))
        return cls(_edge_blur(slices) * pixel_mm, far / 2**0.5, float(grain_mm))


def _spread(differences: np.ndarray) -> float:
    return 1.4826 * float(np.median(np.abs(differences))) if differences.size else 0.0


def _edge_blur(slices: np.ndarray) -> float:
    """In pixels. Across a blurred step, the steepest slope is the step's height over sigma times the root of 2 pi."""
    rise = np.abs(np.diff(slices))
    steepest, height = rise[..., 3:-3], np.abs(slices[..., 7:] - slices[..., :-7])
    edges = (height > 130) & (steepest > rise[..., 2:-4]) & (steepest >= rise[..., 4:-2]) & (steepest < height)
    if not edges.any():
        return 0.7
    return float(np.clip(np.quantile(height[edges] / steepest[edges], 0.25) / np.sqrt(2 * np.pi), 0.45, 1.3))


def reslice(scan: Scan, slice_mm: float) -> Scan:
    """The same axial scan, reconstructed in thicker slices that touch."""
    spacing = scan.grid.spacing_mm
    count = int(scan.grid.shape[0] * spacing[0] / slice_mm)
    origin = scan.grid.to_points([(slice_mm / spacing[0] - 1) / 2, 0, 0])
    grid = Grid.build((count, *scan.grid.shape[1:]), (slice_mm, *spacing[1:]), origin, scan.grid.direction)
    return replace(resample_scan(scan, grid), slice_mm=slice_mm)


class Canvas:
    """A transparent layer over a scan, on a `grid` of thinner slices. Later shapes cover earlier ones."""

    def __init__(self, scan: Scan, imaging: Imaging) -> None:
        self._scan, self._imaging = scan, imaging
        spacing = scan.grid.spacing_mm
        self._parts = int(np.ceil(spacing[0] / _FINE_SLICE_MM))
        origin = scan.grid.to_points([(1 / self._parts - 1) / 2, 0, 0])
        scale = np.array([self._parts, 1, 1])
        self.grid = Grid.build(scan.grid.shape * scale, spacing / scale, origin, scan.grid.direction)
        self._edge_mm = min(0.4 * float(spacing[1]), imaging.blur_mm)
        self._cover = np.zeros(self.grid.shape, np.float32)
        self._hu = np.zeros(self.grid.shape, np.float32)

    def paint(self, voxels: tuple[np.ndarray, ...], depth_mm: np.ndarray, hu: ArrayLike) -> None:
        """Fill where `depth_mm` is positive."""
        near = depth_mm > -3 * self._edge_mm
        cover = ndtr(depth_mm[near] / self._edge_mm)
        voxels = tuple(axis[near] for axis in voxels)
        self._cover[voxels] += cover * (1 - self._cover[voxels])
        self._hu[voxels] += cover * (np.broadcast_to(hu, near.shape)[near] - self._hu[voxels])

    def develop(self, rng: np.random.Generator) -> Scan:
        """The scan with the layer over it. What the layer hides of the scan's noise is replaced by new noise."""
        scan, imaging = self._scan, self._imaging
        cover = np.clip(self._recorded(self._cover), 0, 1)
        grain = imaging.grain_mm * np.array([0.8, 1, 1])
        noise = blur(rng.standard_normal(scan.grid.shape, dtype=np.float32), scan.grid, grain)
        noise *= np.sqrt(cover * (2 - cover)) * (imaging.noise_hu / noise.std())
        hu = np.maximum(scan.array * (1 - cover) + self._recorded(self._hu) + noise, -1024)
        return replace(scan, array=np.where(scan.in_view, np.rint(hu), scan.array).astype(np.int16))

    def _recorded(self, values: np.ndarray) -> np.ndarray:
        grid = self._scan.grid
        values = values.reshape(-1, self._parts, *values.shape[1:]).mean(axis=1)
        if (overlap := (self._scan.slice_mm or 0) / grid.spacing_mm[0]) > 1.2:
            values = average_along(values, 0, overlap)
        return blur(values, grid, np.sqrt(self._imaging.blur_mm**2 - self._edge_mm**2) * np.array([0.7, 1, 1]))
