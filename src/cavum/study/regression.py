"""A clinical, CT or combined model: a univariable screen, stepwise AIC, then a finite fit of what remains."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cavum.stats.formula import Category, Formula, Number, Score, Term
from cavum.stats.odds_ratios import fit_finite
from cavum.stats.stepwise import Candidates, Step
from cavum.study.cases import Cases
from cavum.study.predictors import typical
from cavum.study.protocol import Protocol

EVENTS_PER_PARAMETER_FLOOR = 5
"""Bounds the search when the full model is too large to fit."""


@dataclass(frozen=True)
class RegressionFit:
    formula: Formula
    firth: bool
    covariance: np.ndarray
    candidates: tuple[Term, ...]
    univariable_p: dict[str, float]
    screened_parameters: int
    redundant: tuple[str, ...]
    """Passed the screen, but only repeat other columns."""
    too_large: bool
    """The full model had as many parameters as events, so the search started empty."""
    steps: tuple[Step, ...]


def fit_regression(cases: Cases, names: Sequence[str], protocol: Protocol, score: Score | None = None) -> RegressionFit:
    unweighted = [*([score] if score else []), *(_unweighted(cases, name) for name in names)]
    blocks = {term.name: block for term in unweighted if (block := design(term, cases)).shape[1]}
    terms = {term.name: term for term in unweighted if term.name in blocks}
    candidates = Candidates(blocks, cases.y)
    p = candidates.univariable_p()
    screened = [name for name in terms if p[name] < protocol.screen_p or protocol.screen_p == 1]
    too_large = candidates.parameters(screened) >= cases.rarer_count
    from_empty = too_large or protocol.stepwise_from == "empty"
    start = [] if from_empty else candidates.independent(screened)
    largest = max(cases.rarer_count // EVENTS_PER_PARAMETER_FLOOR, 1) if too_large else None
    steps = candidates.stepwise(start, screened, largest)
    chosen = [name for name in terms if name in steps[-1].terms]
    fit, firth = fit_finite(np.column_stack([np.empty((len(cases.y), 0)), *(blocks[n] for n in chosen)]), cases.y)
    ends = np.cumsum([1, *(blocks[name].shape[1] for name in chosen)])
    weighted = (
        _weighted(terms[name], fit.coefficients[first:last], cases)
        for name, first, last in zip(chosen, ends, ends[1:], strict=False)
    )
    return RegressionFit(
        formula=Formula(float(fit.coefficients[0]), tuple(weighted)),
        firth=firth,
        covariance=fit.covariance,
        candidates=tuple(terms.values()),
        univariable_p=p,
        screened_parameters=candidates.parameters(screened),
        redundant=() if from_empty else tuple(name for name in screened if name not in start),
        too_large=too_large,
        steps=tuple(steps),
    )


def design(term: Term, cases: Cases) -> np.ndarray:
    """The term's columns in a regression: none if it is constant, one per level but the first for a category."""
    values = term.value(cases)
    if isinstance(term, Category):
        return (values[:, None] == np.unique(values)[1:]).astype(float)
    return values[:, None][:, : int(np.ptp(values) > 1e-9 * np.abs(values).max())]


def _unweighted(cases: Cases, name: str) -> Term:
    levels = cases.predictors[name].levels
    fill = typical(cases[name], bool(levels))
    if levels:
        return Category(name, levels, (0.0,) * len(levels), int(fill))
    return Number(name, 0.0, fill, float(np.fmin.reduce(cases[name])), float(np.fmax.reduce(cases[name])))


def _weighted(term: Term, coefficients: np.ndarray, cases: Cases) -> Term:
    if not isinstance(term, Category):
        return replace(term, weight=float(coefficients[0]))
    # Inside a fold a rare level may be absent. It then counts as missing.
    seen: dict[int, float] = dict(
        zip(np.unique(term.value(cases)).tolist(), [0.0, *coefficients.tolist()], strict=True)
    )
    return replace(term, weights=tuple(seen.get(level, seen[term.fill]) for level in range(len(term.levels))))
