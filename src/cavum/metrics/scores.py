"""One row of scores per label of a case."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Literal

import numpy as np
from scipy import ndimage

from cavum.errors import InputError, SettingsError
from cavum.metrics.detection import Detection
from cavum.metrics.distances import AreaDistances, Distances
from cavum.metrics.overlap import Overlap
from cavum.volume import Box, Grid, LabelMap
from cavum.volume.images import bounding_box
from cavum.volume.resample import resample_labels

Status = Literal["compared", "missed", "spurious", "empty"]
_HIGHEST_LABEL = 2**20


@dataclass(frozen=True)
class Scoring:
    """`tolerance_mm` is surface Dice's. `boxes` adds detection, where boxes pair from an IoU of `iou`.

    `labelled_slices` passes over the axial slices on which the truth has no label. `per_slice` does too, and scores
    each of the others as a 2D picture.
    """

    tolerance_mm: float = 1.0
    labelled_slices: bool = False
    per_slice: bool = False
    boxes: bool = False
    iou: float = 0.5

    def __post_init__(self) -> None:
        if not 0 <= self.tolerance_mm < math.inf:
            raise SettingsError(f"The tolerance is {self.tolerance_mm} mm. Give 0 or more.")
        if not 0 < self.iou <= 1:
            raise SettingsError(f"The IoU threshold is {self.iou}. Give a value above 0, up to 1.")


@dataclass(frozen=True)
class Score:
    """A label in the truth alone is `missed`, and in the prediction alone `spurious`: Dice 0, no distances."""

    case: str
    label: int | None
    status: Status
    overlap: Overlap
    voxel_ml: float
    scoring: Scoring
    distances: Distances | None = None
    by_area: AreaDistances | None = None
    detection: Detection | None = None
    slice: int | None = None

    def row(self) -> dict[str, object]:
        overlap, jaccard = self.overlap, self.overlap.jaccard
        row: dict[str, object] = {"case": self.case, "label": self.label}
        row |= {"slice": self.slice} if self.scoring.per_slice else {}
        row |= {"dice": overlap.dice, "jaccard": jaccard, "voe": None if jaccard is None else 1 - jaccard}
        row |= {"precision": overlap.precision, "recall": overlap.recall}
        row |= {field.name: getattr(self.distances, field.name, None) for field in fields(Distances)}
        row |= {field.name: getattr(self.by_area, field.name, None) for field in fields(AreaDistances)}
        if self.status in ("missed", "spurious"):
            row["surface_dice"] = 0.0
        row["tolerance_mm"] = self.scoring.tolerance_mm
        row |= {"predicted_ml": overlap.predicted * self.voxel_ml, "truth_ml": overlap.truth * self.voxel_ml}
        row |= self.detection.row() if self.detection else {}
        return row | {"status": self.status}


def score_case(case: str, predicted: LabelMap, truth: LabelMap, scoring: Scoring | None = None) -> list[Score]:
    """Scores for each label that either map holds. Grids that differ are compared on the truth's voxels."""
    scoring = scoring or Scoring()
    a, b, grid = _on_one_grid(predicted, truth)
    if scoring.labelled_slices or scoring.per_slice or scoring.boxes:
        axial = int(np.abs(grid.direction[2]).argmax())
        order = [axial, *(axis for axis in range(3) if axis != axial)]
        first = round(float(truth.grid.to_indices(grid.origin_mm)[axial]))
        a, b, grid = a.transpose(order), b.transpose(order), grid.transpose(order)
    if scoring.per_slice:
        scores = [
            replace(score, slice=first + z)
            for z in np.flatnonzero(b.any(axis=(1, 2))).tolist()
            for score in _scores(case, a[z : z + 1], b[z : z + 1], grid, scoring)
        ]
    else:
        a = a * b.any(axis=(1, 2), keepdims=True) if scoring.labelled_slices else a
        scores = list(_scores(case, a, b, grid, scoring))
    nothing = Detection.total([]) if scoring.boxes else None
    return scores or [Score(case, None, "empty", Overlap(0, 0, 0), grid.voxel_ml, scoring, detection=nothing)]


def _on_one_grid(predicted: LabelMap, truth: LabelMap) -> tuple[np.ndarray, np.ndarray, Grid]:
    """The truth's grid, widened so that a prediction beyond it still counts."""
    if not predicted.grid.matches(truth.grid):
        indices = truth.grid.to_indices(np.concatenate([predicted.grid.corners_mm, truth.grid.corners_mm]))
        low, high = np.rint(indices.min(axis=0)), np.rint(indices.max(axis=0))
        both = Grid.build(high - low + 1, truth.grid.spacing_mm, truth.grid.to_points(low), truth.grid.direction)
        predicted, truth = resample_labels(predicted, both), resample_labels(truth, both)
    return predicted.array, truth.array, truth.grid


def _scores(case: str, predicted: np.ndarray, truth: np.ndarray, grid: Grid, scoring: Scoring) -> Iterator[Score]:
    found, wanted, spacing_mm = _label_boxes(case, predicted), _label_boxes(case, truth), grid.spacing_mm
    for label in sorted(found.keys() | wanted.keys()):
        boxes = [side[label] for side in (found, wanted) if label in side]
        box = tuple(
            slice(min(p.start for p in parts), max(p.stop for p in parts)) for parts in zip(*boxes, strict=True)
        )
        masks = predicted[box] == label, truth[box] == label
        status: Status = "compared" if len(boxes) == 2 else "missed" if label in wanted else "spurious"
        score = Score(case, label, status, Overlap.of(*masks), grid.voxel_ml, scoring)
        if status == "compared":
            score = replace(
                score,
                distances=Distances.of(*masks, spacing_mm, scoring.per_slice),
                by_area=AreaDistances.of(*masks, spacing_mm, scoring.tolerance_mm, scoring.per_slice),
            )
        yield replace(score, detection=Detection.of(*masks, scoring.iou)) if scoring.boxes else score


def _label_boxes(case: str, array: np.ndarray) -> dict[int, Box]:
    if (occupied := bounding_box(array)) is None:
        return {}
    array = array[occupied]
    lowest, highest = int(array.min()), int(array.max())
    if lowest < 0 or highest > _HIGHEST_LABEL:
        raise InputError(
            f"A mask of the case {case} holds values from {lowest} to {highest}, which are not labels. "
            "Check that it is not the scan."
        )
    return {
        label: tuple(slice(o.start + p.start, o.start + p.stop) for o, p in zip(occupied, box, strict=True))
        for label, box in enumerate(ndimage.find_objects(array, highest), start=1)
        if box
    }
