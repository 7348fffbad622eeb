"""From a scan and a model to label maps."""

from dataclasses import dataclass

import numpy as np

from cavum.errors import UnsuitableError
from cavum.segment import work_grid
from cavum.segment.atlas import voxel_points
from cavum.segment.candidates import CONTEXT_MM, candidates
from cavum.segment.locate import FOUND_ABOVE, locate
from cavum.segment.model import Card, Model
from cavum.segment.output import OUTSIDE, Output
from cavum.segment.runtime import Network
from cavum.segment.tiles import Runner, run_in_tiles
from cavum.volume import Grid, LabelMap, Scan
from cavum.volume.orientation import reorient
from cavum.volume.resample import resample_scan
from cavum.volume.transforms import apply


@dataclass(frozen=True)
class Prediction:
    """A model's outputs on the grid of `scan`, which is the scan as the network saw it. `pose` places the atlas."""

    scan: Scan
    pose: np.ndarray | None
    outputs: dict[str, Output]
    card: Card

    def labels(self, output: str, grid: Grid) -> LabelMap:
        return LabelMap(self.outputs[output].on(grid), grid, dict(enumerate(self.card.outputs[output], start=1)))


def predict(scan: Scan, model: Model, runner: Runner | None = None) -> Prediction:
    """A model with an atlas first finds its anatomy, looks only there, and refuses a scan that does not show it.

    One with a coarse model looks only where that one sees something. `runner` stands in for the network's file.
    """
    card, atlas, scan = model.card, model.atlas, reorient(scan)
    if atlas is None:
        pose, grid = None, work_grid.for_network(scan.grid, card.spacing_mm, card.size)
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
    wanted = None
    if model.coarse:
        places = candidates(predict(scan, model.coarse).outputs["labels"])
        grid = grid.crop(grid.box_around(places, CONTEXT_MM))
        wanted = [grid.box_around(corners, CONTEXT_MM) for corners in places]
    seen = resample_scan(scan, grid)
    outputs = run_in_tiles(seen, card, pose, runner or Network(model.network), wanted)
    for name, output in outputs.items():
        output.inside[~seen.in_view] = OUTSIDE
        if atlas is not None and pose is not None:
            _keep_within(output, atlas.reach[name], atlas.grid.moved(pose))
    return Prediction(seen, pose, outputs, card)


def _keep_within(output: Output, reach: np.ndarray, reach_grid: Grid) -> None:
    """Drop what lies where no training scan had that label, such as the mouth, a mastoid or a head holder."""
    voxels = np.nonzero(output.inside > 0)
    cells = np.rint(reach_grid.to_indices(output.grid.to_points(np.transpose(voxels)))).astype(int)
    on_grid = ((cells >= 0) & (cells < reach_grid.shape)).all(axis=1)
    allowed = on_grid & reach[(output.label[voxels] - 1, *(cells * on_grid[:, None]).T)]
    output.inside[tuple(index[~allowed] for index in voxels)] = OUTSIDE
