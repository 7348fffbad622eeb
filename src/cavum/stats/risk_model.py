"""A finished risk model, and its file `model.json`."""

import json
import math
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cavum import __version__
from cavum.errors import InputError
from cavum.stats.formula import Category, Formula, Number, Score, Term, Values, probability

FORMAT_VERSION = 1
PROVENANCE = ("convention", "settings", "region")
"""How the features were made. Each is the column `diagnostics_<name>` of a feature table."""


@dataclass(frozen=True)
class RiskModel:
    name: str
    outcome: str
    event: str
    non_event: str
    formula: Formula
    """Gives log odds at the training prevalence."""
    training_prevalence: float
    prevalence: float
    """Of the population that the risks are for."""
    threshold: float | None
    """Youden's, on the scale of `risk`."""
    id_column: str | None
    features: Mapping[str, Any]
    """Each of `PROVENANCE`, or None where the table did not say."""
    software: str = __version__

    @property
    def corrected_formula(self) -> Formula:
        shift = prevalence_shift(self.training_prevalence, self.prevalence)
        return Formula(self.formula.intercept + shift, self.formula.terms)

    def risk(self, values: Values) -> np.ndarray:
        return probability(self.corrected_formula.log_odds(values))

    def to_json(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return {"format": "cavum-risk-model", "format_version": FORMAT_VERSION, **fields} | {
            "formula": formula_to_json(self.formula)
        }


def prevalence_shift(training: float, target: float) -> float:
    """What to add to the log odds of a model trained at another prevalence (King and Zeng 2001)."""
    return math.log(target / (1 - target)) - math.log(training / (1 - training))


def formula_to_json(formula: Formula) -> dict[str, Any]:
    terms = [
        {"type": type(term).__name__.lower(), **asdict(term)}
        | ({"formula": formula_to_json(term.formula)} if isinstance(term, Score) else {})
        for term in formula.terms
    ]
    return {"intercept": formula.intercept, "terms": terms}


def read_risk_model(path: str | os.PathLike[str]) -> RiskModel:
    remedy = "Give the model.json that `cavum study` wrote."
    try:
        stored = json.loads(Path(path).read_text(encoding="utf-8-sig"))
        if stored["format"] != "cavum-risk-model":
            raise ValueError("it is another kind of file")
        if stored["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path} has format {stored['format_version']}, which is newer than this Cavum. Update.")
        shares = [_finite(stored[name]) for name in ("training_prevalence", "prevalence")]
        if not all(0 < share < 1 for share in shares):
            raise ValueError("a prevalence is not between 0 and 1")
        return RiskModel(
            name=str(stored["name"]),
            outcome=str(stored["outcome"]),
            event=str(stored["event"]),
            non_event=str(stored["non_event"]),
            formula=_formula(stored["formula"]),
            training_prevalence=shares[0],
            prevalence=shares[1],
            threshold=None if stored["threshold"] is None else _finite(stored["threshold"]),
            id_column=stored["id_column"] and str(stored["id_column"]),
            features={name: stored["features"][name] for name in PROVENANCE},
            software=str(stored["software"]),
        )
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}. {remedy}") from error
    except KeyError as error:
        raise InputError(f"{path} is not a risk model: it lacks {error}. {remedy}") from error
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise InputError(f"{path} is not a risk model: {error}. {remedy}") from error


def _formula(stored: Mapping[str, Any]) -> Formula:
    return Formula(_finite(stored["intercept"]), tuple(map(_term, stored["terms"])))


def _term(stored: Mapping[str, Any]) -> Term:
    name = str(stored["name"])
    if stored["type"] == "category":
        levels, weights = tuple(map(str, stored["levels"])), tuple(map(_finite, stored["weights"]))
        if len(levels) != len(weights) or stored["fill"] not in range(len(levels)):
            raise ValueError(f"the levels and weights of '{name}' do not fit together")
        return Category(name, levels, weights, int(stored["fill"]))
    weight, low, high = (_finite(stored[key]) for key in ("weight", "low", "high"))
    if stored["type"] == "number":
        return Number(name, weight, _finite(stored["fill"]), low, high)
    if stored["type"] == "score" and isinstance(stored["as_probability"], bool):
        return Score(name, weight, _formula(stored["formula"]), stored["as_probability"], low, high)
    raise ValueError(f"'{name}' is of an unknown type")


def _finite(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError(f"{value} stands where a number should")
    return float(value)
