"""Writing rows as CSV, such that a spreadsheet never runs a user's text as a formula."""

import csv
import math
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from cavum.io.output import writing

_FORMULA_START = ("=", "+", "-", "@", "\t", "\r")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def guard(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run."""
    return f"'{text}" if text.startswith(_FORMULA_START) and not _NUMBER.fullmatch(text) else text


def unguard(text: str) -> str:
    """The text that `guard` was given."""
    return text[1:] if text.startswith("'") and guard(text[1:]) == text else text


def write_csv(path: Path, rows: Iterable[Mapping[str, object]]) -> None:
    """Columns are in order of first appearance. None and NaN are empty cells; floats keep every digit."""
    rows = list(rows)
    columns = list(dict.fromkeys(column for row in rows for column in row))
    with writing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(guard, columns))
        writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, float) and math.isnan(value):
        return None
    return guard(value) if isinstance(value, str) else value
