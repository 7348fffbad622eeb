"""A folder per case or study, each with a JSON record."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar

from pydantic import BaseModel, Field, StringConstraints, ValidationError

from cavum.errors import InputError
from cavum.io.output import write_text
from cavum.web.refusals import Missing
from cavum.web.workspace import ID, Workspace

Title = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300)]


class Record(BaseModel):
    """`summary` is the last result in a few words, for the list."""

    title: Title
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    summary: str = ""


RecordT = TypeVar("RecordT", bound=Record)


class Shelf(Generic[RecordT]):
    def __init__(self, workspace: Workspace, folder: str, noun: str, kind: type[RecordT]) -> None:
        self.workspace, self._root, self._noun, self._kind = workspace, workspace.folder / folder, noun, kind
        self._locks: dict[str, threading.RLock] = {}

    def folder(self, id: str) -> Path:
        if not re.fullmatch(ID, id) or not (self._root / id).is_dir():
            raise Missing(f"There is no such {self._noun}. It may have been deleted.")
        return self._root / id

    @contextmanager
    def held(self, id: str) -> Iterator[RecordT]:
        """The record, while no other request works on it."""
        with self._lock(id):
            yield self.read(id)

    def read(self, id: str) -> RecordT:
        path = self.folder(id) / f"{self._noun}.json"
        try:
            return self._kind.model_validate_json(path.read_bytes())
        except (OSError, ValidationError) as error:
            raise InputError(f"{path} is missing or damaged. Restore it, or delete the {self._noun}.") from error

    def save(self, id: str, record: RecordT) -> None:
        self._write(self.folder(id), record)

    def add(self, upload: Path, record: RecordT) -> str:
        """Takes over a scratch folder that holds `source/`."""
        self._write(upload, record)
        self._root.mkdir(mode=0o700, exist_ok=True)
        return upload.rename(self._root / upload.name).name

    def rename(self, id: str, title: str) -> None:
        with self.held(id) as record:
            self.save(id, record.model_copy(update={"title": title}))

    def delete(self, id: str) -> None:
        with self._lock(id):
            self.workspace.delete(self.folder(id))

    def listing(self, *fields: str) -> list[dict[str, Any]]:
        """Newest first. One that is damaged is listed too, so that it can be deleted."""
        rows = []
        for folder in self._root.glob("*/"):
            try:
                row = self.read(folder.name).model_dump(mode="json", include={*Record.model_fields, *fields})
            except Missing:
                continue
            except InputError:
                row = {"title": folder.name, "created": "", "summary": "Damaged"}
            rows.append({"id": folder.name, **row})
        return sorted(rows, key=lambda row: row["created"], reverse=True)

    def _write(self, folder: Path, record: RecordT) -> None:
        write_text(folder / f"{self._noun}.json", record.model_dump_json() + "\n")

    def _lock(self, id: str) -> threading.RLock:
        return self._locks.setdefault(self.folder(id).name, threading.RLock())
