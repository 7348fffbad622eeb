"""Finding a table's ids, and joining a clinical table to a feature table on them."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from cavum.errors import InputError
from cavum.io.tables import Table, no_such_column
from cavum.io.tables_cells import Columns, category_key, columns_of, listing, take_rows

_NUMBERED = "(id|no|nr|num|number|nummer|code)"
PATIENT_NAMES = (
    f"(patient|subject|participant){_NUMBERED}?",
    f"pid|mrn|pseudonym|(pat|patienten|pt|subj){_NUMBERED}|(medicalrecord|nhs)(no|nr|number)",
)
_ID_NAMES = (f"case{_NUMBERED}?", "id", *PATIENT_NAMES, f"(study|record|sample|exam|scan|accession){_NUMBERED}", "row")


@dataclass(frozen=True)
class Joined:
    columns: Columns
    id_column: str | None
    unmatched: dict[str, list[str]]
    """The ids that were left out, by reason."""

    def ids(self) -> np.ndarray:
        """A row's line stands in for an id that it lacks."""
        cells = self.columns[self.id_column or next(iter(self.columns))]
        texts = cells.texts if self.id_column else [""] * len(cells.lines)
        return np.array([text or f"line {line}" for text, line in zip(texts, cells.lines, strict=True)], dtype=object)


def column_named(header: tuple[str, ...] | Columns, patterns: tuple[str, ...]) -> str | None:
    """The first column whose name, without case, spaces or punctuation, fits the earliest pattern."""
    plain = {name: re.sub(r"[\W_]", "", name.casefold()) for name in header}
    return next((name for pattern in patterns for name in plain if re.fullmatch(pattern, plain[name])), None)


def join(table: Table, clinical: Table | None, id_column: str | None) -> Joined:
    """Without `id_column`, ids are found by their usual names. They match as text: 007 is not 7."""
    columns = columns_of(table)
    own = id_column if id_column in columns else column_named(table.header, _ID_NAMES)
    if id_column and id_column not in columns and not (own and clinical and id_column in clinical.header):
        raise no_such_column(table.source, id_column, table.header)
    if clinical is None:
        return Joined(columns, own, {})
    shared = column_named(tuple(name for name in table.header if name in clinical.header), _ID_NAMES)
    if id_column is None and shared:
        own = shared
    other = next((n for n in (id_column, own) if n in clinical.header), column_named(clinical.header, _ID_NAMES))
    if own is None or other is None:
        lacking = table.source if own is None else clinical.source
        raise InputError(f"{lacking} has no column of ids to join on. Call it 'case', or name it with --id.")
    ids, partner_ids = table.column(own), clinical.column(other)
    if twice := [text for text, count in Counter(partner_ids).items() if count > 1 and text]:
        raise InputError(f"{clinical.source} has several rows for the ids {listing(twice)}. Keep one row for each.")
    position = {text: row for row, text in enumerate(partner_ids) if text}
    rows = np.array([row for row, text in enumerate(ids) if text in position], dtype=int)
    if not len(rows):
        raise InputError(
            f"No id in {table.source} ('{own}': {listing(ids, 3)}) is in {clinical.source} ('{other}': "
            f"{listing(partner_ids, 3)}). Ids match as text, so check for lost leading zeros, or choose with --id."
        )
    joined = take_rows(columns, rows)
    for name, cells in take_rows(columns_of(clinical), np.array([position[ids[row]] for row in rows])).items():
        if name == other:
            continue
        if name not in joined:
            joined[name] = cells
        elif list(map(category_key, cells.texts)) != list(map(category_key, joined[name].texts)):
            raise InputError(f"{table.source} and {clinical.source} differ in their columns '{name}'. Rename one.")
    unmatched = {
        "id is not in the clinical table": _absent(table, ids, set(position)),
        "id is only in the clinical table": _absent(clinical, partner_ids, set(ids) - {""}),
    }
    return Joined(joined, own, {reason: found for reason, found in unmatched.items() if found})


def _absent(table: Table, ids: list[str], known: set[str]) -> list[str]:
    missing = (text or f"line {line}" for text, line in zip(ids, table.lines, strict=True) if text not in known)
    return list(dict.fromkeys(missing))
