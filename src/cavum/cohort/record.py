"""`case.json`, which says what a case's folder holds and what it was made from."""

import json
import math
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from cavum import __version__
from cavum.cohort.task import Findings, Row
from cavum.io.output import write_text

FORMAT_VERSION = 1
NAME = "case.json"


@dataclass(frozen=True)
class Record:
    """`files` are the folder's other files. `seconds` is the time that the job took."""

    case: str
    findings: Findings
    fingerprint: str | None = None
    files: tuple[str, ...] = ()
    seconds: float | None = None
    software: str = f"cavum {__version__}"

    def stands_for(self, fingerprint: str, folder: Path) -> bool:
        """A failure never does: its cause, such as a full disk, may be gone."""
        complete = all((folder / name).is_file() and (folder / name).stat().st_size for name in self.files)
        return self.fingerprint == fingerprint and self.findings.status != "failed" and complete


def failure(case: str, message: str) -> Record:
    return Record(case, Findings(status="failed", message=message))


def write_record(record: Record, folder: Path) -> None:
    """Lists the files that are in the folder by now."""
    files = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    findings = replace(record.findings, rows=[list(map(_finite, rows)) for rows in record.findings.rows])
    document = {"format_version": FORMAT_VERSION, **vars(record), "files": files, "findings": vars(findings)}
    write_text(folder / NAME, json.dumps(document, allow_nan=False) + "\n")


def read_record(folder: Path) -> Record | None:
    """None if there is none, or if it is damaged, as after a power cut. The case is then done again."""
    try:
        stored = json.loads((folder / NAME).read_bytes())
        if stored["format_version"] > FORMAT_VERSION:
            return None
        own = _fields_of(Record, stored)
        own["findings"] = Findings(**_fields_of(Findings, own["findings"]))
        return Record(**own)
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _fields_of(kind: Any, stored: dict[str, Any]) -> dict[str, Any]:
    return {field.name: stored[field.name] for field in fields(kind)}


def _finite(row: Row) -> Row:
    return {name: None if isinstance(cell, float) and not math.isfinite(cell) else cell for name, cell in row.items()}
