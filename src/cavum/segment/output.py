"""One output of a network, from which a label map is drawn on any grid."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from cavum.volume import Box, Grid, LabelMap
from cavum.volume.images import Image, bounding_box
from cavum.volume.resample import interpolate, resample_labels, shifted_onto

OUTSIDE = -10.0
"""The logit of a voxel that is surely outside."""

_SLAB_VOXELS = 4_000_000


@dataclass(frozen=True)
class Output:
    """Per voxel: the logit of lying inside any label, and the label that it would be."""

    inside: np.ndarray
    label: np.ndarray
    grid: Grid

    def moved_to(self, grid: Grid) -> Output:
        """Logits are interpolated, not labels, so borders stay smooth on a finer grid."""
        box = self.grid.box_around(grid.corners_mm)
        logits = Image(self.inside, self.grid).crop(box)
        inside = shifted_onto(logits, grid, OUTSIDE)
        if inside is None:
            inside = interpolate(logits, grid, OUTSIDE, sitk.sitkLinear)
        return Output(inside, resample_labels(LabelMap(self.label, self.grid).crop(box), grid).array, grid)

    def on(self, grid: Grid) -> np.ndarray:
        """The labels on a grid, 0 outside them."""
        values = np.zeros(grid.shape, np.uint8)
        if occupied := bounding_box(self.inside > 0, margin=1):
            for slab in _slabs(grid.box_around(self.grid.crop(occupied).corners_mm)):
                part = self.moved_to(grid.crop(slab))
                values[slab] = part.label * (part.inside > 0)
        return values


def _slabs(box: Box) -> Iterator[Box]:
    """Parts of a block that are small enough to hold as floats."""
    if all(part.stop > part.start for part in box):
        step = max(_SLAB_VOXELS // ((box[1].stop - box[1].start) * (box[2].stop - box[2].start)), 1)
        for start in range(box[0].start, box[0].stop, step):
            yield (slice(start, min(start + step, box[0].stop)), *box[1:])
