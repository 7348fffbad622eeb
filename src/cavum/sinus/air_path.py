"""The best way through air between two places: the one whose densest voxel is least dense."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

_LEVELS_HU = np.arange(-950, 151, 25)


@dataclass(frozen=True)
class AirPath:
    """`indices` are (n, 3) voxel indices from start to goal; `narrowest` is the place in them of the densest voxel."""

    indices: np.ndarray
    narrowest: int
    densest_hu: float


def best_air_path(hu: np.ndarray, allowed: np.ndarray, start: np.ndarray, goal: np.ndarray) -> AirPath | None:
    """None if every way from `start` to `goal` within `allowed` crosses bone. Steps go through faces."""

    def reached(level_hu: float) -> np.ndarray | None:
        parts, _ = ndimage.label(allowed & (hu <= level_hu))
        joining = np.setdiff1d(np.intersect1d(parts[start], parts[goal]), [0])
        return np.isin(parts, joining) if joining.size else None

    low, high, passable = 0, len(_LEVELS_HU), None
    while low < high:
        middle = (low + high) // 2
        if (found := reached(_LEVELS_HU[middle])) is None:
            low = middle + 1
        else:
            high, passable = middle, found
    if passable is None:
        return None
    indices = _shortest(hu, passable, start, goal)
    values = hu[tuple(indices.T)]
    return AirPath(indices, int(values.argmax()), float(values.max()))


def _shortest(hu: np.ndarray, passable: np.ndarray, start: np.ndarray, goal: np.ndarray) -> np.ndarray:
    """Breadth first from the start, then back from the goal, always by the darkest step."""
    shape = np.array(hu.shape) + 2
    values, free, first, last = (np.pad(array, 1).ravel() for array in (hu, passable, start, goal))
    steps = np.outer([shape[1] * shape[2], shape[2], 1], [1, -1]).ravel()
    fronts = [np.flatnonzero(first & free)]
    while not last[fronts[-1]].any():
        free[fronts[-1]] = False
        around = (fronts[-1][:, None] + steps).ravel()
        fronts.append(np.unique(around[free[around]]))
    path, choices = [], fronts[-1][last[fronts[-1]]]
    for front in [*fronts[-2::-1], fronts[0]]:
        path.append(choices[values[choices].argmin()])
        choices = np.intersect1d(path[-1] + steps, front, assume_unique=True)
    return np.transpose(np.unravel_index(path[::-1], shape)) - 1
