"""Sending a result's files."""

import mimetypes
import shutil
from pathlib import Path

from starlette.background import BackgroundTask
from starlette.responses import FileResponse, Response

from cavum.web.refusals import Missing
from cavum.web.workspace import Workspace

_APART = "sandbox allow-scripts allow-modals allow-downloads"
"""A report runs its own scripts, but not with the app's origin."""


def one_file(folder: Path, name: str, prefix: str, *, inline: bool = False) -> Response:
    """The name is looked up among the folder's files and never joined to it. It is read at once: it may be replaced."""
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    if name not in files:
        raise Missing("The result has no such file.")
    kind, packing = mimetypes.guess_type(name)
    disposition = f'{"inline" if inline else "attachment"}; filename="{prefix}-{files[name].name}"'
    return Response(
        files[name].read_bytes(),
        media_type=kind if kind and not packing else "application/octet-stream",
        headers={"Content-Disposition": disposition, "Content-Security-Policy": _APART},
    )


def zipped(workspace: Workspace, folder: Path, name: str) -> Response:
    with workspace.attempt(workspace.scratch()) as scratch:
        archive = shutil.make_archive(str(scratch / name), "zip", folder)
    return FileResponse(archive, filename=f"{name}.zip", background=BackgroundTask(workspace.delete, scratch))
