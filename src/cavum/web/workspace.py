"""The folder that keeps a person's work.

workspace.json      the format and its version
cases/ID/           case.json, source/ as uploaded, outline-N.nii.gz, output/
studies/ID/         study.json, source/, output/
scratch/            unfinished uploads, downloads and deletions; emptied at every start
"""

import json
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

from cavum.errors import InputError
from cavum.io.locks import locked
from cavum.io.output import write_json

FORMAT, FORMAT_VERSION = "cavum-workspace", 1
ID = "[0-9a-f]{12}"


class Workspace:
    """A context manager. One server holds it at a time."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self._scratch = self.folder / "scratch"
        self._held = ExitStack()

    def __enter__(self) -> Self:
        taken = InputError(f"Another `cavum serve` has {self.folder} open. Use that one, or stop it.")
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._check_format()
            self._held.enter_context(locked(self.folder / ".lock", taken))
            if self._scratch.exists():
                shutil.rmtree(self._scratch)
        except OSError as error:
            self._held.close()
            raise InputError(f"{self.folder} cannot be a workspace: {error.strerror}. Choose another.") from error
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def scratch(self) -> Path:
        """A new, empty folder, whose name can serve as an id."""
        folder = self._scratch / secrets.token_hex(6)
        self._scratch.mkdir(mode=0o700, exist_ok=True)
        folder.mkdir()
        return folder

    @contextmanager
    def temporary(self) -> Iterator[Path]:
        folder = self.scratch()
        try:
            yield folder
        finally:
            self.delete(folder)

    @contextmanager
    def attempt(self, folder: Path) -> Iterator[Path]:
        """Deletes the folder if the block fails."""
        try:
            yield folder
        except BaseException:
            self.delete(folder)
            raise

    def delete(self, folder: Path) -> None:
        """It is moved first, so that an interruption leaves no half of it, and the next start finishes the work."""
        if folder.exists():
            trash = self.scratch()
            folder.rename(trash / "deleted")
            shutil.rmtree(trash)

    def shortened(self, message: str) -> str:
        """A message that names uploaded files as the person knows them, not by their place in the workspace."""
        sep = re.escape(os.sep)
        source = f"{re.escape(str(self.folder))}{sep}[a-z]+{sep}{ID}{sep}source({sep})?"
        return re.sub(source, lambda found: "" if found[1] else "The upload", message)

    def _check_format(self) -> None:
        marker = self.folder / "workspace.json"
        if not any(not path.name.startswith(".") for path in self.folder.iterdir()):
            write_json(marker, {"format": FORMAT, "format_version": FORMAT_VERSION})
        try:
            stored = json.loads(marker.read_bytes())
            is_ours, is_newer = stored["format"] == FORMAT, stored["format_version"] > FORMAT_VERSION
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            is_ours = is_newer = False
        if not is_ours:
            raise InputError(f"{self.folder} holds other files and is no workspace. Name a new or empty folder.")
        if is_newer:
            raise InputError(f"{self.folder} was written by a newer Cavum. Upgrade Cavum to open it.")
