"""Finding the regions to measure in a mask, and refusing those that cannot be measured."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal, Self

import numpy as np

from cavum.compiled import kernel
from cavum.errors import UnsuitableError
from cavum.io.masks import Segment, label_values, read_segments
from cavum.io.options import Transform
from cavum.io.sources import is_volume_file
from cavum.radiomics.canvas import placed
from cavum.radiomics.settings import Settings
from cavum.radiomics.workers import Workers
from cavum.volume import Box, Grid, LabelMap, Scan
from cavum.volume.images import bounding_box

MAX_EXTENT = 20_000  # A run's length plus a grey level has to fit in 15 bits.

Labels = Sequence[int | str] | Literal["all", "first"]
"""Values or segment names; every label; or PyRadiomics' choice, which is 1 unless the mask has just one other."""


@dataclass(frozen=True, eq=False)
class Region:
    """The voxels `inside` the smallest `box` of `grid` that holds them."""

    inside: np.ndarray
    box: Box
    grid: Grid

    @classmethod
    def around(cls, inside: np.ndarray, box: Box, grid: Grid, problem: str) -> Self:
        """From a mask of any block. `problem` is the error's message if it is empty."""
        if (tight := bounding_box(inside)) is None:
            raise UnsuitableError(problem)
        return cls(np.ascontiguousarray(inside[tight]), placed(tight, box), grid)

    def check(self, settings: Settings, stage: str = "") -> Self:
        if max(self.inside.shape) > MAX_EXTENT:
            raise UnsuitableError(f"The region is longer than the limit of {MAX_EXTENT} voxels{stage}. Resample it.")
        count, extended = np.count_nonzero(self.inside), sum(n > 1 for n in self.inside.shape)
        if count == 1:
            raise UnsuitableError(f"The region is a single voxel{stage}. Draw a larger one.")
        if extended < settings.minimum_dimensions:
            raise UnsuitableError(
                f"The region extends along only {extended} of the axes{stage}, and minimumROIDimensions is "
                f"{settings.minimum_dimensions}. Draw a larger one, or lower that setting."
            )
        if count <= (settings.minimum_size or 0):
            raise UnsuitableError(
                f"The region has {count} voxels{stage}, and minimumROISize asks for more than {settings.minimum_size}. "
                "Draw a larger one, or lower that setting."
            )
        return self


@dataclass(frozen=True, eq=False)
class Choice:
    """A label that was asked for, with its region or else the reason why there is none."""

    label: int | str
    name: str | None
    region: Region | UnsuitableError
    layer: LabelMap | None = None


def choose_regions(
    mask: str | os.PathLike[str] | LabelMap,
    scan: Scan,
    settings: Settings,
    labels: Labels,
    workers: Workers,
    by_index: bool = False,
    transform: Transform | None = None,
) -> list[Choice]:
    """Regions lie on the scan's grid, unless they are to be resampled as PyRadiomics does it: from the mask's own."""
    grid = scan.grid
    filled: dict[int, tuple[Box, np.ndarray]] = {}
    if isinstance(mask, LabelMap) and mask.array.dtype.kind in "bui" and _coincide(mask.grid, grid, settings):
        # The usual case in a loop over loaded images: the mask is read once, and nothing of its size is made.
        layer = replace(mask, grid=grid)
        filled[id(layer)] = _filled_part(layer.array, workers)
        values = _values(filled[id(layer)][1])
        segments = [Segment(layer.names.get(value), value, layer) for value in sorted({*values, *layer.names})]
    else:
        segments = _read(mask if isinstance(mask, LabelMap) else Path(mask), scan, settings, by_index, transform)
    if labels == "all":
        wanted: list[tuple[int | str, Segment | None]] = [(one.value, one) for one in segments] or [(1, None)]
    else:
        keys = [segments[0].value if len(segments) == 1 else 1] if labels == "first" else labels
        wanted = [(key, _find(segments, key, settings.label_channel)) for key in dict.fromkeys(keys)]
    choices = []
    for key, segment in wanted:
        try:
            if segment is None:
                raise UnsuitableError(_absent(key, segments))
            if segment.cut_off:
                raise UnsuitableError("Part of the region lies outside the scan. Check that the two belong together.")
            layer, empty = segment.layer, f"Label {segment.value} has no voxel on the scan. Draw it, or leave it out."
            if id(layer) not in filled:
                filled[id(layer)] = _filled_part(layer.array, workers)
            box, part = filled[id(layer)]
            region = Region.around(part == segment.value, box, layer.grid, empty)
            choices.append(Choice(segment.value, segment.name, region, layer))
        except UnsuitableError as error:
            choices.append(Choice(segment.value, segment.name, error) if segment else Choice(key, None, error))
    return choices


