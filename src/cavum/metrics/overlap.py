"""Measures of how many voxels two masks share. A ratio whose denominator is 0 is None."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Overlap:
    """Voxel counts of the prediction, the truth and their intersection."""

    predicted: int
    truth: int
    shared: int

    @classmethod
    def of(cls, predicted: np.ndarray, truth: np.ndarray) -> "Overlap":
        return cls(*(int(np.count_nonzero(mask)) for mask in (predicted, truth, predicted & truth)))

    @property
    def dice(self) -> float | None:
        """2 |P and T| / (|P| + |T|) (Dice, 1945)."""
        return _ratio(2 * self.shared, self.predicted + self.truth)

    @property
    def jaccard(self) -> float | None:
        """|P and T| / |P or T|. The volumetric overlap error is 1 minus this."""
        return _ratio(self.shared, self.predicted + self.truth - self.shared)

    @property
    def precision(self) -> float | None:
        return _ratio(self.shared, self.predicted)

    @property
    def recall(self) -> float | None:
        return _ratio(self.shared, self.truth)


def dice(predicted: np.ndarray, truth: np.ndarray) -> float:
    """Dice of two boolean arrays; 1 if both are empty."""
    value = Overlap.of(predicted, truth).dice
    return 1.0 if value is None else value


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
