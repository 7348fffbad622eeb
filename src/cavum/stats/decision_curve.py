"""Decision curves (Vickers and Elkin 2006) with the standardised net benefit of R's rmda, and bootstrap bands."""

from dataclasses import dataclass

import numpy as np

THRESHOLDS = np.arange(1, 100) / 100


@dataclass(frozen=True)
class DecisionCurve:
    """A value per threshold. Standardised net benefit is net benefit divided by prevalence."""

    thresholds: np.ndarray
    net_benefit: np.ndarray
    standardised: np.ndarray
    treat_all: np.ndarray
    treat_all_standardised: np.ndarray
    low: np.ndarray
    """The 95% percentile band of the standardised net benefit."""
    high: np.ndarray


def decision_curve(
    y: np.ndarray, risk: np.ndarray, bootstraps: int = 1000, seed: int = 0, treat_at_threshold: bool = False
) -> DecisionCurve:
    """A case is treated when its risk is above the threshold, as in rmda; `treat_at_threshold` is dcurves' rule."""
    n, cells = len(y), len(THRESHOLDS) + 1
    passed = THRESHOLDS.searchsorted(risk, "right" if treat_at_threshold else "left")
    counts = np.bincount(passed + cells * (y == 1), minlength=2 * cells)
    # Only the count in each cell matters, so resampling cases is one multinomial draw, whatever their number.
    draws = np.random.default_rng(seed).multinomial(n, counts / n, bootstraps)
    tables = np.vstack([counts, draws]).reshape(-1, 2, cells)
    tables = tables[tables[:, 1].any(axis=1)]
    at_least = tables[..., ::-1].cumsum(axis=-1)[..., ::-1] / n
    odds = THRESHOLDS / (1 - THRESHOLDS)
    benefit, prevalence = at_least[:, 1, 1:] - odds * at_least[:, 0, 1:], at_least[:, 1, :1]
    standardised = benefit / prevalence
    low, high = np.quantile(standardised[1:] if len(tables) > 1 else standardised, [0.025, 0.975], axis=0)
    treat_all = prevalence[0] - odds * (1 - prevalence[0])
    return DecisionCurve(THRESHOLDS, benefit[0], standardised[0], treat_all, treat_all / prevalence[0], low, high)
