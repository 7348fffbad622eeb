"""Pearson's correlation as a filter of features, and Spearman's for the heat map."""

import numpy as np
from scipy.special import stdtr

from cavum.stats.roc import share_below
from cavum.stats.zscore import standardised_columns

_BLOCK = 128


def uncorrelated_features(x: np.ndarray, limit: float) -> np.ndarray:
    """From left to right, keep a feature if its |r| with each kept one is at most `limit`. Constants are dropped."""
    columns = standardised_columns(x)[0][1:]
    remaining = np.flatnonzero(columns.any(axis=1))
    kept = []
    while len(remaining):  # In blocks: the whole matrix is never held, and dropped features cost nothing further.
        close = np.abs(columns[remaining[:_BLOCK]] @ columns[remaining].T) > (limit + 1e-14) * len(x)
        dropped = np.zeros(len(remaining), bool)
        for position, row in enumerate(close):
            if not dropped[position]:
                kept.append(remaining[position])
                dropped |= row
        remaining = remaining[_BLOCK:][~dropped[_BLOCK:]]
    return np.array(kept, dtype=int)


def spearman(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rank correlations between complete columns, and their p values from the t distribution."""
    ranks = standardised_columns(np.column_stack([share_below(column, column) for column in x.T]))[0][1:]
    rho = (ranks @ ranks.T / len(x)).clip(-1, 1)
    with np.errstate(divide="ignore"):
        return rho, 2 * stdtr(len(x) - 2, -np.abs(rho) * np.sqrt((len(x) - 2) / (1 - rho**2)))
