"""PyRadiomics' batch table: a row per case with `Image`, `Mask` and, optionally, `Label` and `Label_channel`."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from cavum.errors import InputError
from cavum.io.tables import read_table

_ID_COLUMNS = ("case", "id", "patient", "patient_id", "patientid", "case_id", "subject")
_WRITTEN = ("status", "message", "reading")


@dataclass(frozen=True)
class Case:
    """`columns` are the table's other cells, which travel to the output."""

    name: str
    image: Path
    mask: Path
    label: int | str | None = None
    label_channel: int | None = None
    columns: Mapping[str, str] = field(default_factory=dict)


def read_batch(path: str | os.PathLike[str]) -> list[Case]:
    """Paths are relative to the table. A case is named by an id column, or else after its image."""
    table, folder = read_table(path), Path(path).parent
    spelled = {re.sub(r"[\s-]", "_", name.casefold()): name for name in table.header}
    if len(spelled) < len(table.header):
        raise InputError(f"{path} has column names that differ only in capitals or spaces. Rename one.")
    if clash := [name for key, name in spelled.items() if key in _WRITTEN or key.startswith("diagnostics_")]:
        raise InputError(f"{path} has a column '{clash[0]}', which Cavum writes itself. Rename it.")
    images, masks = (table.column(spelled.get(name.casefold(), name)) for name in ("Image", "Mask"))
    id_column = next((spelled[key] for key in _ID_COLUMNS if key in spelled), None)
    names = table.column(id_column) if id_column else _names_after(images)
    consumed = {spelled.get(key) for key in ("case", "label", "label_channel")}
    cases = []
    for line, name, image, mask, row in zip(table.lines, names, images, masks, table.records(), strict=True):
        if not (image and mask and name):
            missing = "Image" if not image else "Mask" if not mask else id_column
            raise InputError(f"{path}, line {line}: '{missing}' is empty. Fill it in, or delete the line.")
        label, channel = (parse_label(row.get(spelled.get(key, ""), "")) for key in ("label", "label_channel"))
        if isinstance(channel, str):
            raise InputError(f"{path}, line {line}: Label_channel is '{channel}'. Give a whole number from 0.")
        others = {column: text for column, text in row.items() if column not in consumed}
        cases.append(Case(name, _located(image, folder), _located(mask, folder), label, channel, others))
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


def _names_after(images: list[str]) -> list[str]:
    """File names where they tell the images apart; else the paths as written."""
    short = {image: case_name(image.replace("\\", "/")) for image in images}
    return [short[image] for image in images] if max(Counter(short.values()).values()) == 1 else images


def _located(text: str, folder: Path) -> Path:
    """Backslashes are separators, so that a table made on Windows works anywhere."""
    return folder / text.replace("\\", "/")
