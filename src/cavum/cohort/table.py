"""`results.csv`: the manifest's lines with their results. It is written a case at a time, in constant memory."""

import csv
from collections.abc import Iterable, Iterator
from pathlib import Path

from cavum.cohort.folder import CASES
from cavum.cohort.record import Record
from cavum.cohort.task import Line, Row, Task
from cavum.io.output import writing
from cavum.io.rows import guard

_FIRST = ("case", "label", "reading", "status", "message")


def write_table(path: Path, cases: Iterable[tuple[Task, Record]]) -> None:
    """`cases` is gone through twice. A manifest's column that has a result's name gets `manifest_` before it."""
    results: dict[str, object] = {}
    carried: dict[str, object] = {}
    for line, row in _rows(cases):
        results |= row
        carried |= line.columns
    first = [name for name in _FIRST if name in results]
    rest = sorted((name for name in results if name not in first), key=lambda name: not name.startswith("diagnostics_"))
    with writing(path) as partial, partial.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(guard, [*first, *(_free(name, results, carried) for name in carried), *rest]))
        for line, row in _rows(cases):
            cells = [*map(row.get, first), *map(line.columns.get, carried), *map(row.get, rest)]
            writer.writerow([guard(cell) if isinstance(cell, str) else cell for cell in cells])


def _rows(cases: Iterable[tuple[Task, Record]]) -> Iterator[tuple[Line, Row]]:
    for task, record in cases:
        findings = record.findings
        common = {
            "case": task.case,
            "status": findings.status,
            "message": findings.message,
            "diagnostics_folder": f"{CASES}/{task.folder}",
            "diagnostics_software": record.software,
        }
        for number, line in enumerate(task.lines):
            for row in findings.rows[number] if findings.rows else line.unmeasured:
                yield line, common | dict(row)


def _free(name: str, results: dict[str, object], carried: dict[str, object]) -> str:
    if name in results:
        while name in results or name in carried:
            name = f"manifest_{name}"
    return name
