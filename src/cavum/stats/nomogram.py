"""A formula as a nomogram, with the scales of R's `rms::nomogram`: the widest effect spans 100 points.

risk = logistic(log_odds_at_zero + total points / points_per_log_odds)
"""

import math
from dataclasses import dataclass

import numpy as np

from cavum.stats.formula import Category, Formula, Term, Values, probability

_RISKS = np.array([0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99])


@dataclass(frozen=True)
class Axis:
    name: str
    ticks: tuple[float, ...] | tuple[str, ...]
    points: tuple[float, ...]
    lowest_log_odds: float
    """The term's share of the log odds where it scores 0 points."""


@dataclass(frozen=True)
class Nomogram:
    axes: tuple[Axis, ...]
    points_per_log_odds: float
    log_odds_at_zero: float
    total_ticks: tuple[float, ...]
    risks: tuple[float, ...]
    points_at_risks: tuple[float, ...]


def nomogram(formula: Formula, training: Values, round_ranges: bool = True) -> Nomogram:
    """Each number's axis covers its training range, widened to round ticks unless declined. Needs one term or more.

    The scales of total points and risk cover the `training` cases.
    """
    scales = [_scale(term, round_ranges) for term in formula.terms]
    rate = 100 / max(float(np.ptp(shares)) for _, shares in scales)
    axes = tuple(
        Axis(term.name, ticks, tuple((rate * (shares - shares.min())).tolist()), float(shares.min()))
        for term, (ticks, shares) in zip(formula.terms, scales, strict=True)
    )
    at_zero = formula.intercept + sum(axis.lowest_log_odds for axis in axes)
    log_odds = formula.log_odds(training)
    first, *_, last = round_ticks(log_odds.min(), log_odds.max())
    totals = round_ticks(0, max(100, rate * (last - at_zero)) if len(axes) > 1 else 100)
    first, last = max(first, at_zero), min(last, at_zero + totals[-1] / rate)

    def fitting(risks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        points = rate * (np.log(risks / (1 - risks)) - at_zero)
        inside = (points >= rate * (first - at_zero)) & (points <= rate * (last - at_zero))
        return risks[inside], points[inside]

    risks, points = fitting(_RISKS)
    if len(risks) < 3:  # A weak model, or a rare event, spans few of the usual risks.
        low, high = probability(np.array([first, last]))
        finer = np.array(round_ticks(low, high))
        risks, points = fitting(finer[(finer > 0) & (finer < 1)])
    return Nomogram(axes, rate, at_zero, totals, tuple(risks.tolist()), tuple(points.tolist()))


def round_ticks(low: float, high: float, intervals: int = 10) -> tuple[float, ...]:
    """R's `pretty`: multiples of 1, 2 or 5 times a power of ten that cover the range."""
    cell = (high - low) / intervals
    unit = base = 10.0 ** math.floor(math.log10(cell))
    for multiple, bias in ((2, 1.5), (5, 2.75), (10, 1.5)):
        if multiple * base - cell < bias * (cell - unit):
            unit = multiple * base
    steps = range(math.floor(low / unit + 1e-7), math.ceil(high / unit - 1e-7) + 1)
    return tuple(float(f"{step * unit:.15g}") for step in steps)


def _scale(term: Term, round_ranges: bool) -> tuple[tuple[float, ...] | tuple[str, ...], np.ndarray]:
    if isinstance(term, Category):
        return term.levels, np.array(term.weights)
    ticks = round_ticks(term.low, term.high) if round_ranges else (term.low, term.high)
    return ticks, term.weight * np.array(ticks)
