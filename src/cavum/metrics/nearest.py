"""Exact distances between two sets of points of one lattice, with no distance map: the cost follows the surfaces."""

import numpy as np

from cavum.compiled import kernel


def both_ways(first: np.ndarray, second: np.ndarray, spacing_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From each point of `first` to the nearest of `second`, and the reverse, in mm.

    Points are int32 rows that start with (z, y, x), in the order of a C array. Neither set may be empty.
    """
    spacing_mm = np.ascontiguousarray(spacing_mm, np.float64)
    return _nearest(first, second, spacing_mm), _nearest(second, first, spacing_mm)


@kernel
def _index(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where each row's points begin, their x, and each slice's first and last y and x."""
    depth, height = points[-1, 0] + 1, points[:, 1].max() + 1
    starts = np.zeros((depth, height + 1), np.int64)
    columns = np.empty(len(points), np.int32)
    extents = np.empty((depth, 4), np.int64)
    n = 0
    for z in range(depth):
        top, bottom, left, right = height, -1, 1 << 30, -1
        for y in range(height):
            starts[z, y] = n
            while n < len(points) and points[n, 0] == z and points[n, 1] == y:
                x = columns[n] = points[n, 2]
                top, bottom, left, right = min(top, y), y, min(left, x), max(right, x)
                n += 1
        starts[z, height] = n
        extents[z, 0], extents[z, 1], extents[z, 2], extents[z, 3] = top, bottom, left, right
    return starts, columns, extents


@kernel
def _nearest(source: np.ndarray, target: np.ndarray, spacing_mm: np.ndarray) -> np.ndarray:
    """Search slices, and their rows, outwards from each point, until none can beat the best so far.

    The search starts from the previous point's nearest, which is seldom far off and so rules most rows out.
    """
    starts, columns, extents = _index(target)
    dz, dy, dx = spacing_mm
    distances = np.empty(len(source))
    found = 0
    for n in range(len(source)):
        z, y, x = source[n, 0], source[n, 1], source[n, 2]
        best = ((target[found, 0] - z) * dz) ** 2 + ((target[found, 1] - y) * dy) ** 2
        best += ((target[found, 2] - x) * dx) ** 2
        first_z = min(z, len(starts) - 1)
        for z_step in range(-1, 2, 2):
            for at_z in range(first_z + (z_step > 0), len(starts) if z_step > 0 else -1, z_step):
                to_slice = ((at_z - z) * dz) ** 2
                if to_slice >= best:
                    break
                top, bottom, left, right = extents[at_z, 0], extents[at_z, 1], extents[at_z, 2], extents[at_z, 3]
                beside = (max(left - x, x - right, 0) * dx) ** 2
                first_y = max(min(y, bottom), top - 1)
                for y_step in range(-1, 2, 2):
                    for at_y in range(first_y + (y_step > 0), bottom + 1 if y_step > 0 else top - 1, y_step):
                        to_row = to_slice + ((at_y - y) * dy) ** 2
                        if to_row + beside >= best:
                            break
                        if starts[at_z, at_y] < starts[at_z, at_y + 1]:
                            near = _nearest_in_row(columns, starts[at_z, at_y], starts[at_z, at_y + 1], x)
                            squared = to_row + ((columns[near] - x) * dx) ** 2
                            if squared < best:
                                best, found = squared, near
        distances[n] = np.sqrt(best)
    return distances


@kernel
def _nearest_in_row(columns: np.ndarray, start: int, stop: int, x: int) -> int:
    """Bisection among the midpoints between neighbours."""
    last = stop - 1
    while start < last:
        middle = (start + last) >> 1
        if columns[middle] + columns[middle + 1] < 2 * x:
            start = middle + 1
        else:
            last = middle
    return start
