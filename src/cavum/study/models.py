"""Fitting all of a study's models on some cases. Everything that looks at the outcome to choose happens in here."""

from dataclasses import dataclass

import numpy as np

from cavum.stats.formula import Formula, Score
from cavum.stats.roc import auc
from cavum.study.cases import Cases
from cavum.study.protocol import Protocol
from cavum.study.rad_score import RadiomicsFit, fit_radiomics
from cavum.study.regression import RegressionFit, fit_regression

Fit = RadiomicsFit | RegressionFit
SCORE_NAMES = {"radiomics": "Rad-score", "ct": "CT score"}


@dataclass(frozen=True)
class Models:
    fits: dict[str, Fit]
    """By name: `clinical` or `ct`, `radiomics` and `combined`, as far as the columns allow."""
    contest: dict[str, float]
    """The cross-validated AUCs of the CT and radiomics models, if they competed."""


def fit_models(cases: Cases, protocol: Protocol, seed: int) -> Models:
    fits = _single_models(cases, protocol, seed)
    rivals = protocol.ct_signs == "rival"
    partners = cases.names("clinical") if rivals else cases.names("clinical", "ct")
    entrants = [name for name in ("radiomics", "ct") if name in fits and (rivals or name == "radiomics")]
    contest = _contest(cases, protocol, seed) if partners and len(entrants) == 2 else {}
    if partners and entrants:
        winner = max(entrants, key=lambda name: contest.get(name, 0))
        score = as_score(winner, fits[winner].formula, cases, protocol.rad_score == "probability")
        fits["combined"] = fit_regression(cases, partners, protocol, score)
    return Models(fits, contest)


def as_score(model: str, formula: Formula, cases: Cases, as_probability: bool) -> Score:
    """A model's output as a term of weight 1, with its range on `cases`."""
    name = SCORE_NAMES[model]
    while name in cases:  # The table may hold a score of its own.
        name += " (fitted)"
    values = Score(name, 1.0, formula, as_probability, 0, 0).value(cases)
    return Score(name, 1.0, formula, as_probability, float(values.min()), float(values.max()))


def _single_models(cases: Cases, protocol: Protocol, seed: int) -> dict[str, Fit]:
    signs, clinical = cases.names("ct"), cases.names("clinical")
    fits: dict[str, Fit] = {}
    if signs and (protocol.ct_signs == "rival" or not clinical):
        fits["ct"] = fit_regression(cases, signs, protocol)
    elif clinical:
        fits["clinical"] = fit_regression(cases, cases.names("clinical", "ct"), protocol)
    if cases.names("radiomics"):
        fits["radiomics"] = fit_radiomics(cases, protocol, seed)
    return fits


def _contest(cases: Cases, protocol: Protocol, seed: int) -> dict[str, float]:
    folds = cases.fold_numbers(protocol.cv_folds, seed)
    areas: dict[str, list[float]] = {"ct": [], "radiomics": []}
    for fold in np.unique(folds):
        held_out = cases.take(folds == fold)
        if np.ptp(held_out.y):
            for name, fit in _single_models(cases.take(folds != fold), protocol, seed).items():
                areas[name].append(auc(held_out.y, fit.formula.log_odds(held_out)))
    return {name: float(np.mean(found)) for name, found in areas.items() if found}
