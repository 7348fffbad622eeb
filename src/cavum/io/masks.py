"""Reading a mask, whatever its format, onto a scan's grid."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cavum.io.volumes import read_volume
from cavum.volume import Grid, LabelMap, Scan
from cavum.volume.resample import resample_labels


@dataclass(frozen=True, eq=False)
class Segment:
    """One structure: the voxels of `layer` that hold `value`. `name` is None where the file gives none."""

    name: str | None
    value: int
    layer: LabelMap

    @property
    def mask(self) -> LabelMap:
        """1 inside and 0 outside."""
        names = {1: self.name} if self.name else {}
        return LabelMap((self.layer.array == self.value).view(np.uint8), self.layer.grid, names)


def read_mask(source: str | Path | LabelMap, like: Scan | Grid | None = None, *, by_index: bool = False) -> LabelMap:
    labels = source if isinstance(source, LabelMap) else LabelMap(*read_volume(Path(source)))
    if like is None:
        return labels
    grid = like.grid if isinstance(like, Scan) else like
    return replace(labels, grid=grid) if by_index else resample_labels(labels, grid)


def read_segments(
    source: str | Path | LabelMap, like: Scan | Grid | None = None, *, by_index: bool = False
) -> list[Segment]:
    labels = read_mask(source, like, by_index=by_index)
    return [Segment(labels.names.get(value), value, labels) for value in label_values(labels)]


def label_values(labels: LabelMap) -> list[int]:
    """The non-zero values that occur, in rising order."""
    return [int(value) for value in np.unique(labels.array[labels.array != 0])]


def only_label(labels: LabelMap) -> int | None:
    """The label of a mask with one non-zero value, be it 1 or 255. None if there are none or several."""
    values = label_values(labels)
    return values[0] if len(values) == 1 else None
