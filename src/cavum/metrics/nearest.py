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
def _index(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each row's points begin, and each slice's first and last x."""
    depth, height = points[-1, 0] + 1, points[:, 1].max() + 1
    starts = np.empty((depth, height + 1), np.int64)
    extents = np.empty((depth, 2), np.int64)
    n = 0
    for z in range(depth):
        left, right = 1 << 30, -1
        for y in range(height + 1):
            starts[z, y] = n
            while n < len(points) and points[n, 0] == z and points[n, 1] == y:
                left, right = min(left, points[n, 2]), max(right, points[n, 2])
                n += 1
        extents[z, 0], extents[z, 1] = left, right
    return starts, extents


@kernel
def _nearest(source: np.ndarray, target: np.ndarray, spacing_mm: np.ndarray) -> np.ndarray:
    """Search the slices outwards from each point, and in each only the rows that can beat the best so far.

    The first best is the previous point's nearest, which is seldom far off.
    """
    starts, extents = _index(target)
    depth, height = len(starts), starts.shape[1] - 1
    dz, dy, dx = spacing_mm[0], spacing_mm[1], spacing_mm[2]
    ys, xs = target[:, 1] * dy, target[:, 2] * dx
    distances = np.empty(len(source))
    found = 0
    for n in range(len(source)):
        z, y, x = source[n, 0], source[n, 1], source[n, 2]
        best = ((target[found, 0] - z) * dz) ** 2 + (ys[found] - y * dy) ** 2 + (xs[found] - x * dx) ** 2
        first = last = 0
        for step in range(-1, 2, 2):
            for at in range(min(z, depth - 1) + (step > 0), depth if step > 0 else -1, step):
                to_slice = ((at - z) * dz) ** 2
                if to_slice >= best:
                    break
                room = best - to_slice - (max(extents[at, 0] - x, x - extents[at, 1], 0) * dx) ** 2
                if room > 0:
                    rows = int(np.sqrt(room) / dy)
                    start, stop = starts[at, min(max(y - rows, 0), height)], starts[at, min(y + rows + 1, height)]
                    squared = to_slice + _least_square(ys, xs, start, stop, y * dy, x * dx)
                    if squared < best:
                        best, first, last = squared, start, stop
        distances[n] = np.sqrt(best)
        least = np.inf
        for near in range(first, last):
            if (ys[near] - y * dy) ** 2 + (xs[near] - x * dx) ** 2 < least:
                least, found = (ys[near] - y * dy) ** 2 + (xs[near] - x * dx) ** 2, near
    return distances


@kernel
def _least_square(ys: np.ndarray, xs: np.ndarray, start: int, stop: int, y: float, x: float) -> float:
    """Squares are compared by their bits, which sort as they do, because only an integer minimum is vectorised."""
    least = np.float64(np.inf).view(np.int64)
    for n in range(np.uintp(start), np.uintp(stop)):
        least = min(least, np.float64((ys[n] - y) ** 2 + (xs[n] - x) ** 2).view(np.int64))
    return np.int64(least).view(np.float64)
