"""Logistic regression by maximum likelihood, as R's `glm(family = binomial)`."""

from dataclasses import dataclass

import numpy as np

from cavum.compiled import kernel
from cavum.stats.cholesky import add_multiple, append, dot, solve_backward, solve_forward
from cavum.stats.likelihood import derivatives, deviance
from cavum.stats.zscore import standardised_columns


@dataclass(frozen=True)
class LogisticFit:
    """Coefficients start with the intercept, and are on the scale of the input."""

    coefficients: np.ndarray
    covariance: np.ndarray
    deviance: float
    separated: bool
    """The data are separated: the maximum-likelihood estimate does not exist."""

    @property
    def standard_errors(self) -> np.ndarray:
        return np.sqrt(np.diag(self.covariance))


def standardised_design(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Columns that are safe to compute with, and the matrix that takes their coefficients to those of `x`."""
    columns, mean, sd = standardised_columns(x)
    to_input = np.diag(np.append(1.0, 1 / sd))
    to_input[0, 1:] = -mean / sd
    return columns, to_input


def fit_logistic(x: np.ndarray, y: np.ndarray) -> LogisticFit:
    """The columns of `x` must be independent, and hold no intercept. Under separation the covariance is NaN."""
    columns, to_input = standardised_design(x)
    y = np.ascontiguousarray(y, dtype=float)
    beta = np.zeros(len(columns))
    value, separated = maximise(columns, np.arange(len(columns)), y, np.zeros(len(y)), beta)
    residuals, weights = np.empty((2, len(y)))
    derivatives(beta @ columns, y, residuals, weights)
    covariance = np.full_like(to_input, np.nan) if separated else np.linalg.inv(columns * weights @ columns.T)
    return LogisticFit(to_input @ beta, to_input @ covariance @ to_input.T, value, separated)


@kernel
def maximise(columns: np.ndarray, active: np.ndarray, y: np.ndarray, offset: np.ndarray, beta: np.ndarray) -> tuple:
    """Newton's method on the `active` rows of `columns`. `beta` is the start, and is overwritten with the result.

    Returns the deviance, and whether the data are separated. Then the gain per step dies away although the log odds
    of some cases still move by about 1, whereas at a true maximum the steps vanish too.
    """
    n, size = len(y), len(active)
    eta = offset.copy()
    for a in range(size):
        add_multiple(eta, beta[a], columns[active[a]], n)
    value = deviance(eta, y)
    if not value <= 1.4 * n and not value <= deviance(offset, y):  # The start is worse than none.
        eta, value = offset.copy(), deviance(offset, y)
        add_multiple(beta, -1.0, beta.copy(), size)
    residuals, weights = np.empty(n), np.empty(n)
    factor, gradient, direction = np.empty((size, size)), np.empty(size), np.empty(size)
    for _ in range(200):
        derivatives(eta, y, residuals, weights)
        for i in range(n):
            weights[i] += 1e-15  # Keeps the step finite from a start at which probabilities are 0 or 1.
        for a in range(size):
            append(factor, a, columns, active, weights)
            gradient[a] = dot(columns[active[a]], residuals, n)
        solve_forward(factor, size, gradient, direction)
        gain = dot(direction, direction, size)
        solve_backward(factor, size, direction)
        move, longest = np.zeros(n), 0.0
        for a in range(size):
            add_multiple(move, direction[a], columns[active[a]], n)
        for i in range(n):
            longest = max(longest, abs(move[i]))
        share = 1.0
        while True:
            trial = eta.copy()
            add_multiple(trial, share, move, n)
            trial_value = deviance(trial, y)
            if trial_value <= value + 1e-12 * n or share < 1e-20:
                break
            share *= 0.5
        eta, value = trial, trial_value
        add_multiple(beta, share, direction, size)
        if gain < 1e-11 * n:
            return value, longest > 0.1
    return value, True
