"""Fisher's exact test for a table of any shape (Freeman and Halton 1951)."""

import math

import numpy as np
from scipy import special, stats

from cavum.stats.inference import Finding

_SIMULATIONS = 100_000
_TIE = 1e-7  # R counts a table whose probability is this close to the observed one's as equally extreme.


def fisher_test(counts: np.ndarray, max_work: float = 3e8) -> Finding:
    """The total probability of the tables, with the same margins, that are no likelier than `counts`.

    The columns are divided in two halves. For each way to share the row sums between them, the tables of each half
    are listed, and paired by a sorted search. Where that would list more than about `max_work` tables, 100,000 whole
    ones are drawn instead, and the name says so.
    """
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    counts = counts if len(counts) <= counts.shape[1] else counts.T
    rows, columns = np.sort(counts.sum(axis=1)), np.sort(counts.sum(axis=0))[::-1]
    log_factorial = special.gammaln(np.arange(rows.sum() + 1) + 1)
    bound = _TIE - log_factorial[counts].sum()

    def ways(total: int) -> int:
        return math.prod(min(total, row) + 1 for row in rows[:-1].tolist())

    # A half's first and largest column follows from its others, so it costs nothing.
    halves, sizes = ([int(columns[0])], columns[1:2].tolist()), [1, 1]
    for total in columns[2:].tolist():
        lighter = int(sizes[1] < sizes[0])
        halves[lighter].append(total)
        sizes[lighter] *= ways(total)
    if ways(sum(halves[1])) * (sum(sizes) + 1000) > max_work:  # A round of the loop costs about 1,000 tables.
        drawn = stats.random_table(rows, columns, seed=0).rvs(_SIMULATIONS).astype(int)
        extreme = (-log_factorial[drawn].sum(axis=(1, 2)) <= bound).sum()
        return Finding("Fisher (Monte Carlo)", math.nan, float(extreme + 1) / (_SIMULATIONS + 1))

    def free_columns(half: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """Row sums, and -ln(product of factorials), of every way to fill the half's columns but the first."""
        sums, weights = np.zeros((1, len(rows)), int), np.zeros(1)
        for cells in (_compositions(total, rows) for total in half[1:]):
            sums = (sums[:, None] + cells).reshape(-1, len(rows))
            weights = (weights[:, None] - log_factorial[cells].sum(axis=1)).ravel()
        return np.ascontiguousarray(sums.T), weights

    def tables(free: tuple[np.ndarray, np.ndarray], row_sums: np.ndarray) -> np.ndarray:
        first_column = row_sums[:, None] - free[0]
        possible = (first_column >= 0).all(axis=0)
        return free[1][possible] - log_factorial[first_column.compress(possible, axis=1)].sum(axis=0)

    left, right = map(free_columns, halves)
    constant = log_factorial[rows].sum() + log_factorial[columns].sum() - log_factorial[-1]
    p = 0.0
    for share in _compositions(sum(halves[1]), rows):
        own, other = tables(left, rows - share), np.sort(tables(right, share))
        running = np.append(0, np.exp(other - other[-1]).cumsum())
        p += np.exp(own + other[-1] + constant) @ running[other.searchsorted(bound - own, "right")]
    return Finding("Fisher", math.nan, min(float(p), 1.0))


def _compositions(total: int, rows: np.ndarray) -> np.ndarray:
    """Every way to share `total` among the rows, within their sums."""
    cells = np.zeros((1, 0), int)
    for row in rows[:-1]:
        choices = np.minimum(total - cells.sum(axis=1), row) + 1
        within = np.arange(choices.sum()) - np.repeat(choices.cumsum() - choices, choices)
        cells = np.column_stack([np.repeat(cells, choices, axis=0), within])
    cells = np.column_stack([cells, total - cells.sum(axis=1)])
    return cells[cells[:, -1] <= rows[-1]]
