"""Comparing two methods on the same patients."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import stats


@dataclass(frozen=True)
class PairedDifference:
    """The mean difference with its 95% limits by Student's t, and the two-sided p of Wilcoxon's signed-rank test.

    What too few pairs cannot give is NaN.
    """

    pairs: int
    mean: float
    limits: tuple[float, float]
    p: float

    @classmethod
    def of(cls, differences: np.ndarray) -> "PairedDifference":
        count = len(differences)
        mean = float(differences.mean()) if count else math.nan
        if count < 2:
            return cls(count, mean, (math.nan, math.nan), math.nan)
        half = float(stats.t.ppf(0.975, count - 1) * stats.sem(differences))
        rounded = differences.round(12)  # Or rounding error would break ties.
        p = float(stats.wilcoxon(rounded).pvalue) if rounded.any() else 1.0
        return cls(count, mean, (mean - half, mean + half), p)


def holm(p: np.ndarray) -> np.ndarray:
    """P values adjusted for their number (Holm, 1979). NaN stays NaN, and is not counted."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted
