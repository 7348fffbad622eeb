"""Fisher's exact test for a table of any shape (Freeman and Halton 1951)."""

import math

import numpy as np
from scipy import special, stats

from cavum.stats.inference import Finding

_SIMULATIONS = 100_000
_TIE = 1e-7  # R counts a table whose probability is this close to the observed one's as equally extreme.


def fisher_test(counts: np.ndarray, max_half_tables: int = 10_000_000) -> Finding:
    """The total probability of the tables, with the same margins, that are no likelier than `counts`.

    The columns are divided in two halves. The tables of each are listed, and those whose row sums complete each other
    are paired by a sorted search. Past `max_half_tables`, 100,000 tables are drawn instead, and the name says so.
    """
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    counts = counts if len(counts) <= counts.shape[1] else counts.T
    rows, columns = counts.sum(axis=1), counts.sum(axis=0)
    bound = -special.gammaln(counts + 1).sum() + _TIE
    halves: tuple[list[int], list[int]] = [], []
    sizes = [1, 1]
    for total in sorted(columns.tolist(), reverse=True):
        lighter = int(sizes[1] < sizes[0])
        halves[lighter].append(total)
        sizes[lighter] *= math.comb(total + len(rows) - 1, len(rows) - 1)
    if max(sizes) > max_half_tables or math.prod((rows + 1).tolist()) > 2**62:
        drawn = stats.random_table(rows, columns, seed=0).rvs(_SIMULATIONS)
        extreme = (-special.gammaln(drawn + 1).sum(axis=(1, 2)) <= bound).sum()
        return Finding("Fisher (Monte Carlo)", math.nan, float(extreme + 1) / (_SIMULATIONS + 1))
    left, right = (_half_tables(half, rows) for half in halves)
    constant = special.gammaln(np.append(rows, columns) + 1).sum() - special.gammaln(rows.sum() + 1)
    p = 0.0
    for sums, own in left.items():
        other = right[tuple((rows - sums).tolist())]
        running = np.append(0, np.exp(other - other[-1]).cumsum())
        p += np.exp(own + other[-1] + constant) @ running[other.searchsorted(bound - own, "right")]
    return Finding("Fisher", math.nan, min(float(p), 1.0))


def _half_tables(totals: list[int], rows: np.ndarray) -> dict[tuple[int, ...], np.ndarray]:
    """For each vector of row sums, the sorted -ln(product of the cells' factorials) of every table that has it."""
    sums, weights = np.zeros((1, len(rows)), np.int32), np.zeros(1)
    for total in totals:
        cells = _compositions(total, rows)
        sums = (sums[:, None] + cells).reshape(-1, len(rows))
        weights = (weights[:, None] - special.gammaln(cells + 1).sum(axis=1)).ravel()
        possible = (sums <= rows).all(axis=1)
        sums, weights = sums[possible], weights[possible]
    keys = np.ravel_multi_index(tuple(sums.T), tuple(rows + 1))
    order = keys.argsort()
    groups = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
    return {tuple(sums[group[0]].tolist()): np.sort(weights[group]) for group in groups}


def _compositions(total: int, rows: np.ndarray) -> np.ndarray:
    """Every way to share `total` among the rows."""
    cells = np.zeros((1, 0), np.int32)
    for _ in rows[1:]:
        choices = total - cells.sum(axis=1) + 1
        within = np.arange(choices.sum()) - np.repeat(choices.cumsum() - choices, choices)
        cells = np.column_stack([np.repeat(cells, choices, axis=0), within])
    return np.column_stack([cells, total - cells.sum(axis=1)]).astype(np.int32)
