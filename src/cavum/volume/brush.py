"""Painting a label map with strokes that are stated in patient space, so that the stored axes do not matter."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from cavum.errors import SettingsError
from cavum.volume.images import LabelMap, Scan

MAX_RADIUS_MM = 25.0
MAX_LENGTH_MM = 20_000.0

_Point = tuple[float, float, float]


@dataclass(frozen=True)
class Stroke:
    """A ball of `radius_mm` dragged along `points_mm`. It writes `label`, so 0 erases.

    `slice_mm` makes the ball a disc: it is the step from the first point's slice to the next one. With `below_hu`,
    denser voxels are spared.
    """

    label: int
    points_mm: tuple[_Point, ...]
    radius_mm: float
    slice_mm: _Point | None = None
    below_hu: float | None = None

    def __post_init__(self) -> None:
        if not 0 < self.radius_mm <= MAX_RADIUS_MM:
            raise SettingsError(f"The brush's radius must be above 0 and at most {MAX_RADIUS_MM:g} mm.")
        if not len(self.points_mm) or not np.isfinite(self.points_mm).all():
            raise SettingsError("A stroke needs one point or more, each three numbers in millimetres (LPS).")
        if np.linalg.norm(np.diff(self.points_mm, axis=0), axis=1).sum() > MAX_LENGTH_MM:
            raise SettingsError(f"A stroke may be {MAX_LENGTH_MM / 1000:g} m long at most. Paint it in parts.")
        if self.slice_mm is not None and not 0 < np.linalg.norm(self.slice_mm) < np.inf:
            raise SettingsError("A stroke within a slice needs the step to the next slice, in millimetres.")


def painted(labels: LabelMap, strokes: Iterable[Stroke], scan: Scan) -> LabelMap:
    """A copy with the strokes on it, in their order. The labels lie on the scan's grid. Padding is never painted."""
    array = labels.array.copy()
    for stroke in strokes:
        if stroke.label and stroke.label not in labels.names:
            raise SettingsError(f"There is no label {stroke.label} to paint with.")
        points = np.array(stroke.points_mm, float)
        reach_mm = max(stroke.radius_mm, float(np.linalg.norm(stroke.slice_mm or 0)))
        for start, end in itertools.pairwise([points[0], *points]):
            box = scan.grid.box_around([start, end], reach_mm)
            part = scan.crop(box)
            voxels_mm = part.grid.to_points(np.moveaxis(np.indices(part.grid.shape), 0, -1))
            touched = _within(stroke, voxels_mm - start, end - start) & part.in_view
            if stroke.below_hu is not None:
                touched &= part.array < stroke.below_hu
            array[box][touched] = stroke.label
    return replace(labels, array=array)


def _within(stroke: Stroke, offsets: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Which offsets from a point of the stroke the brush meets on its step to the next point."""
    in_slice = np.ones(offsets.shape[:-1], bool)
    if stroke.slice_mm is not None:
        across = np.array(stroke.slice_mm)
        slices = offsets @ across / (across @ across)
        # Shifted a little, so that a voxel midway between two slices belongs to one of them whatever the rounding.
        in_slice = np.abs(slices - 0.01) < 0.5
        offsets = offsets - slices[..., None] * across
    along = np.clip(offsets @ step / max(step @ step, 1e-12), 0, 1)
    return in_slice & (np.linalg.norm(offsets - along[..., None] * step, axis=-1) <= stroke.radius_mm)
