"""A regression model's table of odds ratios: each candidate alone, and those of the final model together."""

import math
from dataclasses import dataclass

import numpy as np

from cavum.stats.formula import Category, Term
from cavum.stats.odds_ratios import Effect, effects
from cavum.stats.vif import variance_inflation
from cavum.study.cases import Cases
from cavum.study.regression import RegressionFit, design


@dataclass(frozen=True)
class EffectRow:
    term: str
    contrast: str
    """'yes vs no' for a level; 'per 1' or another power of ten for a number."""
    alone: Effect
    screen_p: float
    together: Effect | None
    vif: float
    """Generalised, for a category of more than two levels. NaN outside the model."""


def effect_rows(fit: RegressionFit, cases: Cases) -> list[EffectRow]:
    blocks, contrasts = {}, {}
    for term in fit.candidates:
        blocks[term.name], contrasts[term.name] = _in_readable_units(term, cases)
    chosen = [term.name for term in fit.formula.terms]
    joint = iter(effects(np.hstack([blocks[name] for name in chosen]), cases.y, intercept=False) if chosen else [])
    widths = [blocks[name].shape[1] for name in chosen]
    vif = dict(zip(chosen, variance_inflation(fit.covariance, widths), strict=True))
    return [
        EffectRow(
            name,
            contrast,
            alone,
            fit.univariable_p[name],
            next(joint) if name in vif else None,
            vif.get(name, math.nan),
        )
        for name, block in blocks.items()
        for contrast, alone in zip(contrasts[name], effects(block, cases.y, intercept=False), strict=True)
    ]


def _in_readable_units(term: Term, cases: Cases) -> tuple[np.ndarray, list[str]]:
    """Per unit, as in R, unless the unit is so far from the spread that the odds ratio would print as 1.00 or 0.00."""
    block = design(term, cases)
    if isinstance(term, Category):
        return block, [f"{level} vs {term.levels[0]}" for level in term.levels[1:]]
    sd = float(block.std())
    unit = 1.0 if 0.3 <= sd <= 300 else 10.0 ** round(math.log10(sd))
    return block / unit, [f"per {unit:g}"]
