"""Firth's penalised logistic regression (Heinze and Schemper 2002), as R's logistf. It is finite under separation."""

import numpy as np

from cavum.errors import UnsuitableError
from cavum.stats.likelihood import derivatives, deviance
from cavum.stats.logistic import LogisticFit, standardised_design


def fit_firth(x: np.ndarray, y: np.ndarray) -> LogisticFit:
    """The deviance is the penalised one. The covariance uses the weights p (1 - p) (1 + leverage)."""
    columns, to_input = standardised_design(x)
    y = np.ascontiguousarray(y, dtype=float)
    beta = np.zeros(len(columns))
    value = maximise_penalised(columns, np.arange(len(columns)), y, beta)
    covariance = np.linalg.inv(columns * _evaluate(columns, y, beta)[2] @ columns.T)
    log_scale = -2 * np.log(np.diag(to_input)).sum()  # The penalty depends on the units of the columns.
    return LogisticFit(to_input @ beta, to_input @ covariance @ to_input.T, value - log_scale, False)


def maximise_penalised(columns: np.ndarray, free: np.ndarray, y: np.ndarray, beta: np.ndarray) -> float:
    """Move the `free` entries of `beta` to the optimum, and return the penalised deviance there.

    Fisher scoring alone converges slowly under separation, so its matrix is improved by BFGS updates.
    """
    value, score, weights = _evaluate(columns, y, beta)
    if not len(free) or np.isinf(value):
        return value
    inverse = np.linalg.pinv(columns[free] * weights @ columns[free].T, hermitian=True)
    for _ in range(2000):
        step = inverse @ score[free]
        if step @ score[free] < 1e-18 * len(y):
            return value
        step /= max(1.0, np.abs(step).max() / 5)
        for _ in range(60):
            trial = beta.copy()
            trial[free] += step
            trial_value, trial_score, _ = _evaluate(columns, y, trial)
            if trial_value <= value + 1e-12 * len(y):
                break
            step /= 2
        else:
            return value
        change = (score - trial_score)[free]
        if step @ score[free] < 1e-12 and trial_value >= value and not step @ change > 0:
            return value  # Rounding hides any further gain.
        if step @ change > 0:
            left = np.eye(len(free)) - np.outer(step, change) / (step @ change)
            inverse = left @ inverse @ left.T + np.outer(step, step) / (step @ change)
        else:
            inverse *= 2  # The surface is not concave here: leave with longer steps.
        beta[:], value, score = trial, trial_value, trial_score
    raise UnsuitableError("Firth's regression did not converge. Exclude columns with rare categories.")


def _evaluate(columns: np.ndarray, y: np.ndarray, beta: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """The deviance minus ln det(information), the modified score, and the weights times 1 + leverage."""
    eta = beta @ columns
    residuals, weights = np.empty((2, len(y)))
    derivatives(eta, y, residuals, weights)
    weighted = columns * np.sqrt(weights)
    try:
        factor = np.linalg.cholesky(weighted @ weighted.T)
    except np.linalg.LinAlgError:
        return np.inf, np.zeros(len(beta)), weights
    leverage = ((np.linalg.inv(factor) @ weighted) ** 2).sum(axis=0)
    score = columns @ (residuals + leverage * (0.5 - y + residuals))
    return deviance(eta, y) - 2 * np.log(np.diag(factor)).sum(), score, weights * (1 + leverage)
