"""The precision-recall curve and its average precision."""

from dataclasses import dataclass

import numpy as np

from cavum.stats.roc import RocCurve


@dataclass(frozen=True)
class PrecisionRecall:
    """From the highest threshold that calls any case, to the one that calls all."""

    recall: np.ndarray
    precision: np.ndarray
    average_precision: float
    """The sum of precision times the gain in recall, without interpolation."""


def precision_recall(curve: RocCurve) -> PrecisionRecall:
    hits, misses = curve.true_positives[-2::-1], curve.false_positives[-2::-1]
    recall, precision = hits / hits[-1], hits / (hits + misses)
    return PrecisionRecall(recall, precision, float(np.diff(recall, prepend=0) @ precision))
