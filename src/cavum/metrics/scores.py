"""One row of scores per label of a case."""

from dataclasses import dataclass, fields
from typing import Literal

import numpy as np
from scipy import ndimage

from cavum.metrics.distances import Distances
from cavum.metrics.overlap import Overlap
from cavum.volume import Grid, LabelMap
from cavum.volume.images import bounding_box
from cavum.volume.resample import resample_labels

Status = Literal["compared", "missed", "spurious", "empty"]


@dataclass(frozen=True)
class Score:
    """A label in the truth alone is `missed`, and in the prediction alone `spurious`: Dice 0, no distances."""

    case: str
    label: int | None
    status: Status
    overlap: Overlap
    distances: Distances | None
    voxel_ml: float

    def row(self) -> dict[str, object]:
        overlap, jaccard = self.overlap, self.overlap.jaccard
        row: dict[str, object] = {"case": self.case, "label": self.label, "dice": overlap.dice, "jaccard": jaccard}
        row["voe"] = None if jaccard is None else 1 - jaccard
        row |= {"precision": overlap.precision, "recall": overlap.recall}
        row |= {field.name: getattr(self.distances, field.name, None) for field in fields(Distances)}
        row |= {"predicted_ml": overlap.predicted * self.voxel_ml, "truth_ml": overlap.truth * self.voxel_ml}
        return row | {"status": self.status}


def score_case(case: str, predicted: LabelMap, truth: LabelMap) -> list[Score]:
    """Scores for each label that either map holds. Grids that differ are compared on the truth's voxels."""
    if not predicted.grid.matches(truth.grid):
        indices = truth.grid.to_indices(np.concatenate([predicted.grid.corners_mm, truth.grid.corners_mm]))
        low, high = np.rint(indices.min(axis=0)), np.rint(indices.max(axis=0))
        both = Grid.build(high - low + 1, truth.grid.spacing_mm, truth.grid.to_points(low), truth.grid.direction)
        predicted, truth = resample_labels(predicted, both), resample_labels(truth, both)
    occupied = bounding_box(np.logical_or(predicted.array, truth.array))
    if occupied is None:
        return [Score(case, None, "empty", Overlap(0, 0, 0), None, truth.grid.voxel_ml)]
    a, b = predicted.array[occupied], truth.array[occupied]
    boxes = [ndimage.find_objects(array, int(max(a.max(), b.max()))) for array in (a, b)]
    scores = []
    for label, pair in enumerate(zip(*boxes, strict=True), start=1):
        if found := [box for box in pair if box]:
            box = tuple(
                slice(min(p.start for p in parts), max(p.stop for p in parts)) for parts in zip(*found, strict=True)
            )
            masks = a[box] == label, b[box] == label
            distances = Distances.of(*masks, truth.grid.spacing_mm) if all(pair) else None
            status: Status = "compared" if all(pair) else "missed" if pair[1] else "spurious"
            scores.append(Score(case, label, status, Overlap.of(*masks), distances, truth.grid.voxel_ml))
    return scores
