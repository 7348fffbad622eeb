"""ROC curves, their area, Youden's threshold, and what a threshold gets right and wrong. High scores are events."""

import math
from dataclasses import dataclass

import numpy as np

from cavum.stats.inference import Z_95


@dataclass(frozen=True)
class RocCurve:
    """From the threshold -inf to +inf. The others lie midway between neighbouring scores, as in pROC."""

    thresholds: np.ndarray
    true_positives: np.ndarray
    false_positives: np.ndarray

    @property
    def sensitivity(self) -> np.ndarray:
        return self.true_positives / self.true_positives[0]

    @property
    def specificity(self) -> np.ndarray:
        return 1 - self.false_positives / self.false_positives[0]

    def youden_thresholds(self) -> np.ndarray:
        """All thresholds at which sensitivity + specificity is greatest (Youden 1950)."""
        gain = self.true_positives * self.false_positives[0] - self.false_positives * self.true_positives[0]
        return self.thresholds[gain == gain.max()]


@dataclass(frozen=True)
class Proportion:
    count: int
    total: int

    @property
    def value(self) -> float:
        return self.count / self.total if self.total else math.nan

    @property
    def limits(self) -> tuple[float, float]:
        """Wilson's 95% score limits."""
        if not self.total:
            return math.nan, math.nan
        z2 = Z_95**2
        centre = (self.count + z2 / 2) / (self.total + z2)
        half = Z_95 * math.sqrt(self.count * (1 - self.value) + z2 / 4) / (self.total + z2)
        return max(centre - half, 0.0), min(centre + half, 1.0)


@dataclass(frozen=True)
class Confusion:
    tp: int
    fp: int
    tn: int
    fn: int

    def proportions(self) -> dict[str, Proportion]:
        return {
            "sensitivity": Proportion(self.tp, self.tp + self.fn),
            "specificity": Proportion(self.tn, self.tn + self.fp),
            "ppv": Proportion(self.tp, self.tp + self.fp),
            "npv": Proportion(self.tn, self.tn + self.fn),
            "accuracy": Proportion(self.tp + self.tn, self.tp + self.fp + self.tn + self.fn),
        }


def share_below(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each value, the share of `others` below it. Ties count half."""
    ordered = np.sort(others)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / (2 * len(others))


def auc(y: np.ndarray, score: np.ndarray) -> float:
    """The chance that an event outscores a non-event; NaN if either is absent."""
    events, others = score[y == 1], score[y == 0]
    return float(share_below(events, others).mean()) if len(events) and len(others) else math.nan


def roc_curve(y: np.ndarray, score: np.ndarray) -> RocCurve:
    values, index = np.unique(score, return_inverse=True)
    positives, negatives = (
        np.append(np.bincount(index[y == outcome], minlength=len(values))[::-1].cumsum()[::-1], 0) for outcome in (1, 0)
    )
    return RocCurve(np.concatenate([[-np.inf], (values[1:] + values[:-1]) / 2, [np.inf]]), positives, negatives)


def confusion(y: np.ndarray, score: np.ndarray, threshold: float) -> Confusion:
    """A score at or above the threshold calls the event."""
    tn, fp, fn, tp = np.bincount(2 * (y == 1) + (score >= threshold), minlength=4).tolist()
    return Confusion(tp, fp, tn, fn)
