"""The logistic LASSO path and its cross-validation, by the rules of glmnet (Friedman, Hastie and Tibshirani 2010).

The objective is the mean negative log-likelihood plus lambda times the sum of |coefficient| x SD.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from cavum.errors import UnsuitableError
from cavum.stats.lasso_solver import solve_path
from cavum.stats.roc import auc
from cavum.stats.zscore import standardised_columns

Measure = Literal["deviance", "auc"]
_CLIP_LOG_ODDS = np.log((1 - 1e-5) / 1e-5)  # glmnet keeps held-out probabilities 1e-5 from 0 and 1.


@dataclass(frozen=True)
class LassoPath:
    lambdas: np.ndarray
    intercepts: np.ndarray
    coefficients: np.ndarray
    """A row per lambda, on the scale of the input."""
    deviance_explained: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        return np.count_nonzero(self.coefficients, axis=1)

    def log_odds(self, x: np.ndarray, lambdas: np.ndarray) -> np.ndarray:
        """A column per lambda. Between the path's own lambdas it is interpolated; past its ends, held."""
        used = np.flatnonzero(self.coefficients.any(axis=0))
        own = x[:, used] @ self.coefficients[:, used].T + self.intercepts
        position = np.interp(-np.asarray(lambdas), -self.lambdas, np.arange(len(self.lambdas)))
        left, right = np.floor(position).astype(int), np.ceil(position).astype(int)
        return own[:, left] + (position - left) * (own[:, right] - own[:, left])


@dataclass(frozen=True)
class LassoCurve:
    """The cross-validated measure along a path, with the indexes of lambda.min and lambda.1se."""

    path: LassoPath
    measure: Measure
    mean: np.ndarray
    standard_error: np.ndarray
    index_min: int
    index_1se: int


def lasso_path(
    x: np.ndarray, y: np.ndarray, lambdas: np.ndarray | None = None, max_features: int | None = None
) -> LassoPath:
    """Without `lambdas`: up to 100 from the one that selects nothing, ending early once the fit stops improving.

    The path also ends before it would hold more than `max_features`.
    """
    n, p = x.shape
    y = np.ascontiguousarray(y, dtype=float)
    if not 0 < y.sum() < n:
        raise UnsuitableError("A LASSO was left with one outcome only. Use fewer folds, or more cases.")
    columns, mean, sd = standardised_columns(x)
    if lambdas is None:
        largest = max(np.abs(columns[1:] @ (y - y.mean())).max(initial=0) / n, 1e-12)
        sequence = largest * np.geomspace(1, 0.01 if n < p else 1e-4, 100)
    else:
        sequence = np.ascontiguousarray(lambdas, dtype=float)
    betas, explained, converged = solve_path(columns, y, sequence, lambdas is None, max_features or p)
    if not converged:
        raise UnsuitableError("The LASSO did not converge. Lower `correlation_limit` or set `lasso_max_features`.")
    coefficients = betas[:, 1:] / sd
    return LassoPath(sequence[: len(betas)], betas[:, 0] - coefficients @ mean, coefficients, explained)


def cross_validate_lasso(
    x: np.ndarray,
    y: np.ndarray,
    folds: np.ndarray,
    measure: Measure = "deviance",
    lambdas: np.ndarray | None = None,
    max_features: int | None = None,
) -> LassoCurve:
    """As `cv.glmnet`: each fold is standardised afresh and fits its own sequence, unless `lambdas` is given."""
    x = np.asfortranarray(x)
    path = lasso_path(x, y, lambdas, max_features)
    held_out = [folds == fold for fold in np.unique(folds)]
    rows_per_fold = len(y) / len(held_out)
    if rows_per_fold < 10 or any(np.ptp(y[rows]) == 0 for rows in held_out):
        measure = "deviance"  # An AUC of a few cases is noise, and one of a single class does not exist.
    values, weights = [], []
    for rows in held_out:
        fitted = lasso_path(x.T.compress(~rows, axis=1).T, y[~rows], lambdas, max_features)
        eta = fitted.log_odds(x[rows], path.lambdas)
        if measure == "auc":
            cells = np.array([[auc(y[rows], column) for column in eta.T]])
        else:
            against = np.where(y[rows, None], -eta, eta).clip(-_CLIP_LOG_ODDS, _CLIP_LOG_ODDS)
            cells = 2 * np.log1p(np.exp(against))
            cells = cells.mean(axis=0, keepdims=True) if rows_per_fold >= 3 else cells
        values.append(cells)
        weights += [rows.sum() / len(cells)] * len(cells)
    table = np.concatenate(values)
    mean = np.average(table, axis=0, weights=weights)
    error = np.sqrt(np.average((table - mean) ** 2, axis=0, weights=weights) / (len(table) - 1))
    loss = -mean if measure == "auc" else mean
    best = int(np.argmax(loss <= loss.min() + 1e-14))
    return LassoCurve(path, measure, mean, error, best, int(np.argmax(loss <= loss[best] + error[best])))
