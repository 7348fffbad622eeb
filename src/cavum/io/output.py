"""Writing results so that a killed run leaves nothing that looks finished, and no input is overwritten."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from cavum.errors import InputError, SettingsError


def refuse_overwrite(outputs: Iterable[Path], inputs: Iterable[object]) -> None:
    """Raise if an output is one of the inputs. Inputs that are loaded objects, not paths, are passed over."""
    read = [Path(item) for item in inputs if isinstance(item, str | os.PathLike) and Path(item).exists()]
    for output in outputs:
        if output.exists() and any(output.samefile(path) for path in read):
            raise SettingsError(f"{output} is an input and would be overwritten. Choose another output.")


def refuse_file(folder: Path) -> None:
    """Raise if a file stands where the output folder, or one above it, should be."""
    if file := next((path for path in (folder, *folder.parents) if path.exists() and not path.is_dir()), None):
        raise SettingsError(f"{file} is a file, and the output needs a folder. Choose another output.")


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Yield a temporary name beside `path`, with the same ending, and rename it once the block succeeds."""
    partial = path.parent / f".partial-{uuid4().hex[:8]}-{path.name}"
    try:
        if path.is_dir():
            raise OSError("it is a folder")
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        # Windows denies the renaming while a spreadsheet or a viewer holds the earlier file open.
        remedy = "Close it if it is open, or choose" if isinstance(error, PermissionError) else "Choose"
        raise InputError(f"{path} cannot be written: {error.strerror or error}. {remedy} another output.") from error


def remove(path: Path) -> None:
    """Delete an earlier run's output, if there is one."""
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be replaced: {error.strerror}. Close it, or choose another output.") from error


def write_text(path: Path, text: str) -> None:
    with writing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, document: object) -> None:
    """Write strict JSON: an unknown must be None, never NaN."""
    write_text(path, json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False) + "\n")
