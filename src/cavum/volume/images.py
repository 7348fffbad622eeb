"""The two kinds of image. They are different types so that labels are never interpolated like intensities."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from cavum.volume.grid import Box, Grid

PADDING_BELOW_HU = -1400
"""Scanners fill what lies outside the field of view with -1500, -2000 or -3024. That is neither air nor tissue."""

PADDING_HU = -2048
"""What Cavum writes where a scan has no data."""


@dataclass(frozen=True, eq=False)
class Image:
    """A three-dimensional array with its grid."""

    array: np.ndarray
    grid: Grid

    def __post_init__(self) -> None:
        if self.array.shape != self.grid.shape:
            raise ValueError(f"an array of shape {self.array.shape} does not fit a grid of shape {self.grid.shape}")

    def crop(self, box: Box) -> Self:
        return replace(self, array=self.array[box], grid=self.grid.crop(box))

    def transpose(self, axes: Sequence[int]) -> Self:
        return replace(self, array=self.array.transpose(axes), grid=self.grid.transpose(axes))

    def moved(self, transform: np.ndarray) -> Self:
        return replace(self, grid=self.grid.moved(transform))


@dataclass(frozen=True, eq=False)
class Scan(Image):
    """Intensities: Hounsfield units for a CT.

    `modality` is DICOM's code, or None where the file does not say. `not_hu` is the reader's reason why the values
    are not Hounsfield units. `window_hu` is the range that survives in pictures exported with a display window.
    `slice_mm` is the thickness, or the widest step, of the acquired slices where that may differ from the grid's
    spacing. `warnings` are what the reader found wrong and worked around. `source` names the series, never the patient.
    `uids` are those of a DICOM series and of its frame of reference, by which a DICOM mask names its scan.
    """

    modality: str | None = None
    not_hu: str | None = None
    window_hu: tuple[float, float] | None = None
    slice_mm: float | None = None
    warnings: tuple[str, ...] = ()
    source: str = ""
    uids: frozenset[str] = frozenset()

    @property
    def in_view(self) -> np.ndarray:
        return self.array > PADDING_BELOW_HU


@dataclass(frozen=True, eq=False)
class LabelMap(Image):
    """Whole numbers, 0 for background, with the names that are known for them."""

    names: Mapping[int, str] = field(default_factory=dict)


def bounding_box(mask: np.ndarray, margin: int | Sequence[int] | np.ndarray = 0) -> Box | None:
    """The smallest block that holds every non-zero voxel, plus a margin in voxels. None for an empty mask."""
    slices = np.flatnonzero(mask.any(axis=(1, 2)))
    if not slices.size:
        return None
    plane = np.asarray(mask[slices[0] : slices[-1] + 1].any(axis=0))
    filled = (slices, np.flatnonzero(plane.any(axis=1)), np.flatnonzero(plane.any(axis=0)))
    return tuple(
        slice(max(int(found[0] - extra), 0), min(int(found[-1] + 1 + extra), n))
        for found, extra, n in zip(filled, np.broadcast_to(margin, 3), mask.shape, strict=True)
    )
