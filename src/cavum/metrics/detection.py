"""Scoring where a structure was found, by boxes on each slice, for labels that are no more exact than that."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.optimize import linear_sum_assignment

from cavum.metrics.overlap import Overlap


@dataclass(frozen=True)
class Detection:
    """`boxes` counts the predicted boxes, the true ones, and the pairs; its Dice is the F1 score.

    A box is the rectangle around a connected piece of a slice. Two boxes can pair if their intersection over union
    (IoU) reaches a threshold. Each box is in one pair at most, and as many pairs are made as can be.
    """

    boxes: Overlap
    summed_iou: float

    @classmethod
    def of(cls, predicted: np.ndarray, truth: np.ndarray, least_iou: float) -> "Detection":
        """From boolean masks whose first axis counts the slices."""
        return cls.total(cls._of_slice(_boxes(a), _boxes(b), least_iou) for a, b in zip(predicted, truth, strict=True))

    @classmethod
    def _of_slice(cls, found: np.ndarray, wanted: np.ndarray, least_iou: float) -> "Detection":
        low, high = np.maximum(found[:, None, 0], wanted[:, 0]), np.minimum(found[:, None, 1], wanted[:, 1])
        shared = np.maximum(high - low, 0).prod(axis=-1)
        iou = shared / (_area(found)[:, None] + _area(wanted) - shared)
        # A pair outweighs any gain in IoU, which only decides between equally many pairs.
        paired = iou[linear_sum_assignment((iou + len(wanted)) * (iou >= least_iou), maximize=True)]
        paired = paired[paired >= least_iou]
        return cls(Overlap(len(found), len(wanted), len(paired)), float(paired.sum()))

    @classmethod
    def total(cls, parts: Iterable["Detection"]) -> "Detection":
        parts = list(parts)
        counts = (sum(getattr(part.boxes, name) for part in parts) for name in ("predicted", "truth", "shared"))
        return cls(Overlap(*counts), sum(part.summed_iou for part in parts))

    @property
    def missed(self) -> int:
        return self.boxes.truth - self.boxes.shared

    @property
    def spurious(self) -> int:
        return self.boxes.predicted - self.boxes.shared

    @property
    def iou(self) -> float | None:
        """The mean of the pairs."""
        return self.summed_iou / self.boxes.shared if self.boxes.shared else None

    def row(self) -> dict[str, float | None]:
        boxes = self.boxes
        return {
            "boxes_found": boxes.shared,
            "boxes_missed": self.missed,
            "boxes_spurious": self.spurious,
            "box_precision": boxes.precision,
            "box_recall": boxes.recall,
            "box_f1": boxes.dice,
            "box_iou": self.iou,
        }


def _boxes(plane: np.ndarray) -> np.ndarray:
    """Per piece, its first (row, column) and the one after its last."""
    pieces = ndimage.find_objects(ndimage.label(plane, np.ones((3, 3)))[0])
    return np.array([[(y.start, x.start), (y.stop, x.stop)] for y, x in pieces], int).reshape(-1, 2, 2)


def _area(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, 1] - boxes[:, 0]).prod(axis=-1)
