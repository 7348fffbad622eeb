"""What a column's cells mean: numbers with either decimal mark, categories however spelled, or nothing."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cavum.errors import InputError
from cavum.io.tables import Table

NO, YES = "0", "1"
_MISSING = {
    "", "na", "n/a", "n.a.", "n.a", "<na>", "nan", "null", "missing", "unknown", "not available", "?", ".", "-", "--",
    "\N{EN DASH}", "\N{EM DASH}", "inf", "-inf", "#n/a", "#null!", "#div/0!", "#value!", "#num!", "#ref!", "#name?",
}  # fmt: skip
_SYNONYMS = {
    **dict.fromkeys(["no", "n", "false", "nein", "falsch"], NO),
    **dict.fromkeys(["yes", "y", "true", "ja", "wahr"], YES),
    "m": "male",
    "f": "female",
}
_ABSENT = (NO, "none", "absent", "negative", "normal", "-", "low")
_SPELLED = {
    ".": re.compile(r"[+-]?(([1-9]\d{0,2}(,\d{3})+|\d+)(\.\d*)?|\.\d+)([eE][+-]?\d+)?"),
    ",": re.compile(r"[+-]?(([1-9]\d{0,2}(\.\d{3})+|\d+)(,\d*)?|,\d+)([eE][+-]?\d+)?"),
}
_GROUPING = re.compile(r"(?<=\d)[\s'\N{RIGHT SINGLE QUOTATION MARK}](?=\d{3}(?!\d))")
_COULD_BE_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}\.\d{3}(?![\deE])")


@dataclass(frozen=True, eq=False)
class Cells:
    """Some rows of one column."""

    name: str
    texts: np.ndarray
    lines: np.ndarray
    table: Table

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, texts=self.texts[rows], lines=self.lines[rows])

    def place(self, row: int) -> str:
        return f"{self.table.source}, line {self.lines[row]}, column '{self.name}'"

    def missing(self) -> np.ndarray:
        return np.array([_is_missing(text) for text in self.texts], dtype=bool)

    def numbers(self) -> np.ndarray:
        """NaN where missing. Text, and a mark that could be either decimal or thousands, are refused."""
        joined = "\n".join(self.texts)
        if "_" not in joined and not (self.table.comma_decimals and _COULD_BE_THOUSANDS.search(joined)):
            with suppress(ValueError):
                values = self.texts.astype(float)
                return np.where(np.isfinite(values), values, np.nan)
        readings = {text: _readings(text) for text in set(self.texts) if not _is_missing(text)}
        marks = {next(iter(found)) for found in readings.values() if len(found) == 1} or self._marks_of_table()
        if len({text.endswith("%") for text, found in readings.items() if any(found.values())}) > 1:
            raise InputError(
                f"{self.table.source}, column '{self.name}': only some cells have a % sign. Write all alike."
            )
        numbers = {}
        for text, found in readings.items():
            candidates = set(found.values())
            if len(candidates) > 1:
                candidates = {found[mark] for mark in marks}
            if len(candidates) != 1:
                place = self.place(int(np.argmax(self.texts == text)))
                if found:
                    raise InputError(
                        f"{place}: '{text}' could be {found['.']:g} or {found[',']:g}. Save the table without "
                        "thousands separators and with one decimal mark throughout, or as .xlsx."
                    )
                raise InputError(f"{place}: '{text}' is not a number. Write one, or leave the cell empty.")
            numbers[text] = candidates.pop()
        return np.array([numbers.get(text, math.nan) for text in self.texts])

    def share_of_numbers(self) -> float:
        """Among the different entries, missing ones apart."""
        filled = [text for text in set(self.texts) if not _is_missing(text)]
        return sum(bool(_readings(text)) for text in filled) / max(len(filled), 1)

    def levels(self) -> tuple[str, ...]:
        """The categories in their commonest spelling: first the one that means "no", then by the alphabet."""
        counts = Counter(self.texts)
        minus_is_a_level = any(set(text) == {"+"} for text in counts)
        spelled: dict[str, str] = {}
        for text in sorted(counts, key=lambda text: (-counts[text], text)):
            if not _is_missing(text) or (text == "-" and minus_is_a_level):
                key = category_key(text)
                spelled.setdefault(key, key if _readings(text) else text)
        return tuple(spelled[key] for key in sorted(spelled, key=_level_order))

    def codes(self, levels: Sequence[str]) -> tuple[np.ndarray, list[str]]:
        """Each cell's index among `levels`, or NaN; and the entries that are neither a level nor missing."""
        index = {category_key(level): float(position) for position, level in enumerate(levels)}
        code = {text: index.get(category_key(text), math.nan) for text in dict.fromkeys(self.texts)}
        unseen = [text for text, value in code.items() if math.isnan(value) and not _is_missing(text)]
        return np.array([code[text] for text in self.texts]), unseen

    def _marks_of_table(self) -> set[str]:
        if not self.table.delimiter:
            return {"."} if "," not in "".join(self.texts) else set()  # A workbook's numbers arrive with a point.
        if not self.table.comma_decimals:
            return {"."} if "," not in "".join(self.texts) or self.table.point_decimals else set()
        return set() if self.table.point_decimals else {","}


Columns = dict[str, Cells]


def columns_of(table: Table) -> Columns:
    grid, lines = np.array(table.rows, dtype=object), np.array(table.lines)
    return {name: Cells(name, grid[:, index], lines, table) for index, name in enumerate(table.header)}


def take_rows(columns: Columns, rows: np.ndarray) -> Columns:
    return {name: cells.take(rows) for name, cells in columns.items()}


def category_key(text: str) -> str:
    """The same for yes, Yes, TRUE, 1 and 1.0."""
    if found := _readings(text.strip()):
        return f"{next(iter(found.values())):.15g}"
    folded = " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".\0")
    return _SYNONYMS.get(folded, folded)


def listing(items: Iterable[object], most: int = 8) -> str:
    """For a message: the first few, and how many more there are."""
    items = list(items)
    return ", ".join(map(str, items[:most])) + (f" and {len(items) - most} more" if len(items) > most else "")


def _is_missing(text: str) -> bool:
    return text.casefold() in _MISSING


def _level_order(key: str) -> tuple[bool, float, str]:
    return not (key in _ABSENT or key.startswith("no ")), _readings(key).get(".", math.inf), key


def _readings(text: str) -> dict[str, float]:
    """The number that the text spells with each decimal mark that fits it."""
    plain = _GROUPING.sub("", text.replace("\N{MINUS SIGN}", "-").removesuffix("%").rstrip())
    found = {
        mark: float(plain.replace(other, "").replace(mark, "."))
        for mark, other in (".,", ",.")
        if _SPELLED[mark].fullmatch(plain)
    }
    return found if all(map(math.isfinite, found.values())) else {}
