"""DICOM Segmentation objects: binary, fractional and label map."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from cavum.errors import InputError
from cavum.io.dicom.elements import integer, number, text
from cavum.io.dicom.headers import Frame, Header, frames_of, functional_group
from cavum.io.dicom.phases import SAME_POSITION_MM
from cavum.io.dicom.pixels import stored_frames
from cavum.io.limits import check_voxels
from cavum.io.segments import Layers, Segment
from cavum.io.slabs import draw_slab, slab_bounds
from cavum.volume import Grid
from cavum.volume.images import bounding_box


def read_seg(header: Header, grid: Grid | None) -> list[Segment]:
    """On `grid`, or on one that just holds the frames. A fractional segment is cut at one half."""
    frames = frames_of(header)
    if not all(frame.is_placed for frame in frames):
        raise InputError(f"{header.file} does not say where its frames lie in the patient. Export it again.")
    direction = frames[0].direction
    depths = np.array([frame.position_mm for frame in frames]) @ direction[:, 0]
    ordered = np.sort(depths)
    planes = ordered[np.diff(ordered, prepend=-np.inf) > SAME_POSITION_MM]
    step_mm = _step_mm(frames[0], planes)
    bounds = slab_bounds(planes, step_mm)[np.searchsorted(planes, depths, side="right") - 1]
    grid = grid or _own_grid(frames, step_mm)

    pieces = defaultdict(list)
    for frame, value, shape in _shapes(header, frames):
        if box := bounding_box(shape[None]):
            plane = Grid.build((1, *header.shape), [step_mm, *frame.pixel_mm], frame.position_mm, direction)
            pieces[value].append((shape[box[1:]].copy(), plane.crop(box), bounds[frame.index]))
    names = {int(item.SegmentNumber): text(item, "SegmentLabel") for item in header.dataset.SegmentSequence}
    values = sorted((names.keys() | pieces.keys()) - {0})
    layers = Layers(grid, values)
    for value in values:
        inside = np.zeros(grid.shape, bool)
        lost = [draw_slab(inside, grid, *piece) for piece in pieces[value]]
        layers.add(names.get(value) or None, value, inside, cut_off=any(lost))
    return layers.segments


def _shapes(header: Header, frames: list[Frame]) -> Iterator[tuple[Frame, int, np.ndarray]]:
    kind = header.code("SegmentationType")
    full = (integer(header.dataset, "MaximumFractionalValue") or 255) if kind == "FRACTIONAL" else 1
    for frame, stored in zip(frames, stored_frames(header), strict=True):
        if kind == "LABELMAP":
            for value in np.unique(stored[stored > 0]).tolist():
                yield frame, value, stored == value
        else:
            segment = functional_group(header, frame.index, "SegmentIdentificationSequence")
            yield frame, int(segment.ReferencedSegmentNumber), stored >= (full + 1) // 2


def _step_mm(frame: Frame, planes: np.ndarray) -> float:
    """Empty frames are left out, so the distance between the others may be any multiple of the step."""
    measures = functional_group(frame.header, frame.index, "PixelMeasuresSequence")
    if stated := abs(number(measures, "SpacingBetweenSlices", 0)):
        return stated
    thickness = float(np.nan_to_num(frame.thickness_mm, nan=np.inf if len(planes) > 1 else 1.0))
    usual = float(np.median(np.diff(planes))) if len(planes) > 1 else np.inf
    return usual if usual < 1.9 * thickness else thickness


def _own_grid(frames: list[Frame], step_mm: float) -> Grid:
    first = frames[0]
    lattice = Grid.build((1, 1, 1), [step_mm, *first.pixel_mm], first.position_mm, first.direction)
    indices = np.rint(lattice.to_indices([frame.position_mm for frame in frames]))
    shape = np.ptp(indices, axis=0) + np.array([1, *first.header.shape])
    check_voxels(first.header.file, shape)
    return Grid.build(shape, lattice.spacing_mm, lattice.to_points(indices.min(axis=0)), first.direction)
