"""One labelled scan of a data set."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cavum.errors import InputError
from cavum.io.hounsfield import require_hounsfield
from cavum.io.masks import read_mask, with_255_as_1
from cavum.io.scans import read_scan
from cavum.training.recipe import Corrections
from cavum.training.slice_boxes import SliceBox, read_boxed
from cavum.volume import LabelMap, Scan
from cavum.volume.orientation import reorient

Names = tuple[tuple[int, str], ...]
"""Label values and their names."""


@dataclass(frozen=True)
class Case:
    """`split` is train, validation or test. `patient` is empty for a scan that is its patient's only one.

    With `boxes_only` the labels are filled boxes, not outlines. They come from `boxes` where that is not None, and
    `mask` is then the table that listed them. `names` are the data set's own.
    """

    name: str
    image: Path
    mask: Path
    split: str = "train"
    boxes_only: bool = False
    patient: str = ""
    names: Names = ()
    boxes: tuple[SliceBox, ...] | None = None

    @property
    def group(self) -> str:
        """What the cases that must stay on one side of a split have in common."""
        return self.patient or self.name

    def read(self, corrections: Corrections) -> tuple[Scan, LabelMap]:
        """The scan and its labels, both axial."""
        scan, labels = self.read_as_stored(corrections)
        require_hounsfield(scan)
        return reorient(scan), reorient(labels)

    def read_as_stored(self, corrections: Corrections) -> tuple[Scan, LabelMap]:
        """On the scan's own grid, whatever its values."""
        if self.boxes is None:
            scan = read_scan(self.image)
            labels = read_mask(self.mask, scan, by_index=self.name in corrections.align_by_index)
        else:
            scan, labels = read_boxed(self.image, self.boxes)
        if len(self.names) < 2 or 255 not in dict(self.names):
            labels = with_255_as_1(labels)
        if new := corrections.relabel.get(self.name):
            labels = self._relabelled(labels, new)
        return scan, replace(labels, names={**labels.names, **dict(self.names)})

    def _relabelled(self, labels: LabelMap, new: tuple[int, ...]) -> LabelMap:
        for value in (labels.array.min(), labels.array.max()):
            if not 0 <= value < len(new):
                raise InputError(f"{self.mask} holds the value {value}, which relabel does not list.")
        if not 0 <= min(new) <= max(new) <= 255:
            raise InputError(f"The new values that relabel lists for {self.name} must lie from 0 to 255.")
        names = {new[old]: name for old, name in labels.names.items() if old < len(new) and new[old]}
        return LabelMap(np.array(new, np.uint8)[labels.array], labels.grid, names)
