"""Finding the cases in a folder, and pairing files by the case that their names stand for."""

import re
from dataclasses import dataclass
from pathlib import Path

from cavum.errors import InputError
from cavum.io.folders import File, is_archive, natural_order

_VOLUME = re.compile(
    r"(?P<case>[^.].*?)([_-](0000|img|image|ct|seg|segmentation|label|labels|mask|pred))?(\.seg)?\.(nii|nii\.gz|nrrd|nhdr|mha|mhd)",
    re.IGNORECASE,
)
_MASK = re.compile(r"(.*[_.-])?(seg|segmentation|labels?|mask|pred)\.(nii|nii\.gz|nrrd|nhdr|mha|mhd)", re.IGNORECASE)
_SCAN_FOLDERS = ("images", "imagestr", "scans")
_MASK_FOLDERS = ("labels", "labelstr", "masks", "segmentations")
_COMPANIONS = (".raw", ".zraw", ".label")


@dataclass(frozen=True)
class FolderCases:
    """Scans and masks by case, and the files and folders that are neither."""

    scans: dict[str, Path]
    masks: dict[str, Path]
    passed_over: list[Path]


def case_name(path: Path) -> str:
    """`P001_img.nrrd`, `P001_seg.nrrd` and `P001_0000.nii.gz` are all `P001`."""
    match = _VOLUME.fullmatch(path.name)
    return match["case"] if match else path.name


def files_by_case(folder: Path) -> dict[str, Path]:
    """The volumes in a folder, and its subfolders, each of which is taken for a DICOM series."""
    files: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        if _VOLUME.fullmatch(path.name) or (path.is_dir() and not path.name.startswith((".", "__"))):
            _add(files, case_name(path), path)
    return files


def cases_in(folder: Path, skipped: Path) -> FolderCases:
    """A case for each volume, zip archive and subfolder, either of `folder` or of its subfolder `images`.

    Masks lie in the subfolder `labels`, or beside their scans with names like `P001_seg.nrrd`. A subfolder that holds
    volumes stands for its one scan and its one mask; any other is taken for DICOM. `skipped` is no case.
    """
    found, top = FolderCases({}, {}, []), _entries(folder, skipped)
    of_scans, of_masks = (
        next((path for path in top if path.name.casefold() in names and path.is_dir()), None)
        for names in (_SCAN_FOLDERS, _MASK_FOLDERS)
    )
    if of_masks:
        found.masks.update(files_by_case(of_masks))
    if of_scans:
        found.passed_over.extend(path for path in top if path not in (of_scans, of_masks))
    for path in _entries(of_scans, skipped) if of_scans else top:
        if path == of_masks:
            continue
        if path.is_dir() and skipped.resolve().is_relative_to(path.resolve()):
            found.passed_over.append(path)
        elif path.is_dir():
            volumes = [inner for inner in _entries(path, skipped) if _VOLUME.fullmatch(inner.name)]
            for volume in volumes:
                _add(found.masks if _MASK.fullmatch(volume.name) else found.scans, path.name, volume)
            if all(_MASK.fullmatch(volume.name) for volume in volumes):
                _add(found.scans, path.name, path)
        elif is_archive(path):
            _add(found.scans, path.stem, path)
        elif _VOLUME.fullmatch(path.name):
            _add(found.masks if _MASK.fullmatch(path.name) else found.scans, case_name(path), path)
        elif not set(path.suffixes) & set(_COMPANIONS):
            found.passed_over.append(path)
    return found


def _entries(folder: Path, skipped: Path) -> list[Path]:
    try:
        shown = [path for path in folder.iterdir() if not path.name.startswith((".", "__"))]
    except OSError as error:
        raise InputError(f"{folder} cannot be read: {error.strerror}. Check its permissions.") from error
    wanted = (path for path in shown if not (path.is_dir() and path.resolve() == skipped.resolve()))
    return sorted(wanted, key=lambda path: natural_order(File(path)))


def _add(files: dict[str, Path], case: str, path: Path) -> None:
    if (first := files.setdefault(case, path)) != path:
        raise InputError(f"{first} and {path.name} both stand for the case {case}. Rename one.")