def _read(
    mask: Path | LabelMap, scan: Scan, settings: Settings, by_index: bool, transform: Transform | None
) -> list[Segment]:
    from_own_grid = settings.spacing_mm and settings.convention == "pyradiomics"
    has_grid = isinstance(mask, LabelMap) or is_volume_file(mask)
    looks_first = has_grid and not by_index and (from_own_grid or settings.geometry_tolerance)
    own = read_segments(mask, transform=transform) if looks_first else []
    by_index = by_index or bool(own and _coincide(own[0].layer.grid, scan.grid, settings))
    aligned = read_segments(mask, scan, by_index=by_index, transform=transform)
    if by_index or not (own and from_own_grid):
        return aligned
    cut_off = {(segment.value, segment.name) for segment in aligned if segment.cut_off}
    return [replace(segment, cut_off=(segment.value, segment.name) in cut_off) for segment in own]


def _coincide(one: Grid, other: Grid, settings: Settings) -> bool:
    """Within `geometryTolerance` as ITK means it: in voxels for the origin and spacing, absolute for the direction."""
    if one.shape != other.shape or np.array_equal(one.affine, other.affine):
        return one.shape == other.shape
    tolerance = settings.geometry_tolerance or 1e-6
    apart_mm = np.abs([one.origin_mm - other.origin_mm, one.spacing_mm - other.spacing_mm]).max()
    return max(apart_mm / other.spacing_mm[2], np.abs(one.direction - other.direction).max()) <= tolerance


def _filled_part(array: np.ndarray, workers: Workers) -> tuple[Box, np.ndarray]:
    """The bounding box and a copy of it. The filled slices are found first, at the speed of memory."""
    bits = np.ascontiguousarray(array).view(f"u{array.itemsize}")
    planes = bits.reshape(len(bits), -1).view(np.uint8)
    planes.flags.writeable = False  # As a SimpleITK image is, so that one compilation serves both.
    parts = np.array_split(planes, workers.threads if array.nbytes > 1 << 23 else 1)
    slices = np.flatnonzero(np.concatenate(workers.gather([partial(_any_byte, part) for part in parts])))
    box: Box = (slice(0, 1),) * 3
    if len(slices):
        depth = slice(int(slices[0]), int(slices[-1]) + 1)
        box = depth, *(bounding_box(bits[depth].max(axis=0, keepdims=True) > 0) or box)[1:]
    return box, array[box].copy()


@kernel
def _any_byte(planes: np.ndarray) -> np.ndarray:
    """For each row. Memory delivers four stretches at once faster than one after the other."""
    found = np.empty(len(planes), np.uint8)
    quarter = planes.shape[1] // 4
    for z in range(len(planes)):
        plane, bits = planes[z], np.uint8(0)
        a, b, c, d = plane, plane[quarter:], plane[2 * quarter :], plane[3 * quarter :]
        for n in range(quarter):
            bits = np.uint8(bits | a[n] | b[n] | c[n] | d[n])
        for n in range(quarter, len(d)):
            bits = np.uint8(bits | d[n])
        found[z] = bits
    return found


def _values(part: np.ndarray) -> list[int]:
    highest = int(part.max())
    if highest and np.count_nonzero(part == highest) == np.count_nonzero(part):
        return [highest]
    return label_values(LabelMap(part, Grid.build(part.shape)))


def _find(segments: list[Segment], key: int | str, channel: int) -> Segment | None:
    """A value may come again in each layer of a Slicer segmentation: `channel` then says which is meant."""
    matches = [segment for segment in segments if key in (segment.value, segment.name)]
    layers = list(dict.fromkeys(id(segment.layer) for segment in segments))
    if channel >= max(len(layers), 1):
        raise UnsuitableError(f"label_channel is {channel}, and the mask's last layer is {len(layers) - 1}. Lower it.")
    return next((one for one in matches if len(matches) == 1 or id(one.layer) == layers[channel]), None)


def _absent(key: int | str, segments: list[Segment]) -> str:
    if not segments:
        return "The mask is empty. Check that the segmentation was saved."
    listed = ", ".join(f"{one.value} ({one.name})" if one.name else str(one.value) for one in segments[:30])
    return f"The mask has no label {key!r}. Choose one of {listed}{', ...' * (len(segments) > 30)}."
