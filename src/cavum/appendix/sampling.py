"""An image's values at any points in the patient."""

from dataclasses import replace

import numpy as np

from cavum.compiled import kernel
from cavum.volume.images import Image, Scan


def slice_vector_mm(scan: Scan) -> np.ndarray:
    """At right angles to the slices, and as long as one is thick. Of equal axes, the first is taken."""
    axis = int(np.argmax(scan.grid.spacing_mm * [1.5, 1, 1]))
    return scan.grid.direction[:, axis] * max(scan.grid.spacing_mm[axis], scan.slice_mm or 0)


def as_floats(scan: Scan) -> Scan:
    """A copy that `values_at` reads without converting it each time."""
    return replace(scan, array=np.ascontiguousarray(scan.array, np.float32))


def values_at(image: Image, points_mm: np.ndarray) -> np.ndarray:
    """Linear interpolation at (..., 3) points. Beyond the image, its edge continues."""
    indices = image.grid.to_indices(points_mm.reshape(-1, 3))
    return _interpolate(np.ascontiguousarray(image.array, np.float32), indices).reshape(points_mm.shape[:-1])


def along_rays(image: Image, origins_mm: np.ndarray, directions: np.ndarray, distances_mm: np.ndarray) -> np.ndarray:
    """(n, rays, distances): values from (n, 3) origins along (n, rays, 3) unit vectors."""
    return values_at(image, origins_mm[:, None, None] + directions[:, :, None] * distances_mm[:, None])


def first_crossing(values: np.ndarray, distances_mm: np.ndarray, level: float | np.ndarray) -> np.ndarray:
    """Where each ray first falls below `level`: 0 if it starts there, NaN if it never does."""
    height = values - level
    after = (height < 0).argmax(axis=-1)
    before = np.maximum(after - 1, 0)
    high, low = (np.take_along_axis(height, index[..., None], -1)[..., 0] for index in (before, after))
    share = np.clip(high / np.maximum(high - low, 1e-9), 0, 1)
    return np.where(low < 0, distances_mm[before] + share * (distances_mm[after] - distances_mm[before]), np.nan)


@kernel(fastmath=True)
def _interpolate(array: np.ndarray, indices: np.ndarray) -> np.ndarray:
    values = np.empty(len(indices), np.float32)
    for n in range(len(indices)):
        k, k1, z = _neighbours(indices[n, 0], array.shape[0])
        j, j1, y = _neighbours(indices[n, 1], array.shape[1])
        i, i1, x = _neighbours(indices[n, 2], array.shape[2])
        low = _mix(_mix(array[k, j, i], array[k, j, i1], x), _mix(array[k, j1, i], array[k, j1, i1], x), y)
        high = _mix(_mix(array[k1, j, i], array[k1, j, i1], x), _mix(array[k1, j1, i], array[k1, j1, i1], x), y)
        values[n] = _mix(low, high, z)
    return values


@kernel(inline="always")
def _neighbours(index: float, size: int) -> tuple[int, int, float]:
    index = min(max(index, 0.0), size - 1.0)
    return int(index), min(int(index) + 1, size - 1), index - int(index)


@kernel(inline="always")
def _mix(first: float, second: float, share: float) -> float:
    return first + share * (second - first)
