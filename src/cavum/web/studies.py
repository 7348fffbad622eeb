"""The spreadsheets in the workspace, and the studies that were run on them."""

import json
import threading
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from cavum import api
from cavum.errors import InputError, SettingsError
from cavum.io.folders import files_in
from cavum.io.tables import read_table
from cavum.io.tables_cells import Cells, columns_of
from cavum.study.outcome import read_outcome
from cavum.web.shelf import Record, Shelf
from cavum.web.workspace import Workspace

_MOST_LEVELS = 10


class Choices(BaseModel):
    """The arguments of `cavum.api.study` that the page offers. A protocol is never a path."""

    outcome: str
    event: str
    protocol: Literal["default", "appendicitis", "mucinous"] = "default"
    id: str | None = None
    patient: str | None = None
    split: str | None = None
    label: str | None = None
    ct: list[str] = []
    radiomics: list[str] = []
    categorical: list[str] = []
    include: list[str] = []
    exclude: list[str] = []


class Study(Record):
    """`tables` are paths within `source/`: the main table, and perhaps a clinical one to join to it."""

    tables: list[str]
    choices: Choices | None = None


class Studies(Shelf[Study]):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "studies", "study", Study)
        # Matplotlib's settings are those of the whole process.
        self._one_at_a_time = threading.Lock()

    def create(self, upload: Path, title: str) -> str:
        """Of two tables, the one with more columns is taken for the features."""
        with self.workspace.attempt(upload), files_in(upload / "source") as files:
            if not 1 <= len(files) <= 2:
                raise InputError("A study takes one table, or a feature table and a clinical one.")
            paths = sorted((file.path for file in files), key=lambda path: -len(read_table(path).header))
            tables = [path.relative_to(upload / "source").as_posix() for path in paths]
            return self.add(upload, Study(title=title, tables=tables))

    def describe(self, id: str) -> dict[str, Any]:
        with self.held(id) as study:
            tables = [read_table(self.folder(id) / "source" / name) for name in study.tables]
            columns = {name: cells for table in tables for name, cells in columns_of(table).items()}
            result = self.folder(id) / "output" / "result.json"
            return study.model_dump(mode="json") | {
                "rows": [len(table.rows) for table in tables],
                "columns": [_column(cells) for cells in columns.values()],
                "result": json.loads(result.read_bytes()) if result.exists() else None,
            }

    def run(self, id: str, choices: Choices) -> None:
        """A study that is refused leaves the earlier one."""
        with self.held(id) as study, self._one_at_a_time:
            table, *clinical = (self.folder(id) / "source" / name for name in study.tables)
            output = self.folder(id) / "output"
            result = api.study(table, output=output, clinical=next(iter(clinical), None), **choices.model_dump())
            summary = f"Cross-validated AUC {result.models[result.model.name].auc_cv:.2f}"
            self.save(id, study.model_copy(update={"choices": choices, "summary": summary}))

    def output(self, id: str) -> Path:
        if not (self.folder(id) / "output" / "result.json").exists():
            raise SettingsError("This study has not been run yet.")
        return self.folder(id) / "output"


def _column(cells: Cells) -> dict[str, Any]:
    """`levels` are empty where there are many. `event` is the level that is evidently the event, if one is."""
    levels = cells.levels() if len(set(cells.texts)) <= 5 * _MOST_LEVELS else ()
    outcome = read_outcome(cells, None)[0] if len(levels) == 2 else None
    return {
        "name": cells.name,
        "examples": [text for text in dict.fromkeys(cells.texts[:50]) if text][:4],
        "levels": levels if len(levels) <= _MOST_LEVELS else (),
        "event": outcome.event if outcome and not outcome.guessed else None,
    }
