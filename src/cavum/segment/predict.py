"""From a scan and a model to label maps."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from cavum.errors import UnsuitableError
from cavum.segment import work_grid
from cavum.segment.atlas import voxel_points
from cavum.segment.locate import FOUND_ABOVE, locate
from cavum.segment.model import Card, Model
from cavum.segment.output import OUTSIDE, Output
from cavum.segment.position import position_input
from cavum.segment.runtime import Network
from cavum.volume import PADDING_HU, Box, Grid, LabelMap, Scan
from cavum.volume.orientation import reorient
from cavum.volume.resample import resample_scan
from cavum.volume.transforms import apply

_TILE_VOXELS = 3_000_000
"""The most that goes through the network at once, which takes about 400 MB."""


@dataclass(frozen=True)
class Prediction:
    """A model's outputs on the grid of `scan`, which is the scan as the network saw it. `pose` places the atlas."""

    scan: Scan
    pose: np.ndarray | None
    outputs: dict[str, Output]
    card: Card

    def labels(self, output: str, grid: Grid) -> LabelMap:
        return LabelMap(self.outputs[output].on(grid), grid, dict(enumerate(self.card.outputs[output], start=1)))


def predict(scan: Scan, model: Model) -> Prediction:
    """A model with an atlas first finds its anatomy, looks only there, and refuses a scan that does not show it."""
    card, atlas, scan = model.card, model.atlas, reorient(scan)
    if atlas is None:
        pose, grid = None, work_grid.with_spacing(scan.grid, card.spacing_mm)
    else:
        match = locate(scan, atlas)
        if match.evidence < FOUND_ABOVE:
            raise UnsuitableError(
                f"This scan does not show {card.anatomy}, or too little of them: the best match with the model's "
                f"atlas is {max(match.evidence, 0):.2f} and {FOUND_ABOVE} is needed. Check the body part, the series "
                "and the orientation with `cavum info`."
            )
        pose = match.pose
        reachable = np.concatenate(list(atlas.reach.values())).any(axis=0)
        grid = work_grid.around(
            scan.grid, card.spacing_mm, pose, apply(pose, voxel_points(atlas.grid)[reachable.ravel()])
        )
    seen = resample_scan(scan, grid)
    outputs = _run_in_tiles(seen, model, pose)
    for name, output in outputs.items():
        output.inside[~seen.in_view] = OUTSIDE
        if atlas is not None and pose is not None:
            _keep_within(output, atlas.reach[name], atlas.grid.moved(pose))
    return Prediction(seen, pose, outputs, card)


def _run_in_tiles(scan: Scan, model: Model, pose: np.ndarray | None) -> dict[str, Output]:
    grid, stride, network = scan.grid, np.array(model.card.stride), Network(model.network)
    tiles = list(_tiles(grid.shape, stride))
    size = -(-np.max([grid.crop(read).shape for read, _ in tiles], axis=0) // stride) * stride
    outputs = [
        Output(np.empty(grid.shape, np.float32), np.empty(grid.shape, np.uint8), grid) for _ in model.card.outputs
    ]
    for read, keep in tiles:
        tile, hu = scan.crop(read), np.full(size, PADDING_HU, np.float32)
        hu[tuple(map(slice, tile.grid.shape))] = tile.array
        logits = network({"hu": hu, "position": position_input(replace(tile.grid, shape=hu.shape), pose)})
        within = tuple(slice(k.start - r.start, k.stop - r.start) for r, k in zip(read, keep, strict=True))
        for output, inside, label in zip(outputs, logits[::2], logits[1::2], strict=True):
            output.inside[keep], output.label[keep] = inside[within], _best_labels(label, inside)[within]
    return dict(zip(model.card.outputs, outputs, strict=True))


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


def _keep_within(output: Output, reach: np.ndarray, reach_grid: Grid) -> None:
    """Drop what lies where no training scan had that label, such as the mouth, a mastoid or a head holder."""
    voxels = np.nonzero(output.inside > 0)
    cells = np.rint(reach_grid.to_indices(output.grid.to_points(np.transpose(voxels)))).astype(int)
    on_grid = ((cells >= 0) & (cells < reach_grid.shape)).all(axis=1)
    allowed = on_grid & reach[(output.label[voxels] - 1, *(cells * on_grid[:, None]).T)]
    output.inside[tuple(index[~allowed] for index in voxels)] = OUTSIDE


def _tiles(shape: tuple[int, ...], stride: np.ndarray) -> Iterator[tuple[Box, Box]]:
    """The block to read and the block to keep of each tile. The margin between them gives the network its context."""
    size, counts, margin = np.array(shape), np.ones(3, int), stride * (1, 2, 2)

    def kept() -> np.ndarray:
        return -(-size // (counts * stride)) * stride

    while (kept() + margin * np.minimum(counts - 1, 2)).prod() > _TILE_VOXELS and (kept() > stride).any():
        counts[np.argmax(kept() / stride)] += 1
    for start in itertools.product(*map(range, (0, 0, 0), shape, kept())):
        stop = np.minimum(start + kept(), size)
        yield (
            tuple(map(slice, np.maximum(start - margin, 0), np.minimum(stop + margin, size))),
            tuple(map(slice, start, stop)),
        )
