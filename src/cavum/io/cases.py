"""Pairing the files of two folders by the case that their names stand for."""

import re
from pathlib import Path

from cavum.errors import InputError

_VOLUME = re.compile(
    r"(?P<case>[^.].*?)([_-](0000|img|image|ct|seg|label|labels|mask|pred))?(\.seg)?\.(nii|nii\.gz|nrrd|nhdr|mha|mhd)",
    re.IGNORECASE,
)


def case_name(path: Path) -> str:
    """`P001_img.nrrd`, `P001_seg.nrrd` and `P001_0000.nii.gz` are all `P001`."""
    match = _VOLUME.fullmatch(path.name)
    return match["case"] if match else path.name


def files_by_case(folder: Path) -> dict[str, Path]:
    """The volumes in a folder, and its subfolders, each of which is taken for a DICOM series."""
    files: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        if _VOLUME.fullmatch(path.name) or (path.is_dir() and not path.name.startswith((".", "__"))):
            first = files.setdefault(case_name(path), path)
            if first != path:
                raise InputError(f"{first} and {path.name} both stand for the case {case_name(path)}. Rename one.")
    return files
