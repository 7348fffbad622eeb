"""Minimum redundancy, maximum relevance, with the criterion of R's mRMRe (De Jay et al. 2013)."""

from typing import Literal

import numpy as np

from cavum.stats.zscore import standardised_columns

Relevance = Literal["pearson", "concordance"]


def mrmr(x: np.ndarray, y: np.ndarray, count: int, relevance: Relevance = "pearson") -> tuple[np.ndarray, np.ndarray]:
    """Indexes of up to `count` features in the order chosen, and the score with which each won.

    With I(r) = -ln(1 - r^2) / 2 and R the I of a feature with the outcome, step 1 takes the largest R, and step k
    the largest R - (R + sum of I with the chosen features) / k. `concordance` is mRMRe with an ordered outcome.
    """
    columns = standardised_columns(x)[0][1:]
    if relevance == "pearson":
        relevant = _information(columns @ (y - y.mean()) / (len(y) * y.std()))
    else:
        pairs = [np.sort(column[y == 0]).searchsorted(column[y == 1]).sum() for column in x.T]
        relevant = _information(2 * np.array(pairs) / ((y == 0).sum() * (y == 1).sum()) - 1)
    redundant = relevant.copy()
    free = np.count_nonzero(columns, axis=1) > 0
    chosen, scores = [], []
    for step in range(1, min(count, free.sum()) + 1):
        score = np.where(free, relevant - (redundant / step if step > 1 else 0), -np.inf)
        best = int(np.argmax(score >= score.max() - 1e-14))  # Of two equal features, the first.
        chosen.append(best)
        scores.append(score[best])
        free[best] = False
        redundant += _information(columns @ columns[best] / len(y))
    return np.array(chosen, dtype=int), np.array(scores)


def _information(r: np.ndarray) -> np.ndarray:
    return -0.5 * np.log(np.maximum(1 - r**2, 1e-16))
