"""A table that is shown rounded in the report, and saved with every digit as CSV and xlsx."""

from collections.abc import Callable
from dataclasses import dataclass

from cavum.report.numbers import ABSENT, number, p_value


@dataclass(frozen=True)
class Shown:
    """A number, with its 95% limits if it has any, and how to write it."""

    value: float
    limits: tuple[float, float] | None = None
    written: Callable[[float], str] = number

    def __str__(self) -> str:
        if self.limits is None or (value := self.written(self.value)) == ABSENT:
            return self.written(self.value)
        low, high = map(self.written, self.limits)
        return f"{value} ({low} to {high})" if self.limits[0] < 0 else f"{value} ({low}\N{EN DASH}{high})"


def shown_p(p: float) -> Shown:
    return Shown(p, written=p_value)


Row = dict[str, str | int | Shown | None]


@dataclass(frozen=True)
class Sheet:
    title: str
    rows: list[Row]
    note: str = ""
    files_only: tuple[str, ...] = ()
    """Columns that the report leaves out."""

    @property
    def columns(self) -> list[str]:
        """In the order of the fullest row, which a column that only some rows have would otherwise upset."""
        fullest_first = sorted(self.rows, key=len, reverse=True)
        return [name for name in dict.fromkeys(n for row in fullest_first for n in row) if name not in self.files_only]

    def saved(self) -> list[dict[str, object]]:
        """Limits get columns of their own."""
        return [dict(pair for name, cell in row.items() for pair in _spread(name, cell)) for row in self.rows]


def _spread(name: str, cell: object) -> list[tuple[str, object]]:
    if not isinstance(cell, Shown):
        return [(name, cell)]
    limits = zip((f"{name} low", f"{name} high"), map(float, cell.limits), strict=True) if cell.limits else ()
    return [(name, float(cell.value)), *limits]
