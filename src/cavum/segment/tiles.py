"""Running a network over a scan of any size, a bounded part at a time."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from cavum.segment.model import Card
from cavum.segment.output import OUTSIDE, Output
from cavum.segment.position import position_input
from cavum.volume import PADDING_HU, Box, Scan

Runner = Callable[[dict[str, np.ndarray]], list[np.ndarray]]
"""From a network's inputs to its outputs, without a batch axis."""

_TILE_VOXELS = 3_000_000
"""The most that goes through the network at once, which takes about 400 MB."""

_MOST_PARTS = 32
_FULL_RESOLUTION_COST = {"unet": 8, "densenet": 4, "mask-rcnn": 4}
"""How many times more memory per voxel these take than a network whose first step is to shrink the scan."""


def run_in_tiles(
    scan: Scan, card: Card, pose: np.ndarray | None, runner: Runner, wanted: Sequence[Box] | None = None
) -> dict[str, Output]:
    """Tiles that touch none of the `wanted` blocks are left empty."""
    grid, stride = scan.grid, np.array(card.stride)
    tiles = [tile for tile in _tiles(grid.shape, card) if wanted is None or any(_meet(tile[1], box) for box in wanted)]
    size = -(-np.max([[part.stop - part.start for part in read] for read, _ in tiles], axis=0) // stride) * stride
    outputs = [
        Output(np.full(grid.shape, OUTSIDE, np.float32), np.ones(grid.shape, np.uint8), grid) for _ in card.outputs
    ]
    for read, keep in tiles:
        tile, hu = scan.crop(read), np.full(size, PADDING_HU, np.float32)
        hu[tuple(map(slice, tile.grid.shape))] = tile.array
        inputs = {"hu": hu}
        if card.architecture == "compact":
            inputs["position"] = position_input(replace(tile.grid, shape=hu.shape), pose)
        results = runner(inputs)
        within = tuple(slice(k.start - r.start, k.stop - r.start) for r, k in zip(read, keep, strict=True))
        for output, inside, label in zip(outputs, results[::2], results[1::2], strict=False):
            output.inside[keep], output.label[keep] = inside[within], voxel_labels(label, inside)[within]
    return dict(zip(card.outputs, outputs, strict=True))


def voxel_labels(label: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """A label per voxel, from either form of a network's second output."""
    return label.astype(np.uint8) if label.ndim == 3 else _best_labels(label, inside)


def _best_labels(logits: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """From logits per 2 x 2 block to a label per voxel. Where a labelled block's neighbour disagrees, interpolate."""
    best = logits.argmax(axis=-1).astype(np.uint8)
    labels = best.repeat(2, axis=1).repeat(2, axis=2)
    _, rows, columns = best.shape
    for row, column in itertools.product((0, 1), repeat=2):
        z, y, x = np.nonzero(inside[:, row::2, column::2] > 0)
        next_y, next_x = np.clip(y + 2 * row - 1, 0, rows - 1), np.clip(x + 2 * column - 1, 0, columns - 1)
        own = best[z, y, x]
        differs = (own != best[z, next_y, x]) | (own != best[z, y, next_x])
        z, y, x, next_y, next_x = (index[differs] for index in (z, y, x, next_y, next_x))
        mixed = 2 * logits[z, y, x] + logits[z, next_y, x] + logits[z, y, next_x]
        labels[z, 2 * y + row, 2 * x + column] = mixed.argmax(axis=-1)
    return labels + 1


def _meet(one: Box, other: Box) -> bool:
    return all(a.start < b.stop and b.start < a.stop for a, b in zip(one, other, strict=True))


def _tiles(shape: tuple[int, ...], card: Card) -> Iterator[tuple[Box, Box]]:
    """The block to read and the block to keep of each tile. The margin between them gives the network its context.

    A scan that was resized for the network is bounded already, and was never cut in training.
    """
    size, stride = np.array(shape), np.array(card.stride)
    margin = stride * ((1, 2, 2) if card.architecture == "compact" else 2)
    budget = np.inf if card.size else _TILE_VOXELS / _FULL_RESOLUTION_COST.get(card.architecture, 1)
    choices = [np.arange(1, min(most, _MOST_PARTS) + 1) for most in -(-size // stride)]
    if card.slice_axis is not None:
        choices[card.slice_axis], margin[card.slice_axis] = size[[card.slice_axis]], 0

    # Of all ways to cut the axes that stay within the budget, the one with the fewest voxels to compute.
    counts = np.stack(np.meshgrid(*choices), axis=-1).reshape(-1, 3)
    sides = -(-size // (counts * stride)) * stride
    voxels = (sides + margin * np.minimum(counts - 1, 2)).prod(axis=1)
    kept = sides[np.lexsort((voxels * counts.prod(axis=1), np.maximum(voxels, budget)))[0]]
    for start in itertools.product(*map(range, (0, 0, 0), shape, kept)):
        stop = np.minimum(start + kept, size)
        yield (
            tuple(map(slice, np.maximum(start - margin, 0), np.minimum(stop + margin, size))),
            tuple(map(slice, start, stop)),
        )
