"""Variance inflation factors of a fitted model, generalised to factors (Fox and Monette 1992), as `car::vif`."""

from collections.abc import Sequence

import numpy as np


def variance_inflation(covariance: np.ndarray, widths: Sequence[int]) -> list[float]:
    """A factor per term. `covariance` includes the intercept; `widths` are the terms' numbers of columns."""
    sd = np.sqrt(np.diag(covariance)[1:])
    correlation = covariance[1:, 1:] / np.outer(sd, sd)
    term = np.repeat(np.arange(len(widths)), widths)

    def log_det(used: np.ndarray) -> float:
        return np.linalg.slogdet(correlation[np.ix_(used, used)])[1]

    return [float(np.exp(log_det(term == t) + log_det(term != t) - log_det(term >= 0))) for t in range(len(widths))]
