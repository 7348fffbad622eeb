"""Random fields and coordinates from which the simulators build shapes."""

import numpy as np
from scipy import ndimage

from cavum.volume import Grid


def smooth_noise(grid: Grid, scale_mm: float, rng: np.random.Generator) -> np.ndarray:
    """A field of about unit variance that changes over `scale_mm`."""
    bases = []
    for n, spacing in zip(grid.shape, grid.spacing_mm, strict=True):
        place = np.arange(n) * spacing / scale_mm + 1 + rng.random()
        basis = np.exp(-((place[:, None] - np.arange(int(place[-1]) + 3)) ** 2))
        bases.append((basis / np.linalg.norm(basis, axis=1, keepdims=True)).astype(np.float32))
    field = rng.standard_normal([basis.shape[1] for basis in bases], dtype=np.float32)
    for basis in bases:
        field = np.tensordot(field, basis, axes=(0, 1))
    return field


def axes_mm(grid: Grid) -> list[np.ndarray]:
    """Distance from the first voxel along each array axis, shaped to broadcast."""
    indices = np.indices(grid.shape, dtype=np.float32, sparse=True)
    return [index * np.float32(spacing) for index, spacing in zip(indices, grid.spacing_mm, strict=True)]


def blur(values: np.ndarray, grid: Grid, sigma_mm: float | np.ndarray) -> np.ndarray:
    sigma = sigma_mm / grid.spacing_mm
    return ndimage.gaussian_filter(
        values.astype(np.float32, copy=False), np.where(sigma < 0.25, 0, sigma), truncate=2.5
    )
