"""Which column plays which part: what the user said, and what the columns' names give away."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal

from cavum.errors import SettingsError
from cavum.io.tables import no_such_column
from cavum.io.tables_cells import Columns
from cavum.io.tables_join import PATIENT_NAMES, Joined, column_named

Group = Literal["radiomics", "ct", "clinical"]
EXCLUDED = "excluded by the user"

_RADIOMICS = re.compile(
    r"(^|[_. ])(firstorder|glcm|glrlm|glszm|gldm|ngtdm|gldzm|ngldm|original.shape(2d)?)[_. ]"
    r"|^(wavelet|log.sigma)[-_. ]"
    r"|^(original|square|squareroot|logarithm|exponential|gradient)_(histogram|ivh|peak)_",
    re.IGNORECASE,
)
_EXTRACTION = {
    "label": "mask label",
    "reading": "repeated readings",
    "status": "status of the extraction",
    "message": "status of the extraction",
    "image": "file name",
    "scan": "file name",
    "mask": "file name",
    "series": "DICOM series",
    "points": "clicks on the appendix",
}


@dataclass(frozen=True)
class Roles:
    """The user's word on the columns. Lists of columns may hold patterns such as `CT_*`."""

    outcome: str
    event: str | None = None
    id: str | None = None
    patient: str | None = None
    split: str | None = None
    folds: str | None = None
    external: tuple[str, ...] = ()
    """Values of the split column."""
    label: str | None = None
    """The value of a feature table's `label` column to study."""
    ct: tuple[str, ...] = ()
    radiomics: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()


@dataclass(frozen=True)
class Parts:
    candidates: dict[str, Group]
    """The columns that may be predictors, in the table's order."""
    bookkeeping: dict[str, str]
    """The others, each with its part."""
    patient: str | None
    label: str | None
    reading: str | None
    status: str | None
    included: frozenset[str]
    categorical: frozenset[str]


def assign_parts(joined: Joined, roles: Roles) -> Parts:
    columns = joined.columns
    patient = roles.patient or column_named(tuple(name for name in columns if name != roles.outcome), PATIENT_NAMES)
    named = {roles.folds: "folds", roles.split: "split", patient: "patient id", roles.outcome: "outcome"}
    bookkeeping = {name: part for name, part in named.items() if name is not None}
    for name in bookkeeping:
        _require(columns, name)
    if roles.outcome in (roles.split, roles.folds, roles.patient, roles.id):
        raise SettingsError(f"'{roles.outcome}' is the outcome and cannot also be the id, patient, split or folds.")
    if roles.external and not roles.split:
        raise SettingsError("--external names a value of the split column. Name that column with --split.")
    ct, radiomics, included = (_matching(columns, names) for names in (roles.ct, roles.radiomics, roles.include))
    provenance = [name for name in columns if name.casefold().startswith(("diagnostics_", "diagnostics "))]
    radiomics |= set(filter(_RADIOMICS.search, columns))
    claimed = {roles.outcome, *ct, *included}
    # The feature table's columns come first, and a clinical table may have a `Status` of its own.
    unclaimed = [name for name in reversed(columns) if name not in claimed] if radiomics or provenance else []
    written = {name.casefold(): name for name in unclaimed}
    label, reading = written.get("label"), written.get("reading")
    status = written.get("status") if "diagnostics_software" in columns else None  # Cavum wrote it.
    found = {written[name]: part for name, part in _EXTRACTION.items() if name in written}
    found |= {joined.id_column: "id"} if joined.id_column else {}
    found |= dict.fromkeys(provenance, "provenance")
    bookkeeping = found | bookkeeping
    if barred := [name for name in columns if name in bookkeeping and name in (*roles.ct, *roles.include)]:
        raise SettingsError(f"'{barred[0]}' is the {bookkeeping[barred[0]]} column, and can never be a predictor.")
    bookkeeping = dict.fromkeys(sorted(_matching(columns, roles.exclude)), EXCLUDED) | bookkeeping
    candidates: dict[str, Group] = {
        name: "ct" if name in ct else "radiomics" if name in radiomics else "clinical"
        for name in columns
        if name not in bookkeeping
    }
    categorical = _matching(columns, roles.categorical)
    return Parts(candidates, bookkeeping, patient, label, reading, status, frozenset(included), frozenset(categorical))


def _matching(columns: Columns, names: tuple[str, ...]) -> set[str]:
    """Each entry is a column, a pattern, or several of those with commas between."""
    found = set()
    for entry in names:
        for name in [entry] if entry in columns else [part.strip() for part in entry.split(",")]:
            matches = {name} if name in columns else {column for column in columns if fnmatchcase(column, name)}
            if not matches:
                _require(columns, name)
            found |= matches
    return found


def _require(columns: Columns, name: str) -> None:
    if name not in columns:
        sources = " joined with ".join(dict.fromkeys(cells.table.source for cells in columns.values()))
        raise no_such_column(sources, name, list(columns))
