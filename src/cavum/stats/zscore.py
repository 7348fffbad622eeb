"""Centring and scaling."""

import numpy as np

from cavum.compiled import kernel
from cavum.errors import UnsuitableError


def standardised_columns(x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A row of ones, then a row per column of `x` with mean 0 and mean square 1; and the means and SDs (divisor n).

    A column that is constant, apart from rounding, becomes zeros and reports an SD of 1.
    """
    columns = np.empty((x.shape[1] + 1, x.shape[0]))
    columns[0], columns[1:] = 1.0, x.T
    mean, sd = np.empty(x.shape[1]), np.empty(x.shape[1])
    _standardise(columns[1:], mean, sd)
    if not np.isfinite(mean).all():
        raise UnsuitableError("The features hold missing or infinite values. Impute them first.")
    return columns, mean, sd


@kernel(fastmath={"reassoc", "contract"})
def _standardise(columns: np.ndarray, mean: np.ndarray, sd: np.ndarray) -> None:
    n = columns.shape[1]
    for j in range(len(columns)):
        column = columns[j]
        total = squares = 0.0
        for i in range(n):
            total += column[i]
        centre = total / n
        for i in range(n):
            column[i] -= centre
            squares += column[i] * column[i]
        spread = np.sqrt(squares / n)
        varies = spread > 1e-12 * abs(centre)
        scale = 1.0 / spread if varies else 0.0
        for i in range(n):
            column[i] *= scale
        mean[j], sd[j] = centre, spread if varies else 1.0
