"""Finding the labelled scans in a folder, and reading one."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cavum.errors import InputError
from cavum.io.cases import files_by_case
from cavum.io.hounsfield import require_hounsfield
from cavum.io.masks import read_mask, with_255_as_1
from cavum.io.scans import read_scan
from cavum.io.tables import read_table
from cavum.training.aocr import aocr_cases, aocr_split_file
from cavum.training.recipe import Corrections
from cavum.volume import LabelMap, Scan
from cavum.volume.orientation import reorient

_LAYOUTS = (("images", "labels"), ("imagesTr", "labelsTr"))
_SPLITS = ("train", "validation", "test")


@dataclass(frozen=True)
class Case:
    name: str
    image: Path
    mask: Path
    split: str
    boxes_only: bool = False

    def read(self, corrections: Corrections) -> tuple[Scan, LabelMap]:
        """The scan and its labels, both axial."""
        scan = read_scan(self.image)
        require_hounsfield(scan)
        labels = with_255_as_1(read_mask(self.mask, scan, by_index=self.name in corrections.align_by_index))
        if new := corrections.relabel.get(self.name):
            if labels.array.max() >= len(new):
                raise InputError(f"{self.mask} holds the value {labels.array.max()}, which relabel does not list.")
            labels = replace(labels, array=np.array(new, np.uint8)[labels.array])
        return reorient(scan), reorient(labels)


def find_cases(folder: Path, validation_share: float, seed: int) -> list[Case]:
    """The cases for training and validation. Those that `split.csv` calls test are left out, and never opened."""
    layout = next((pair for pair in _LAYOUTS if all((folder / part).is_dir() for part in pair)), None)
    if layout is None and (split_file := aocr_split_file(folder)):
        return [Case(*case) for case in aocr_cases(folder, split_file)]
    if layout is None:
        raise InputError(
            f"{folder} is not a data set: it needs the folders images and labels, or imagesTr and labelsTr."
        )
    images, masks = (files_by_case(folder / part) for part in layout)
    splits = _read_splits(folder / "split.csv", list(images))
    images, masks = ({n: file for n, file in files.items() if splits.get(n) != "test"} for files in (images, masks))
    if unpaired := sorted(images.keys() ^ masks.keys()):
        raise InputError(f"In {folder}, these cases lack either an image or labels: {', '.join(unpaired)}.")
    if "validation" not in splits.values():
        held_out = np.random.default_rng(seed).permutation(sorted(images))[: round(validation_share * len(images))]
        splits |= dict.fromkeys(held_out.tolist(), "validation")
    cases = [Case(name, images[name], masks[name], splits[name]) for name in sorted(images)]
    if not any(case.split == "train" for case in cases):
        raise InputError(f"{folder} holds no case to train on.")
    return cases


def _read_splits(path: Path, names: list[str]) -> dict[str, str]:
    if not path.exists():
        return dict.fromkeys(names, "train")
    table = read_table(path)
    splits: dict[str, str] = {}
    for name, written in zip(table.column("case"), table.column("split"), strict=True):
        split = re.sub("^val(id)?$", "validation", written.lower())
        if split not in _SPLITS:
            raise InputError(f"{path} gives {name} the split {written!r}. Use {', '.join(_SPLITS)}.")
        if splits.setdefault(name, split) != split:
            raise InputError(f"{path} lists {name} as both {splits[name]} and {split}.")
    if missing := [name for name in names if name not in splits]:
        raise InputError(f"{path} does not list {', '.join(missing)}. Give every case a split.")
    return splits
