"""A digest of everything that a case's result depends on.

Files count by their content. Sizes and dates would miss a mask that was corrected and then copied with its date.
"""

import hashlib
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from cavum import __version__
from cavum.cohort.task import Job, Task
from cavum.errors import InputError
from cavum.io.folders import File, files_in, is_archive
from cavum.io.sources import is_volume_file, volume_format
from cavum.io.voxels import data_file, header_lines

_DATA_FILE = re.compile(r"(?:data ?file\s*:|ElementDataFile\s*=)\s*(.+)", re.IGNORECASE)


def fingerprint(job: Job, task: Task) -> str:
    digests = {path: content_digest(path) for path in dict.fromkeys(task.inputs)}
    parts = [__version__, job.name, job.settings, task.case, task.settings, [digests[path] for path in task.inputs]]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def content_digest(source: Path) -> str:
    """Of every file that reading `source` opens, with its name but not its place. One that is missing counts too."""
    whole = hashlib.sha256()
    try:
        for name, path in _files_of(source):
            whole.update(ascii(name).encode())
            if path.is_file():
                with path.open("rb") as file:
                    whole.update(hashlib.file_digest(file, "sha256").digest())
    except OSError as error:
        raise InputError(
            f"{error.filename or source} cannot be read: {error.strerror}. Check its permissions."
        ) from error
    return whole.hexdigest()


def _files_of(source: Path) -> Iterable[tuple[str, Path]]:
    if source.is_dir():
        with files_in(source) as files:
            return [(file.path.relative_to(source).as_posix(), file.path) for file in files]
    if source.name.upper() == "DICOMDIR":
        return _files_of(source.parent)
    return [(path.name, path) for path in (source, *(_companions(source) if source.is_file() else ()))]


def _companions(file: Path) -> list[Path]:
    """A mask's label names, a header's voxels, or the other slices of a series."""
    if is_volume_file(file):
        return [file.with_name(file.name.removesuffix(".gz")).with_suffix(".label"), *_detached_voxels(file)]
    if is_archive(file):
        return []
    from cavum.io.dicom.series import find_series

    series = find_series([File(file)]).series
    is_slice = series and not series[0].unusable and series[0].header.count == 1
    return sorted(file.parent.iterdir()) if is_slice else []


def _detached_voxels(header: Path) -> list[Path]:
    if volume_format(header) == "NIfTI":
        return []
    with header.open("rb") as file, suppress(ValueError):  # The job's reader says what is wrong with a header.
        lines = header_lines(file)
        for line in takewhile(bool, lines) if volume_format(header) == "NRRD" else lines:
            if found := _DATA_FILE.fullmatch(line.strip()):
                return [] if found[1].upper() == "LOCAL" else [data_file(header, found[1])]
    return []
