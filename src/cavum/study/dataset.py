"""From joined tables to cohorts of numbers. Every decision about a column is taken on the training rows."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cavum.errors import UnsuitableError
from cavum.io.tables_cells import Cells, Columns, listing, take_rows
from cavum.io.tables_join import Joined
from cavum.stats.provenance import provenance
from cavum.study.cases import Cases
from cavum.study.predictors import Predictor, judge_column, judge_values
from cavum.study.protocol import Protocol
from cavum.study.roles import Parts, Roles, assign_parts
from cavum.study.rows import TEST, TRAIN, Rows, choose_rows


@dataclass(frozen=True)
class Dataset:
    rows: Rows
    cases: Cases
    """All rows that take part; `cohort` picks from them."""
    columns: list[Predictor]
    """Every candidate, the held-out ones included."""
    bookkeeping: dict[str, str]
    id_column: str | None
    provenance: dict[str, Any]
    warnings: list[str]
    notes: list[str]

    @property
    def cohort_names(self) -> list[str]:
        return sorted(set(self.rows.cohorts), key=lambda name: (name != TRAIN, name != TEST, name))

    def cohort(self, name: str) -> Cases:
        return self.cases.take(self.rows.cohorts == name)


def build_dataset(joined: Joined, roles: Roles, protocol: Protocol) -> Dataset:
    parts = assign_parts(joined, roles)
    columns, notes = joined.columns, []
    radiomics = [name for name, group in parts.candidates.items() if group == "radiomics"]
    chosen = [name for name in radiomics if re.search(protocol.feature_pattern, name, re.IGNORECASE)]
    if radiomics and not chosen:
        notes.append("No radiomics feature has a name that the protocol asks for, so all of them were used.")
    elif len(chosen) < len(radiomics):
        notes.append(f"The protocol uses {len(chosen)} of the table's {len(radiomics)} radiomics features.")
    chosen = chosen or radiomics
    features = np.array([columns[name].numbers() for name in chosen]).reshape(-1, len(columns[roles.outcome].texts))
    rows = choose_rows(joined, features.T, parts, roles, protocol)
    if rows.patient_column != parts.patient:
        parts = assign_parts(joined, replace(roles, patient=rows.patient_column))
    train = rows.cohorts == TRAIN
    training, y = rows.positions[train], rows.y[train]

    judged = {name: judge_values(name, (), features[j, training], y, parts) for j, name in enumerate(chosen)}
    features = features[[not judged[name].held_out for name in chosen]]
    for name, group in parts.candidates.items():
        if group != "radiomics":
            judged[name] = judge_column(columns[name].take(training), y, parts)
        elif name not in judged:
            judged[name] = Predictor(name, group, held_out="the protocol does not use it")
    used = {name: predictor for name, predictor in judged.items() if not predictor.held_out}
    if not used:
        reasons = listing((f"{name} ({predictor.held_out})" for name, predictor in judged.items()), 5) or "none"
        source = columns[roles.outcome].table.source
        raise UnsuitableError(f"{source} has no usable predictor. Held out: {reasons}. Add columns, or use --include.")
    warnings = list(rows.warnings)
    tabular = [
        _values(columns[name].take(rows.positions), predictor, warnings)
        for name, predictor in used.items()
        if predictor.group != "radiomics"
    ]
    repeats = np.full((len(rows.y), len(rows.rereads), len(features)), np.nan)
    for reading, partners in enumerate(rows.rereads.values()):
        repeats[partners >= 0, reading] = features[:, partners[partners >= 0]].T
    index = {name: position for position, name in enumerate(used)}
    matrix = np.vstack([features[:, rows.positions], *tabular])
    cases = Cases(used, index, matrix, rows.y, rows.patients, rows.folds, repeats)
    made = _provenance(columns, rows, parts, warnings)
    listed = [judged[name] for name in parts.candidates]
    return Dataset(rows, cases, listed, parts.bookkeeping, joined.id_column, made, warnings, notes)


def _values(cells: Cells, predictor: Predictor, warnings: list[str]) -> np.ndarray:
    if not predictor.levels:
        return cells.numbers()
    codes, unseen = cells.codes(predictor.levels)
    if unseen:
        warnings.append(
            f"Outside the training rows, '{cells.name}' has categories that training never saw: "
            f"{listing(map(repr, unseen))}. They were treated as missing, as `cavum predict` does with "
            "--unseen-as-missing."
        )
    return codes


def _provenance(columns: Columns, rows: Rows, parts: Parts, warnings: list[str]) -> dict[str, Any]:
    stating = {name: columns[name] for name, part in parts.bookkeeping.items() if part == "provenance"}
    trained = provenance(take_rows(stating, rows.positions[rows.cohorts == TRAIN]))
    for name, values in provenance(take_rows(stating, rows.positions)).items():
        if len(trained[name]) > 1 and name != "region":  # One organ may be label 1 in some masks and 255 in others.
            raise UnsuitableError(
                f"{stating[f'diagnostics_{name}'].table.source}: the training rows differ in 'diagnostics_{name}', so "
                "their features are not comparable. Extract them all in the same way."
            )
        if len(values) > 1:
            warnings.append(f"The rows differ in 'diagnostics_{name}', so their features may not be comparable.")
    return {name: values[0] if len(values) == 1 else None for name, values in trained.items()}
