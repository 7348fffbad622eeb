"""What another scanner or protocol would have made of the same anatomy. Scans are on an axial grid."""

from dataclasses import replace

import numpy as np

from cavum.simulate.fields import axes_mm, blur
from cavum.volume import Scan
from cavum.volume.resample import average_along

_IN_PLANE = np.array([0.0, 1.0, 1.0])


def _with_values(scan: Scan, hu: np.ndarray) -> Scan:
    return replace(scan, array=np.where(scan.in_view, np.maximum(hu, -1024), scan.array).astype(np.float32))


def _blurred(scan: Scan, sigma_mm: float | np.ndarray) -> np.ndarray:
    in_view = scan.in_view
    if in_view.all():
        return blur(scan.array, scan.grid, sigma_mm)
    return blur(scan.array * in_view, scan.grid, sigma_mm) / np.maximum(blur(in_view, scan.grid, sigma_mm), 1e-3)


def soften(scan: Scan, sigma_mm: float) -> Scan:
    return _with_values(scan, _blurred(scan, sigma_mm * _IN_PLANE))


def sharpen(scan: Scan, amount: float, sigma_mm: float | np.ndarray) -> Scan:
    """Unsharp masking, which gives a bone kernel's bright and dark fringes."""
    return _with_values(scan, scan.array + amount * (scan.array - _blurred(scan, sigma_mm)))


def add_noise(scan: Scan, sd_hu: float, grain_mm: float, rng: np.random.Generator) -> Scan:
    noise = blur(rng.standard_normal(scan.grid.shape, dtype=np.float32), scan.grid, grain_mm * _IN_PLANE)
    return _with_values(scan, scan.array + noise * (sd_hu / noise.std()))


def thicken(scan: Scan, thickness_mm: float, axis: int, offset: float) -> Scan:
    """Thick slices along an array axis, the first `offset` (0 to 1) of a slice in, interpolated back onto the grid."""
    width = thickness_mm / scan.grid.spacing_mm[axis]
    voxels = np.arange(scan.grid.shape[axis])
    centres = np.arange((offset - 1) * width, len(voxels) + width, width)
    sample = np.maximum(1 - np.abs(np.clip(centres, 0, voxels[-1])[:, None] - voxels), 0)
    restore = np.maximum(1 - np.abs(voxels[:, None] - centres) / width, 0)

    def through(values: np.ndarray) -> np.ndarray:
        slabs = average_along(values.astype(np.float32), axis, width)
        return np.moveaxis(np.tensordot((restore @ sample).astype(np.float32), slabs, axes=(1, axis)), 0, axis)

    return _with_values(scan, through(scan.array * scan.in_view) / np.maximum(through(scan.in_view), 1e-3))


def add_streaks(scan: Scan, strength_hu: float, rng: np.random.Generator) -> Scan:
    """Bright and dark rays, in a few slices, from a metal filling in or near the field of view."""
    z, y, x = axes_mm(scan.grid)
    y, x = y - rng.uniform(-20, y.max() + 20), x - rng.uniform(-20, x.max() + 20)
    angle = np.arctan2(y, x)
    rays = sum(np.cos(2 * order * angle + rng.uniform(0, 7)) for order in rng.integers(1, 30, 8)) / 2
    slab = np.exp(-(((z - rng.uniform(0, z.max())) / rng.uniform(2, 7)) ** 2))
    return _with_values(scan, scan.array + strength_hu * slab * rays / (1 + np.hypot(y, x) / 25))


def scale_bone(scan: Scan, factor: float) -> Scan:
    """Bone is brighter at a lower tube voltage, and darker in the old."""
    return _with_values(scan, scan.array + (factor - 1) * np.maximum(scan.array - 60, 0))
