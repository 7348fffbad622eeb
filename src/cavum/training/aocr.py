"""The layout of Kaggle's AOCR2024 appendicitis data, whose folders are named and nested differently in each copy."""

import re
from collections import Counter
from pathlib import Path

from cavum.errors import InputError
from cavum.io.tables import read_table
from cavum.io.tables_cells import listing
from cavum.training.case import Case

_SPLIT_FILE = "TrainValid_split.csv"
_FILE = re.compile(r"(?P<id>Zx[0-9A-F]{48})(?P<mask>_label)?\.nii(\.gz)?")
_SPLITS = {"train": "train", "valid": "validation"}


def aocr_split_file(folder: Path) -> Path | None:
    """The table that marks a folder as AOCR2024, in it or up to two levels down."""
    return next((path for depth in range(3) for path in sorted(folder.glob("*/" * depth + _SPLIT_FILE))), None)


def aocr_cases(folder: Path, split_file: Path) -> list[Case]:
    """The scans that the table lists. The test sets are not listed, and stay unread.

    In a mask, 1 is the inflamed appendix and 2, where it occurs, fat stranding. A scan without appendicitis has an
    empty mask, so a model learns to pass a normal appendix over.
    """
    images: dict[str, Path] = {}
    masks: dict[str, Path] = {}
    for path in sorted(folder.rglob("Zx*.nii*")):
        if path.is_file() and (match := _FILE.fullmatch(path.name)):
            first = (masks if match["mask"] else images).setdefault(match["id"], path)
            if first != path:
                raise InputError(f"{first} and {path} are the same case. Remove one.")
    table = read_table(split_file)
    ids, groups = table.column("id"), [group.lower() for group in table.column("group")]
    if unknown := sorted(set(groups) - _SPLITS.keys()):
        raise InputError(f"{split_file} has the group {unknown[0]!r}. Use Train or Valid.")
    if twice := [name for name, count in Counter(ids).items() if count > 1]:
        raise InputError(f"{split_file} lists {listing(twice, 3)} twice. Remove one row of each.")
    if "train" not in groups:
        raise InputError(f"{split_file} has no row in the group Train, so there is no case to train on.")
    if lacking := [name for name in ids if name not in images or name not in masks]:
        raise InputError(
            f"In {folder}, these cases lack an image or a mask: {listing(lacking, 3)}. "
            f"Unpack the whole download there, or remove their rows from {split_file.name}."
        )
    return [Case(name, images[name], masks[name], _SPLITS[group]) for name, group in zip(ids, groups, strict=True)]
