"""PyRadiomics' batch table: a row per case with `Image`, `Mask` and, optionally, `Label` and `Label_channel`.

It is also the manifest of `cavum batch`, whose other jobs need no mask.
"""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from cavum.errors import InputError
from cavum.io.tables import read_table

_ID_COLUMNS = ("case", "id", "patient", "patient_id", "patientid", "case_id", "subject")
_WRITTEN = ("status", "message", "reading")

Chosen = Sequence[int | str] | Literal["all"]


@dataclass(frozen=True)
class Case:
    """One `line` of the table. `columns` are its other cells, which travel to the output. `series` is for DICOM."""

    name: str
    image: Path
    mask: Path | None
    label: int | str | None = None
    label_channel: int | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    series: str | None = None
    line: int | None = None

    def labels(self, chosen: Chosen, of_settings: int | None) -> Chosen:
        """Those chosen for every line, or else the line's own, or else the parameter file's. There may be none."""
        return chosen or ([self.label] if self.label is not None else [of_settings] if of_settings else [])

    def cell(self, column: str) -> str:
        """In any capitals. Empty if the table has no such column."""
        return next((_unless_na(text) for name, text in self.columns.items() if _key(name) == column), "")


def is_table(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() in (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods")


def read_batch(path: str | os.PathLike[str], *, needs_mask: bool = True) -> list[Case]:
    """Paths are relative to the table. A case is named by an id column, or else after its image."""
    table, folder = read_table(path), Path(path).parent
    spelled = {_key(name): name for name in table.header}
    if len(spelled) < len(table.header):
        raise InputError(f"{path} has column names that differ only in capitals or spaces. Rename one.")
    if clash := [name for key, name in spelled.items() if key in _WRITTEN or key.startswith("diagnostics_")]:
        raise InputError(f"{path} has a column '{clash[0]}', which Cavum writes itself. Rename it.")
    image_column = spelled.get("image", spelled.get("scan", "Image"))
    images = table.column(image_column)
    masks = table.column(spelled.get("mask", "Mask")) if needs_mask or "mask" in spelled else [""] * len(images)
    id_column = next((spelled[key] for key in _ID_COLUMNS if key in spelled), None)
    names = table.column(id_column) if id_column else _names_after(images)
    consumed = {spelled.get(key) for key in ("case", "label", "label_channel")}
    cases = []
    for line, name, image, mask, row in zip(table.lines, names, images, masks, table.records(), strict=True):
        mask = _unless_na(mask)
        if not (image and name and (mask or not needs_mask)):
            missing = image_column if not image else id_column if not name else "Mask"
            raise InputError(f"{path}, line {line}: '{missing}' is empty. Fill it in, or delete the line.")
        label, channel, series = (
            parse_label(_unless_na(row.get(spelled.get(key, ""), ""))) for key in ("label", "label_channel", "series")
        )
        if isinstance(channel, str):
            raise InputError(f"{path}, line {line}: Label_channel is '{channel}'. Give a whole number from 0.")
        others = {column: text for column, text in row.items() if column not in consumed}
        files = _located(image, folder), _located(mask, folder) if mask else None
        cases.append(Case(name, *files, label, channel, others, None if series is None else str(series), line))
    return cases


def parse_label(text: str) -> int | str | None:
    """A whole number, also as a spreadsheet saves it (2.0); else a segment's name."""
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return text or None
    return int(number) if number.is_integer() and number >= 0 else text


def case_name(image: str | os.PathLike[str]) -> str:
    path = Path(os.path.abspath(image))  # noqa: PTH100  A link keeps its own name.
    return re.sub(r"\.(nii\.gz|nii|nrrd|nhdr|mha|mhd|dcm|zip)$", "", path.name, flags=re.IGNORECASE)


def _unless_na(text: str) -> str:
    """R writes an empty cell so."""
    return "" if text == "NA" else text


def _key(column: str) -> str:
    return re.sub(r"[\s-]", "_", column.casefold())


def _names_after(images: list[str]) -> list[str]:
    """File names where they tell the images apart; else the paths as written."""
    short = {image: case_name(_located(image, Path())) for image in images}
    return [short[image] for image in images] if max(Counter(short.values()).values()) == 1 else images


def _located(text: str, folder: Path) -> Path:
    """A table made on Windows works anywhere: backslashes are separators, and "Copy as path" adds quotation marks."""
    return folder / text.strip('"').replace("\\", "/")
