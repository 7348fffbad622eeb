"""Finding what a path holds."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from cavum.errors import InputError
from cavum.io.folders import File, files_in, is_archive
from cavum.io.options import ScanOptions
from cavum.io.pictures import PICTURE_ENDINGS

if TYPE_CHECKING:
    from cavum.io.dicom.series import Contents

_FORMATS = {".nii": "NIfTI", ".nii.gz": "NIfTI", ".nrrd": "NRRD", ".nhdr": "NRRD", ".mha": "MHA", ".mhd": "MHA"}


def readable(source: str | Path) -> Path:
    """The path of a folder, or of a file that can be opened and is not empty."""
    path = Path(source)
    try:
        if path.is_dir():
            return path
        if not path.is_file():
            raise InputError(f"{path} does not exist or is not a file. Check the path.")
        with path.open("rb") as file:
            if not file.read(1):
                raise InputError(f"{path} is empty. Copy or export it again.")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path and its permissions.") from error
    return path


def volume_format(path: Path) -> str | None:
    """The format that a file's name announces, if it is one of these."""
    return next((name for ending, name in _FORMATS.items() if path.name.lower().endswith(ending)), None)


def is_volume_file(path: Path) -> bool:
    return bool(volume_format(path)) and not path.is_dir()


@contextmanager
def slices_at(path: Path, options: ScanOptions) -> Iterator["Contents | list[File]"]:
    """The DICOM series at a path or, if there are none or a plane was stated, its pictures."""
    if path.is_dir() or is_archive(path) or path.name.upper() == "DICOMDIR":
        with files_in(path if path.is_dir() or is_archive(path) else path.parent) as files:
            yield _sorted_out(path, files, options)
    elif path.suffix.lower() in PICTURE_ENDINGS:
        raise InputError(f"{path} is a single picture. Give the folder that holds the whole stack.")
    else:
        yield _series_of(path)


def _sorted_out(path: Path, files: list[File], options: ScanOptions) -> "Contents | list[File]":
    pictures = [file for file in files if file.path.suffix.lower() in PICTURE_ENDINGS]
    if pictures and options.plane:
        return pictures
    from cavum.io.dicom.series import find_series

    contents = find_series(files)
    if contents.series:
        return contents
    if inner := [str(file) for file in files if volume_format(file.path) or is_archive(file.path)]:
        listed = ", ".join(inner[:3]) + (f" and {len(inner) - 3} more" if len(inner) > 3 else "")
        remedy = "Unpack it and give one of them." if is_archive(path) else "Give one of them."
        raise InputError(f"{path} holds no DICOM slices, but it holds {listed}. {remedy}")
    if pictures or contents.broken:
        return pictures or contents
    raise InputError(f"{path} holds no DICOM files and no pictures. Give the folder that holds the scan.")


def _series_of(path: Path) -> "Contents":
    """One slice stands for its series in the same folder; a file of several frames stands for itself."""
    from cavum.io.dicom.series import Contents, find_series

    own = find_series([File(path)])
    if not own.series and not own.broken:
        raise InputError(f"{path} is not DICOM, NIfTI, NRRD, MHA or a zip archive. Export the scan as one of these.")
    if not own.series or own.series[0].unusable or own.series[0].header.count > 1:
        return own
    beside = [File(other) for other in sorted(path.parent.iterdir()) if other.is_file()]
    found = find_series(beside)
    return Contents([series for series in found.series if series.uid == own.series[0].uid], found.broken)
