"""Dividing cases into training, validation and test, such that a patient's scans stay together."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

import numpy as np

from cavum.errors import InputError, SettingsError
from cavum.io.cases import case_name
from cavum.io.tables import Table, no_such_column, read_table
from cavum.io.tables_cells import listing
from cavum.io.tables_join import PATIENT_NAMES, column_named
from cavum.training.case import Case

CASE_NAMES = ("case(id|name)?", "id")
_SPLIT_NAMES = ("split", "subset|set|partition")
_SPLITS = {"train": "train(ing)?", "validation": "val(id(ation)?)?", "test": "test(ing)?", "exclude": "excluded?"}

Assignments = dict[str, tuple[str, str]]
"""By case, its split and its patient. Either is empty where the table has no such column."""


def assignments(table: Table, cases: Sequence[str]) -> Assignments:
    """From the columns `split` and `patient`. `cases` names each row's case."""
    split_column, patient_column = (column_named(table.header, names) for names in (_SPLIT_NAMES, PATIENT_NAMES))
    found: Assignments = {}
    for case, row, line in zip(cases, table.records(), table.lines, strict=True):
        split, patient = "", normalize("NFKC", row[patient_column]).casefold() if patient_column else ""
        if split_column:
            split = next((name for name, form in _SPLITS.items() if re.fullmatch(form, row[split_column].lower())), "")
            if not split:
                written = f"gives {case} the split {row[split_column]!r}"
                raise InputError(f"{table.source}, line {line}, {written}. Use {', '.join(_SPLITS)}.")
        if found.setdefault(case, (split, patient)) != (split, patient):
            raise InputError(f"{table.source}, line {line}, lists {case} again, but differently. Remove one row.")
    return found


def table_in(folder: Path, stem: str) -> Path | None:
    """The table of that name, in whichever format it was saved."""
    names = {f"{stem}.{ending}" for ending in ("csv", "tsv", "xlsx")}
    found = sorted(path for path in folder.iterdir() if path.name.lower() in names)
    if len(found) > 1:
        raise InputError(f"{folder} holds both {found[0].name} and {found[1].name}. Remove one.")
    return found[0] if found else None


def read_split_file(folder: Path, cases: Collection[str]) -> Assignments:
    """A folder need not have one. If it does, it lists every case."""
    if (path := table_in(folder, "split")) is None:
        return {}
    table = read_table(path)
    if (column := column_named(table.header, CASE_NAMES)) is None:
        raise no_such_column(table.source, "case", table.header)
    if not column_named(table.header, (*_SPLIT_NAMES, *PATIENT_NAMES)):
        raise no_such_column(table.source, "split", table.header)
    known = {normalize("NFC", name): name for name in cases}  # macOS stores a file's accents as separate characters.
    written = (normalize("NFC", name) for name in table.column(column))
    found = assignments(table, [known.get(name) or known.get(case_name(Path(name)), name) for name in written])
    if missing := [name for name in cases if name not in found]:
        raise InputError(f"{path} does not list {listing(missing)}. Give every case a row.")
    if absent := [name for name, (split, _) in found.items() if name not in cases and split not in ("test", "exclude")]:
        warnings.warn(f"{path} lists cases that have no files: {listing(absent)}.", stacklevel=2)
    return found


def assigned(cases: Sequence[Case], given: Assignments) -> list[Case]:
    """Without the excluded cases. A patient on two sides of the split is an error."""
    kept, first = [], dict[str, Case]()
    for case in cases:
        split, patient = given.get(case.name, ("", ""))
        if split != "exclude":
            kept.append(case := replace(case, split=split or case.split, patient=patient or case.patient))
            if (other := first.setdefault(case.group.casefold(), case)).split != case.split and case.patient:
                raise InputError(
                    f"{other.name} ({other.split}) and {case.name} ({case.split}) are scans of one patient, which "
                    "would flatter the scores. Give both the same split."
                )
    return kept


def with_validation(cases: Sequence[Case], share: float, seed: int) -> list[Case]:
    """Hold out random patients until they have `share` of the cases, but never all of them."""
    sizes, held_out = Counter(case.group for case in cases), set[str]()
    wanted = round(share * len(cases))
    for group in np.random.default_rng(seed).permutation(sorted(sizes)).tolist()[:-1]:
        if wanted > 0:
            held_out.add(group)
            wanted -= sizes[group]
    return [replace(case, split="validation" if case.group in held_out else "train") for case in cases]


def folds_by_patient(cases: Sequence[Case], labelled: Collection[str], count: int, seed: int) -> dict[str, int]:
    """Each case's fold, from 1. Patients with a `labelled` case are spread evenly, and then the others."""
    sizes = Counter(case.group for case in cases)
    positive = {case.group for case in cases if case.name in labelled}
    if not 2 <= count <= len(positive):
        raise SettingsError(
            f"There can be from 2 folds to one per labelled patient, here {len(positive)}, not {count}."
        )
    groups = np.random.default_rng(seed).permutation(sorted(sizes)).tolist()
    filled, fold_of = np.zeros(count, int), {}
    for group in sorted(groups, key=lambda group: (group not in positive, -sizes[group])):
        fold_of[group] = int(filled.argmin())
        filled[fold_of[group]] += sizes[group]
    return {case.name: fold_of[case.group] + 1 for case in cases}
