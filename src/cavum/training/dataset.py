"""Finding the labelled scans of a data set, whatever its layout."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from cavum.errors import InputError
from cavum.io.cases import case_name, files_by_case
from cavum.io.sources import readable
from cavum.io.tables_cells import listing
from cavum.training.aocr import aocr_cases, aocr_split_file
from cavum.training.case import Case
from cavum.training.decathlon import Description, read_description
from cavum.training.manifest import manifest_cases
from cavum.training.splits import assigned, read_split_file, table_in, with_validation
from cavum.training.teknofest import teknofest_cases

__all__ = ["Case", "all_cases", "find_cases"]

_LAYOUTS = (("images", "labels"), ("images", "masks"), ("imagesTr", "labelsTr"))


def find_cases(dataset: Path, validation_share: float, seed: int) -> list[Case]:
    """The cases for training and validation. Test cases are left out, and never opened."""
    cases = [case for case in all_cases(dataset, validation_share, seed) if case.split != "test"]
    if not any(case.split == "train" for case in cases):
        raise InputError(f"{dataset} holds no case to train on.")
    return cases


def all_cases(dataset: Path, validation_share: float, seed: int) -> list[Case]:
    """By name. Unless the data set names validation cases, a share of the training cases is drawn for that."""
    cases = _listed(readable(dataset))
    if not cases:
        raise InputError(f"{dataset} holds no case. A scan is a NIfTI, NRRD or MHA file, or a DICOM folder.")
    if not any(case.split == "validation" for case in cases):
        training = with_validation([case for case in cases if case.split == "train"], validation_share, seed)
        cases = [*training, *(case for case in cases if case.split == "test")]
    return sorted(cases, key=lambda case: case.name)


def _listed(dataset: Path) -> list[Case]:
    description = read_description(dataset if dataset.is_dir() else dataset.parent)
    cases = _in_folder(dataset, description) if dataset.is_dir() else manifest_cases(dataset)
    return [replace(case, names=description.names or case.names) for case in cases]


def _in_folder(folder: Path, description: Description) -> list[Case]:
    layout = next((pair for pair in _LAYOUTS if all((folder / part).is_dir() for part in pair)), None)
    if table := table_in(folder, "manifest"):
        cases = manifest_cases(table)
    elif layout or description.listed:
        return _paired(folder, layout, description)
    else:
        cases = aocr_cases(folder, table) if (table := aocr_split_file(folder)) else teknofest_cases(folder)
    if not cases:
        raise InputError(
            f"{folder} is not a data set: it needs the folders images and labels, or imagesTr and labelsTr, or a "
            "manifest.csv with the columns image and mask, or the table of AOCR2024 or TEKNOFEST."
        )
    return assigned(cases, read_split_file(folder, {case.name for case in cases}))


def _paired(folder: Path, layout: tuple[str, str] | None, description: Description) -> list[Case]:
    """As `dataset.json` pairs them, and the rest by name."""
    files_in = cache(files_by_case)

    def file_of(written: str) -> Path:
        """nnU-Net 1 lists an image without its _0000."""
        path = folder / written.replace("\\", "/")
        if not path.exists() and not (path.parent.is_dir() and case_name(path) in files_in(path.parent)):
            raise InputError(f"{folder / 'dataset.json'} lists {written}, which is not there. Add it or remove it.")
        return path if path.exists() else files_in(path.parent)[case_name(path)]

    cases: dict[str, Case] = {}
    for image, mask, split in description.listed:
        case = Case(case_name(file_of(image)), file_of(image), file_of(mask), split)
        if cases.setdefault(case.name, case) is not case:
            raise InputError(f"{folder / 'dataset.json'} lists the case {case.name} twice. Remove or rename one.")
    used = {path for case in cases.values() for path in (case.image, case.mask)}
    images, masks = (
        {name: path for name, path in (files_in(folder / part) if part else {}).items() if path not in used}
        for part in layout or ("", "")
    )
    given = read_split_file(folder, dict.fromkeys([*cases, *images]))
    unpaired = [n for n in sorted(images.keys() ^ masks.keys()) if given.get(n, ("",))[0] not in ("test", "exclude")]
    if unpaired:
        raise InputError(
            f"In {folder}, these cases lack either an image or labels: {listing(unpaired, 20)}. "
            "Add what is missing, or give them the split exclude in split.csv."
        )
    paired = [Case(name, images[name], masks[name]) for name in images if name in masks]
    return assigned([*cases.values(), *paired], given)
