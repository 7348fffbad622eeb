"""Reading a sheet of an xlsx workbook as text, and writing tables to one."""

import datetime
import io
import math
import re
import warnings
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import xlsxwriter
from openpyxl import load_workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from cavum.errors import InputError
from cavum.io.output import writing


def read_sheet(path: Path, max_bytes: int) -> tuple[list[list[str]], list[str]]:
    """The cells of the first visible sheet that holds more than a note, and a remark if there are other sheets."""
    with _opened(path, max_bytes) as book:
        sheets = [sheet for sheet in book if sheet.sheet_state == "visible"]
        rows: list[list[str]] = []
        for sheet in sheets:
            rows = _rows(sheet)
            if sum(sum(map(bool, row)) > 1 for row in rows) > 1:
                note = f"{path.name} has {len(sheets)} sheets; only '{sheet.title}' was read."
                return rows, [note] if len(sheets) > 1 else []
        return rows, []


def read_sheets(path: Path, max_bytes: int) -> dict[str, list[list[str]]]:
    """The cells of every sheet, by its title."""
    with _opened(path, max_bytes) as book:
        return {sheet.title: _rows(sheet) for sheet in book}


@contextmanager
def _opened(path: Path, max_bytes: int) -> Iterator[Any]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(item.file_size for item in archive.infolist()) > max_bytes:
                raise InputError(f"{path} unpacks past the limit of {max_bytes >> 20} MB for a table. Split it.")
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # Styles and macros do not matter.
            yield load_workbook(file, read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, SyntaxError, EOFError) as error:
        raise InputError(
            f"{path} is not a readable workbook: it is damaged, has a password or is another format. Save it again."
        ) from error


def _rows(sheet: Any) -> list[list[str]]:
    sheet.reset_dimensions()  # Some exporters state a wrong size, which would cut the table short.
    return [[_text(cell) for cell in row] for row in sheet.iter_rows()]


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool) and value == int(value) and abs(value) < 1e16:
        # The format 000 is how a spreadsheet keeps the zeros of the id 007.
        digits = len(cell.number_format) if re.fullmatch("0+", cell.number_format or "") else 0
        return str(int(value)).zfill(digits)
    return str(value)


def write_workbook(path: Path, sheets: Mapping[str, Sequence[Mapping[str, object]]]) -> None:
    """A sheet for each table. Text is stored as text, so that nothing in it runs as a formula.

    It is put together in memory. openpyxl would pass the cases' ids through the system's temporary folder.
    """
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title[:31])
            sheet.freeze_panes(1, 0)
            for index, column in enumerate(dict.fromkeys(column for row in rows for column in row)):
                texts = [column, *(value for row in rows[:200] if isinstance(value := row.get(column), str))]
                sheet.set_column(index, index, min(60, max(10, *map(len, texts)) + 2))
                _store(sheet, 0, index, column, bold)
                for line, row in enumerate(rows, start=1):
                    _store(sheet, line, index, row.get(column))
    with writing(path) as partial:
        partial.write_bytes(content.getvalue())


def _store(sheet: Any, line: int, index: int, value: object, style: Any = None) -> None:
    if isinstance(value, float) and not math.isfinite(value):
        value = None if math.isnan(value) else str(value)
    if isinstance(value, str):
        sheet.write_string(line, index, ILLEGAL_CHARACTERS_RE.sub("", value), style)
    else:
        sheet.write(line, index, value)
