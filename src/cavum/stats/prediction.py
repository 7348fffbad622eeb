"""Applying a risk model to a table, refusing what it cannot know and flagging what it has not seen."""

from dataclasses import dataclass

import numpy as np

from cavum.errors import InputError, UnsuitableError
from cavum.io.tables_cells import Cells, Columns, listing
from cavum.stats.formula import Category, Formula, Number, Score, Values
from cavum.stats.provenance import provenance
from cavum.stats.risk_model import RiskModel


@dataclass(frozen=True)
class Risks:
    """An entry per row."""

    probability: np.ndarray
    """NaN for a row that gives the model, or its rad-score, nothing to go by."""
    calls: tuple[str, ...]
    """The outcome that the model's threshold calls; empty without a threshold or a probability."""
    flags: tuple[tuple[str, ...], ...]
    scores: dict[str, np.ndarray]
    """The rad-score, if the model has one: the value to look up on the nomogram."""


def apply_model(model: RiskModel, columns: Columns, unseen_as_missing: bool = False) -> Risks:
    any_cells = next(iter(columns.values()))
    source, count = any_cells.table.source, len(any_cells.texts)
    inputs = list(model.formula.inputs())
    if lacking := [term.name for term in inputs if term.name not in columns]:
        raise InputError(f"{source} lacks columns that the model needs: {listing(lacking, 60)}. Add them.")
    for name, stated in provenance(columns).items():
        trained = model.features[name]
        if trained is not None and name != "region" and (others := [value for value in stated if value != trained]):
            raise UnsuitableError(
                f"{source}: the features were made with the {name} {others[0]}, and the model's with {trained}. "
                "Extract them again as the model's were."
            )
    values = {term.name: _read(term, columns[term.name], unseen_as_missing) for term in inputs} or {"": np.zeros(count)}
    flags: list[list[str]] = [[] for _ in range(count)]
    if (region := model.features["region"]) and "diagnostics_region" in columns:
        for found, text in zip(flags, columns["diagnostics_region"].texts, strict=True):
            if text and text != region:  # Only a name: it may be the same organ.
                found.append(f"the region is '{text}', and the model's was '{region}'")
    for term in inputs:
        column = values[term.name]
        for row in np.flatnonzero(np.isnan(column)):
            text = columns[term.name].texts[row]
            flags[row].append(f"{term.name} is {f'{text!r}' if text else 'missing'} and was imputed")
        if isinstance(term, Number):
            for row in np.flatnonzero((column < term.low) | (column > term.high)):
                flags[row].append(
                    f"{term.name} = {column[row]:g} is outside the training range {term.low:g} to {term.high:g}"
                )
    risk = model.risk(values)
    scores = [term for term in model.formula.terms if isinstance(term, Score)]
    for name, formula in [*((score.name, score.formula) for score in scores), ("model", model.formula)]:
        for row in _blank_rows(formula, values):
            risk[row], flags[row] = np.nan, [f"no probability: every input of the {name} is missing"]
    calls = [
        "" if model.threshold is None or np.isnan(p) else model.event if p >= model.threshold else model.non_event
        for p in risk
    ]
    known = {score.name: np.where(np.isnan(risk), np.nan, score.value(values)) for score in scores}
    return Risks(risk, tuple(calls), tuple(map(tuple, flags)), known)


def _read(term: Number | Category, cells: Cells, unseen_as_missing: bool) -> np.ndarray:
    if isinstance(term, Number):
        return cells.numbers()
    codes, unseen = cells.codes(term.levels)
    if unseen and not unseen_as_missing:
        place = cells.place(int(np.argmax(cells.texts == unseen[0])))
        raise InputError(
            f"{place}: the model has not seen {listing(map(repr, unseen))}. "
            f"Write one of {listing(map(repr, term.levels), 20)}, leave the cell empty, or add --unseen-as-missing."
        )
    return codes


def _blank_rows(formula: Formula, values: Values) -> np.ndarray:
    gaps = [np.isnan(values[term.name]) for term in formula.inputs()]
    return np.flatnonzero(np.all(gaps, axis=0) if gaps else [])
