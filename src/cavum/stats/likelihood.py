"""The binomial likelihood of log odds `eta`, compiled for the logistic solvers."""

import numpy as np

from cavum.compiled import kernel


@kernel
def deviance(eta: np.ndarray, y: np.ndarray) -> float:
    """Minus twice the log-likelihood."""
    total, product = 0.0, 1.0
    for i in range(len(y)):
        total += max(-eta[i] if y[i] else eta[i], 0.0)
        product *= 1.0 + np.exp(-abs(eta[i]))
        if product > 1e100:  # One logarithm serves hundreds of cases.
            total, product = total + np.log(product), 1.0
    return 2.0 * (total + np.log(product))


@kernel
def derivatives(eta: np.ndarray, y: np.ndarray, residuals: np.ndarray, weights: np.ndarray) -> None:
    """Fill in y - p and p (1 - p), accurately also where p rounds to 0 or 1."""
    for i in range(len(y)):
        odds = np.exp(-abs(eta[i]))
        likelier = 1.0 / (1.0 + odds)
        rarer = odds * likelier
        residuals[i] = (2.0 * y[i] - 1.0) * (rarer if (eta[i] > 0.0) == (y[i] > 0.0) else likelier)
        weights[i] = rarer * likelier
