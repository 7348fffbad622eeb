"""Reading a sheet of an xlsx workbook as text, and writing tables to one."""

import datetime
import math
import re
import warnings
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from openpyxl import Workbook, load_workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from cavum.errors import InputError
from cavum.io.output import writing


def read_sheet(path: Path, max_bytes: int) -> tuple[list[list[str]], list[str]]:
    """The cells of the first visible sheet that holds more than a note, and a remark if there are other sheets."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(item.file_size for item in archive.infolist()) > max_bytes:
                raise InputError(f"{path} unpacks past the limit of {max_bytes >> 20} MB for a table. Split it.")
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # Styles and macros do not matter.
            sheets = [s for s in load_workbook(file, read_only=True, data_only=True) if s.sheet_state == "visible"]
            rows: list[list[str]] = []
            for sheet in sheets:
                sheet.reset_dimensions()  # Some exporters state a wrong size, which would cut the table short.
                rows = [[_text(cell) for cell in row] for row in sheet.iter_rows()]
                if sum(sum(map(bool, row)) > 1 for row in rows) > 1:
                    note = f"{path.name} has {len(sheets)} sheets; only '{sheet.title}' was read."
                    return rows, [note] if len(sheets) > 1 else []
            return rows, []
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, SyntaxError, EOFError) as error:
        raise InputError(
            f"{path} is not a readable workbook: it is damaged, has a password or is another format. Save it again."
        ) from error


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
    """A sheet for each table. Text is stored as text, so that nothing in it runs as a formula."""
    book = Workbook(write_only=True)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title[:31])
        columns = list(dict.fromkeys(column for row in rows for column in row))
        sheet.freeze_panes = "A2"
        for index, column in enumerate(columns, 1):
            texts = [column, *(value for row in rows[:200] if isinstance(value := row.get(column), str))]
            sheet.column_dimensions[get_column_letter(index)].width = min(60, max(10, *map(len, texts)) + 2)
        header = [_stored(sheet, column) for column in columns]
        for cell in header:
            cell.font = Font(bold=True)
        sheet.append(header)
        for row in rows:
            sheet.append([_stored(sheet, row.get(column)) for column in columns])
    with writing(path) as partial:
        book.save(partial)


def _stored(sheet: Any, value: object) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        value = None if math.isnan(value) else str(value)
    if not isinstance(value, str):
        return value
    cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("", value))
    cell.data_type = "s"
    return cell
