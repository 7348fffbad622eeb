"""Reading CSV, TSV and xlsx tables as hospitals save them. Every cell stays text, so an id such as 007 survives."""

import csv
import io
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from cavum.errors import InputError
from cavum.io.rows import unguard

if TYPE_CHECKING:
    from pandas import DataFrame

TableLike: TypeAlias = "str | os.PathLike[str] | Table | DataFrame"

MAX_BYTES = 1 << 30
_DELIMITERS = ",;\t|"
_HEAD = 40  # Rows among which the delimiter and the header are looked for.


@dataclass(frozen=True)
class Table:
    """A header and rows of equal length. Cells are stripped of surrounding space; empty rows are gone."""

    source: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    lines: tuple[int, ...]
    """Each row's line in the file or sheet, counted from 1, for messages."""
    notes: tuple[str, ...] = ()
    """What was passed over: titles, other sheets."""
    delimiter: str = ""
    """Empty for a workbook."""

    def column(self, name: str) -> list[str]:
        if name not in self.header:
            raise no_such_column(self.source, name, self.header)
        index = self.header.index(name)
        return [row[index] for row in self.rows]

    @cached_property
    def comma_decimals(self) -> bool:
        """Whether some cell is a number that can only have a decimal comma, such as 12,5."""
        return self._has_decimals(",")

    @cached_property
    def point_decimals(self) -> bool:
        return self._has_decimals(".")

    def _has_decimals(self, mark: str) -> bool:
        number = re.compile(rf"^[+-]?(?![1-9]\d{{0,2}}[{mark}]\d{{3}}$)\d+[{mark}]\d+([eE][+-]?\d+)?$", re.MULTILINE)
        return any(mark in text and number.search(text) for text in map("\n".join, self.rows))

    def records(self) -> list[dict[str, str]]:
        return [dict(zip(self.header, row, strict=True)) for row in self.rows]


def no_such_column(source: str, name: str, header: Sequence[str]) -> InputError:
    near = [column for column in header if column.casefold() == name.casefold()] or get_close_matches(name, header)
    listed = ", ".join(near or header[:12]) + ("" if near or len(header) <= 12 else ", ...")
    return InputError(f"{source} has no column '{name}'. {'Similar' if near else 'Its'} columns: {listed}.")


def read_table(path: str | os.PathLike[str]) -> Table:
    """Read UTF-8 text with commas, semicolons, tabs or bars, or the first filled sheet of a workbook.

    Titles above the header, empty rows and empty columns are passed over. A filled column without a name is
    called `unnamed_<position>`.
    """
    path = Path(path)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MB for a table. Split it.")
        if path.suffix.lower() in (".xls", ".ods", ".sav", ".numbers"):
            raise InputError(f"{path}: {path.suffix} files are not read. Save the table as .xlsx or as CSV UTF-8.")
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            from cavum.io.tables_workbook import read_sheet

            rows, notes = read_sheet(path, MAX_BYTES)
            return _tidy(str(path), list(enumerate(rows, 1)), "", notes)
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save the table as CSV UTF-8 or as .xlsx.") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}. Check the path.") from error
    return _parse(str(path), text)


def as_table(table: TableLike) -> Table:
    """Read a path, pass on a `Table`, or convert a pandas `DataFrame`, whose index is kept if it has a name."""
    if isinstance(table, str | os.PathLike):
        return read_table(table)
    if isinstance(table, Table):
        return table
    return _parse("the data frame", table.to_csv(index=table.index.name is not None, sep="\t"))


def _parse(source: str, text: str) -> Table:
    delimiter = max(_DELIMITERS, key=lambda candidate: _usual_width(text, candidate))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        numbered = [(reader.line_num, row) for row in reader]
    except csv.Error as error:
        raise InputError(f"{source}, line {reader.line_num}: {error}. Check the quotation marks there.") from error
    return _tidy(source, numbered, delimiter, [])


def _usual_width(text: str, delimiter: str) -> tuple[int, int]:
    """How many rows share one number of cells, and that number. Decimal commas lose: they never split the header."""
    try:
        head = islice(csv.reader(io.StringIO(text[: 1 << 22]), delimiter=delimiter, skipinitialspace=True), _HEAD)
        rows = [row for row in head if len(row) > 1]
    except csv.Error:
        return 0, 0
    widths = Counter(map(len, rows))
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _header_index(rows: list[list[str]]) -> int:
    """The first row that is about as full as the fullest, unless it holds numbers and so is already data."""
    # The first column is left out of the count: titles stand there, and R and pandas leave its name blank.
    counts = [sum(map(bool, row[1:])) for row in rows]
    start = next((index for index, count in enumerate(counts) if count > 0.7 * max(counts)), 0)
    numbers = sum(bool(re.fullmatch(r"[-+.,\d]*\d", cell)) for cell in rows[start])
    if 3 * numbers > counts[start]:
        return next((index for index in range(start) if counts[index] > 0.7 * max(counts[:start])), start)
    return start


def _tidy(source: str, numbered: list[tuple[int, list[str]]], delimiter: str, notes: list[str]) -> Table:
    plain = ((line, map(unguard, row) if "'" in "".join(row) else row) for line, row in numbered)
    stripped = ((line, list(map(str.strip, row))) for line, row in plain)
    filled = [(line, row) for line, row in stripped if any(row) and not re.fullmatch(r"sep=.?", "".join(row[:2]))]
    if not filled:
        raise InputError(f"{source} is empty. It needs a row of column names and a row for each case.")
    start = _header_index([row for _, row in filled[:_HEAD]])
    header_line, names = filled[start]
    if start:
        notes = [*notes, f"{Path(source).name}: the header is line {header_line}; the text above it was passed over."]
    body = [(line, row) for line, row in filled[start + 1 :] if row != names]
    if not body:
        raise InputError(f"{source} has a header and no rows. Add a row for each case.")
    for line, row in body:
        if delimiter and (any(row[len(names) :]) or any(names[len(row) :])):
            raise InputError(
                f"{source}, line {line} has {len(row)} cells and the header (line {header_line}) has {len(names)}. "
                f"Complete or delete that line, and put cells that hold {delimiter!r} in quotation marks."
            )
    width = max(len(names), *(len(row) for _, row in body))
    for row in (names, *(row for _, row in body)):
        row.extend([""] * (width - len(row)))
    used = [index for index in range(width) if names[index] or any(row[index] for _, row in body)]
    header = tuple(" ".join(names[index].split()) or f"unnamed_{index + 1}" for index in used)
    if twice := [name for name, count in Counter(header).items() if count > 1]:
        raise InputError(f"{source}, line {header_line}: several columns are named {', '.join(twice)}. Rename them.")
    rows = tuple(tuple(row) if len(used) == width else tuple(row[index] for index in used) for _, row in body)
    return Table(source, header, rows, tuple(line for line, _ in body), tuple(notes), delimiter)
