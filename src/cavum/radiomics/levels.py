"""Grey levels: a region's intensities in bins, laid out so that a neighbour is a fixed step away."""

import math
from dataclasses import dataclass

import numpy as np

from cavum.compiled import kernel
from cavum.errors import SettingsError
from cavum.radiomics.settings import MAX_LEVELS

BLOCK = 64  # Spans are whole blocks, so that a vectorised loop has no remainder.
SPAN = 16 * BLOCK


class Layout:
    """A region's box with a margin of background, as one flat array. No step to a neighbour needs a bounds test.

    `voxels` are the region's positions in it. Each row of `spans` is a stretch that holds some of them: its start,
    its stop, and the number of voxels up to its stop.
    """

    def __init__(self, inside: np.ndarray, reach: int) -> None:
        self.inside = inside
        margin = [min(reach, n - 1) for n in inside.shape]
        depth, height, width = (n + 2 * extra for n, extra in zip(inside.shape, margin, strict=True))
        self.strides = np.array([height * width, width, 1])
        self.size = depth * height * width + BLOCK
        first = int(self.strides @ margin)
        self.voxels, self.spans = _positions(inside, np.count_nonzero(inside), first, height * width, width)


@kernel
def _positions(inside: np.ndarray, count: int, first: int, plane: int, row: int) -> tuple[np.ndarray, np.ndarray]:
    voxels = np.empty(count + 1, np.uint32)
    n = 0
    for z in range(inside.shape[0]):
        for y in range(inside.shape[1]):
            start = first + z * plane + y * row
            for x in range(inside.shape[2]):
                voxels[np.uintp(n)] = start + x
                n += inside[z, y, x]
    spans = np.empty((min(count, voxels[count - 1] // BLOCK + 1), 3), np.int64)
    found = n = 0
    while n < count:
        begin = stop = np.int64(voxels[n])
        while n < count and voxels[n] < stop + BLOCK and stop - begin < SPAN:
            stop += BLOCK
            n = min(n + BLOCK, count)
            while voxels[n - 1] >= stop:
                n -= 1
        spans[found, 0], spans[found, 1], spans[found, 2] = begin, stop, n
        found += 1
    return voxels[:count], spans[:found]


@dataclass(frozen=True, eq=False)
class Levels:
    """`volume` has the layout's size, with levels from 1 and 0 outside. `counts[level]` ends at the highest level."""

    layout: Layout
    volume: np.ndarray
    counts: np.ndarray


def discretise(values: np.ndarray, edges: np.ndarray, layout: Layout) -> Levels:
    """Level n holds the values from edge n - 1, included, to edge n."""
    volume = np.zeros(layout.size, np.uint16)
    return Levels(layout, volume, _fill(values, edges, layout.voxels, volume))


def edges_by_width(low: float, high: float, width: float, origin: float | None) -> np.ndarray:
    """From `origin`, or else from the multiple of the width at or below the lowest value."""
    first = low - low % width if origin is None else origin
    if not (high - first) / width < MAX_LEVELS or high + width == high:
        raise SettingsError(
            f"A binWidth of {width:g} cuts values from {first:g} to {high:g} into {(high - first) / width:.3g} grey "
            f"levels, and the limit is {MAX_LEVELS}. Choose a wider bin, a binCount or a resegmentRange."
        )
    edges = np.arange(first, high + 2 * width, width, dtype=np.float64)
    edges[0], edges[-1] = min(first, low), math.inf
    return edges


def edges_by_count(low: float, high: float, count: int, precision: type) -> np.ndarray:
    """Equal bins from the lowest value to the highest, which the last bin includes. Rounded as `numpy.histogram`'s."""
    edges: np.ndarray = np.linspace(low, high, count + 1).astype(precision).astype(np.float64)
    edges[-1] = math.inf
    return edges


@kernel
def _fill(values: np.ndarray, edges: np.ndarray, voxels: np.ndarray, volume: np.ndarray) -> np.ndarray:
    last = len(edges) - 2
    first = edges[0]
    per_unit = last / (edges[last] - first) if edges[last] > first else 0.0
    tallies = np.zeros((len(edges), 4), np.int64)  # Four in turn: an increment waits for the last one in its cell.
    for n in range(len(values)):
        value = values[n]
        guess = (value - first) * per_unit
        below = np.int64(guess if guess < last else last)
        while below and value < edges[np.uintp(below)]:
            below -= 1
        while value >= edges[np.uintp(below + 1)]:
            below += 1
        volume[voxels[n]] = below + 1
        tallies[np.uintp(below + 1), n & 3] += 1
    counts = np.zeros(len(edges), np.float64)
    highest = 0
    for level in range(len(edges)):
        counts[level] = tallies[level, 0] + tallies[level, 1] + tallies[level, 2] + tallies[level, 3]
        if counts[level]:
            highest = level
    return counts[: highest + 1]
