"""A fitted logistic formula, which knows how to fill a gap in each input and what range it was trained on."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

Values = Mapping[str, np.ndarray]
"""Columns by name. A category is its index among the levels; NaN is missing."""


def probability(log_odds: np.ndarray | float) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -np.asarray(log_odds)))


@dataclass(frozen=True)
class Number:
    name: str
    weight: float
    """Log odds per unit."""
    fill: float
    low: float
    high: float

    def value(self, values: Values) -> np.ndarray:
        return np.where(np.isnan(values[self.name]), self.fill, values[self.name])

    def log_odds(self, values: Values) -> np.ndarray:
        return self.weight * self.value(values)


@dataclass(frozen=True)
class Category:
    name: str
    levels: tuple[str, ...]
    weights: tuple[float, ...]
    """Log odds of each level."""
    fill: int

    def value(self, values: Values) -> np.ndarray:
        return np.where(np.isnan(values[self.name]), self.fill, values[self.name]).astype(int)

    def log_odds(self, values: Values) -> np.ndarray:
        return np.array(self.weights)[self.value(values)]


@dataclass(frozen=True)
class Score:
    """Another formula's output as a predictor: the rad-score."""

    name: str
    weight: float
    formula: "Formula"
    as_probability: bool
    low: float
    high: float

    def value(self, values: Values) -> np.ndarray:
        log_odds = self.formula.log_odds(values)
        return probability(log_odds) if self.as_probability else log_odds

    def log_odds(self, values: Values) -> np.ndarray:
        return self.weight * self.value(values)


Term = Number | Category | Score


@dataclass(frozen=True)
class Formula:
    intercept: float
    terms: tuple[Term, ...]

    def log_odds(self, values: Values) -> np.ndarray:
        """`values` must hold at least one column, which gives the number of cases."""
        start = np.full(len(next(iter(values.values()))), self.intercept)
        return sum((term.log_odds(values) for term in self.terms), start)

    def inputs(self) -> Iterator[Number | Category]:
        """The table's columns that are read, those behind a score included."""
        for term in self.terms:
            yield from term.formula.inputs() if isinstance(term, Score) else [term]

    @property
    def parameters(self) -> int:
        return sum(len(term.levels) - 1 if isinstance(term, Category) else 1 for term in self.terms)
