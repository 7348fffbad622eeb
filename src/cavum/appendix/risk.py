"""Applying a model from `cavum study` to one patient, with features made as the model's own were."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from cavum.appendix.features import REGIONS, Regions
from cavum.errors import SettingsError, UnsuitableError
from cavum.io.tables import Table
from cavum.io.tables_cells import Columns, columns_of, listing
from cavum.radiomics.settings import Settings
from cavum.stats.formula import Category, Formula, Number, Term
from cavum.stats.nomogram import nomogram
from cavum.stats.prediction import apply_model
from cavum.stats.risk_model import RiskModel

_FEATURE = re.compile(r"_(shape|shape2d|firstorder|glcm|glrlm|glszm|gldm|ngtdm|gldzm|ngldm)_", re.IGNORECASE)


@dataclass(frozen=True)
class TermPoints:
    """`most_points` is the end of the term's axis on the nomogram."""

    name: str
    value: float | str
    points: float
    most_points: float


@dataclass(frozen=True)
class Risk:
    """The probability that `outcome` is `event`. Where there is none, `flags` say why."""

    model: str
    outcome: str
    event: str
    prevalence: float
    threshold: float | None
    region: str | None
    flags: tuple[str, ...]
    probability: float | None = None
    terms: tuple[TermPoints, ...] = ()
    total_points: float | None = None


@dataclass(frozen=True)
class RiskPlan:
    """A model that can be applied. `region` and `settings` are None if it has no radiomics."""

    model: RiskModel
    region: str | None
    settings: Settings | None

    @classmethod
    def of(cls, model: RiskModel, source: str, region: str | None) -> RiskPlan:
        """`region` stands in for one that the model knows by a label's number alone."""
        if not any(_FEATURE.search(term.name) for term in model.formula.inputs()):
            return cls(model, None, None)
        stated = model.features
        if lacking := [name for name in ("region", "settings") if not stated[name]]:
            raise UnsuitableError(
                f"{source} uses radiomics features and does not state their {' or '.join(lacking)}, so they cannot be "
                "extracted as its own were. Run `cavum study` on a table that Cavum extracted."
            )
        own = next((key for key, title in REGIONS.items() if title == str(stated["region"]).casefold()), None)
        if not (own or region) or (own and region and own != region):
            raise UnsuitableError(
                f"{source} was trained on the region {stated['region']!r}. "
                + ("Leave --region out." if own else f"If that is one of {', '.join(REGIONS)}, name it with --region.")
            )
        try:
            settings = Settings.from_document(stated["settings"])
        except SettingsError as error:
            raise UnsuitableError(f"{source} has feature settings that cannot be used. {error}") from None
        return cls(model, own or region, settings)

    @property
    def clinical(self) -> dict[str, Number | Category]:
        return {term.name: term for term in self.model.formula.inputs() if not _FEATURE.search(term.name)}

    def check_values(self, values: Mapping[str, str], measured: Collection[str]) -> None:
        """Refuse a missing or unreadable value before the scan is read."""
        if lacking := [name for name in self.clinical if name not in values and name not in measured]:
            raise SettingsError(
                f"The risk model needs {listing(lacking, 30)}. Give each as --value NAME=VALUE or, if it is a sign, "
                "as --sign NAME=yes. An empty value is imputed."
            )
        for name, cells in _row(values).items():
            term = self.clinical.get(name)
            if isinstance(term, Number):
                cells.numbers()
            elif term and cells.codes(term.levels)[1]:
                raise SettingsError(f"{name} is given as {values[name]!r}. Write one of {listing(term.levels, 20)}.")


def assess_risk(plan: RiskPlan, values: Mapping[str, object], regions: Regions) -> Risk:
    model = plan.model
    risk = Risk(model.name, model.outcome, model.event, model.prevalence, model.threshold, plan.region, ())
    if plan.region and plan.settings:
        if plan.region not in regions.images:
            return replace(risk, flags=(f"The model needs the {REGIONS[plan.region]}, and none was found.",))
        measurement = regions.features(plan.region, plan.settings).measurement
        if measurement.error:
            return replace(risk, flags=(f"The model's features could not be extracted. {measurement.error}",))
        values = {**values, **measurement.features}
        if lacking := [term.name for term in model.formula.inputs() if term.name not in values]:
            raise UnsuitableError(f"The risk model's own settings do not give {listing(lacking)}. Train it again.")
    columns = _row({"": None, **values})
    risks = apply_model(model, columns)
    if np.isnan(probability := float(risks.probability[0])):
        return replace(risk, flags=risks.flags[0])
    terms = _points(model.corrected_formula, columns)
    total = sum(term.points for term in terms)
    return replace(risk, flags=risks.flags[0], probability=probability, terms=terms, total_points=total)


def _row(values: Mapping[str, object]) -> Columns:
    cells = tuple("" if value is None else str(value) for value in values.values())
    return columns_of(Table("The patient's values", tuple(values), (cells,), (1,)))


def _points(formula: Formula, columns: Columns) -> tuple[TermPoints, ...]:
    if not formula.terms:
        return ()
    values = {
        term.name: columns[term.name].numbers()
        if isinstance(term, Number)
        else columns[term.name].codes(term.levels)[0]
        for term in formula.inputs()
    }
    # The cases set only the scales of the total, which are not shown. The ends of each range stand in for them.
    ends = {
        term.name: np.array([term.low, term.high] if isinstance(term, Number) else [0.0, len(term.levels) - 1])
        for term in formula.inputs()
    }
    scales = nomogram(formula, {name: np.append(ends[name], value) for name, value in values.items()})

    def shown(term: Term) -> float | str:
        value = term.value(values)[0]
        return term.levels[value] if isinstance(term, Category) else float(value)

    return tuple(
        TermPoints(
            term.name,
            shown(term),
            float(scales.points_per_log_odds * (term.log_odds(values)[0] - axis.lowest_log_odds)),
            max(axis.points),
        )
        for term, axis in zip(formula.terms, scales.axes, strict=True)
    )
