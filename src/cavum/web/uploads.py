"""Files on their way in. They become a case or a study only once all have arrived."""

import shutil
from collections.abc import AsyncIterable
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from cavum.errors import InputError
from cavum.web.limits import MAX_UPLOAD_BYTES, MAX_UPLOAD_FILES
from cavum.web.refusals import Missing, TooLarge
from cavum.web.workspace import Workspace


@dataclass
class _Upload:
    """What has been announced but not yet begun, and how many files have yet to end."""

    folder: Path
    files: int
    bytes: int
    unfinished: int


class Uploads:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._open: dict[str, _Upload] = {}

    def begin(self, files: int, size: int) -> str:
        if files > MAX_UPLOAD_FILES or size > MAX_UPLOAD_BYTES:
            raise TooLarge(
                f"This is {files:,} files and {size / 2**30:.1f} GiB. The limits are {MAX_UPLOAD_FILES:,} files and "
                f"{MAX_UPLOAD_BYTES // 2**30} GiB. Drop the folder of one scan."
            )
        if size > shutil.disk_usage(self._workspace.folder).free:
            raise TooLarge("The disk of the workspace has no room for this. Delete some cases first.")
        folder = self._workspace.scratch()
        self._open[folder.name] = _Upload(folder, files, size, files)
        return folder.name

    async def receive(self, id: str, name: str, size: int, chunks: AsyncIterable[bytes]) -> None:
        upload, parts = self._find(id), PureWindowsPath(name)  # splits at both kinds of slash
        if parts.anchor or not parts.parts or any(not part.strip(". ") or "\0" in part for part in parts.parts):
            raise InputError(f"The name {name!r} lies outside the upload's folder.")
        if upload.files < 1 or size > upload.bytes:
            raise TooLarge("The upload holds more than was announced.")
        upload.files, upload.bytes = upload.files - 1, upload.bytes - size
        # On Windows a colon would start a drive or a stream.
        path = upload.folder.joinpath("source", *(part.replace(":", "_") for part in parts.parts))
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                async for chunk in chunks:
                    file.write(chunk)
        except OSError as error:
            raise InputError(f"{name} cannot be stored: {error.strerror}. Rename it, or free some space.") from error
        upload.unfinished -= 1

    def take(self, id: str) -> Path:
        """The folder that holds `source/`. It is the caller's from now on."""
        if missing := self._find(id).unfinished:
            raise InputError(f"{missing:,} of the files did not arrive. Drop them all again.")
        return self._open.pop(id).folder

    def cancel(self, id: str) -> None:
        if upload := self._open.pop(id, None):
            self._workspace.delete(upload.folder)

    def _find(self, id: str) -> _Upload:
        if id not in self._open:
            raise Missing("This upload is over. Drop the files again.")
        return self._open[id]
