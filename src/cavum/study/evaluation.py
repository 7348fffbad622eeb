"""How well fitted models do on one cohort, and how they compare."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from cavum.stats.calibration import Calibration, calibration
from cavum.stats.decision_curve import DecisionCurve, decision_curve
from cavum.stats.delong import Estimate, delong, paired_test
from cavum.stats.formula import probability
from cavum.stats.inference import Finding
from cavum.stats.precision_recall import PrecisionRecall, precision_recall
from cavum.stats.roc import Confusion, RocCurve, confusion, roc_curve
from cavum.study.protocol import Protocol

OUT_OF_FOLD = "out-of-fold"
"""The training cases, each scored by a model that did not see it. It stands in when there is no test cohort."""


@dataclass(frozen=True)
class Performance:
    auc: Estimate
    roc: RocCurve
    precision_recall: PrecisionRecall
    confusion: Confusion | None
    calibration: Calibration
    decision: DecisionCurve


@dataclass(frozen=True)
class AucComparison:
    first: str
    second: str
    difference: Estimate
    finding: Finding


@dataclass(frozen=True)
class CohortResult:
    name: str
    ids: np.ndarray
    y: np.ndarray
    risks: dict[str, np.ndarray]
    """By model, as `cavum predict` gives them."""
    performance: dict[str, Performance]
    """Empty if the cohort has one outcome only."""
    comparisons: tuple[AucComparison, ...]

    @property
    def events(self) -> int:
        return int(self.y.sum())

    @property
    def prevalence(self) -> float:
        return float(self.y.mean())


def youden_threshold(y: np.ndarray, risk: np.ndarray) -> float | None:
    """The middle one of equally good thresholds; None if none is better than calling everyone alike."""
    best = roc_curve(y, risk).youden_thresholds()
    return float(best[(len(best) - 1) // 2]) if np.isfinite(best).all() else None


def evaluate_cohort(
    name: str,
    ids: np.ndarray,
    y: np.ndarray,
    risks: dict[str, np.ndarray],
    log_odds_to_judge: Mapping[str, np.ndarray],
    thresholds: Mapping[str, float | None],
    protocol: Protocol,
) -> CohortResult:
    """Ranking and calibration are judged on `log_odds_to_judge`: unlike risks, they never round to a tie at 1."""
    if not np.ptp(y):
        return CohortResult(name, ids, y, risks, {}, ())
    performance = {}
    for model, log_odds in log_odds_to_judge.items():
        curve, risk, threshold = roc_curve(y, log_odds), probability(log_odds), thresholds.get(model)
        performance[model] = Performance(
            auc=delong(y, log_odds),
            roc=curve,
            precision_recall=precision_recall(curve),
            confusion=None if threshold is None else confusion(y, risks[model], threshold),
            calibration=calibration(y, risk),
            decision=decision_curve(y, risk, protocol.bootstraps, protocol.seed),
        )
    comparisons = []
    for second, first in combinations(log_odds_to_judge, 2):
        difference = delong(y, log_odds_to_judge[first], log_odds_to_judge[second])
        comparisons.append(AucComparison(first, second, difference, paired_test(difference)))
    return CohortResult(name, ids, y, risks, performance, tuple(comparisons))
