"""Limits and tests for AUCs by DeLong, DeLong and Clarke-Pearson (1988), in n log n time, as pROC."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, stdtr

from cavum.stats.inference import Z_95, Finding
from cavum.stats.roc import share_below


@dataclass(frozen=True)
class Estimate:
    """An AUC, or the difference of two."""

    value: float
    variance: float
    cases: int

    @property
    def limits(self) -> tuple[float, float]:
        half = Z_95 * math.sqrt(self.variance)
        return self.value - half, self.value + half

    @property
    def bounded_limits(self) -> tuple[float, float]:
        """An AUC's 95% limits, kept between 0 and 1."""
        low, high = np.clip(self.limits, 0, 1).tolist()
        return low, high


def delong(y: np.ndarray, score: np.ndarray, minus: np.ndarray | None = None) -> Estimate:
    """The AUC of `score`, or its lead over that of `minus`. The variance needs two cases of each outcome."""
    events, others = _placements(y, score)
    if minus is not None:
        rival_events, rival_others = _placements(y, minus)
        events, others = events - rival_events, others - rival_others
    variance = sum(part.var(ddof=1) / len(part) if len(part) > 1 else math.nan for part in (events, others))
    return Estimate(float(events.mean()), float(variance), len(y))


def paired_test(difference: Estimate) -> Finding:
    """For `delong(y, first, second)`."""
    z = _ratio(difference.value, difference.variance)
    return Finding("DeLong, paired", z, float(2 * ndtr(-abs(z))))


def unpaired_test(first: Estimate, second: Estimate) -> Finding:
    """For AUCs from different cases, on a t distribution with Welch's degrees of freedom."""
    variance = first.variance + second.variance
    t = _ratio(first.value - second.value, variance)
    df = variance**2 / sum(e.variance**2 / (e.cases - 1) for e in (first, second)) if variance > 0 else math.nan
    return Finding("DeLong, unpaired", t, 1.0 if t == 0 else float(2 * stdtr(df, -abs(t))), df)


def _ratio(difference: float, variance: float) -> float:
    return difference / math.sqrt(variance) if variance > 0 else 0.0 if difference == variance == 0 else math.nan


def _placements(y: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    events, others = score[y == 1], score[y == 0]
    return share_below(events, others), 1 - share_below(others, events)
