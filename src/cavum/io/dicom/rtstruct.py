"""DICOM RT Structure Sets: closed contours, filled on a scan's grid."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pydicom
from pydicom import Dataset
from pydicom.dataelem import RawDataElement

from cavum.errors import InputError
from cavum.io.dicom.elements import code, damaged, numbers, text
from cavum.io.segments import Layers, Segment
from cavum.io.slabs import slab_bounds
from cavum.volume import Grid

_FLAT_VOXELS = 0.25
_WIDEST_STEP_MM = 10.0

# The contours of one structure by their plane's fractional index, each as (n, 2) indices within the plane.
_Planes = dict[float, list[np.ndarray]]


def read_rtstruct(path: Path, grid: Grid) -> list[Segment]:
    """A voxel is inside if its centre is. A contour within another makes a hole. Points and open lines are left out."""
    dataset = pydicom.dcmread(path, force=True)
    if _ends_early(dataset):
        raise damaged(path)
    names = {int(item.ROINumber): text(item, "ROIName") for item in dataset.StructureSetROISequence}
    contours = {int(item.ReferencedROINumber): _closed_contours(item, grid) for item in dataset.ROIContourSequence}
    axis = _flat_axis(path, [contour for own in contours.values() for contour in own])
    planes = {number: _by_plane(contours.get(number, []), axis) for number in names}
    step = _step(list(planes.values()), float(grid.spacing_mm[axis]))
    # Numbers may start at 0, which a label cannot.
    offset = max(1 - min(names, default=1), 0)
    layers = Layers(grid, [number + offset for number in names])
    for number, name in names.items():
        inside = np.zeros(grid.shape, bool)
        _draw(np.moveaxis(inside, axis, 0), planes[number], step)
        edge = np.array(grid.shape) - 0.49
        lost = any(((contour < -0.51) | (contour > edge)).any() for contour in contours.get(number, []))
        layers.add(name or None, number + offset, inside, cut_off=lost)
    return layers.segments


def _ends_early(dataset: Dataset) -> bool:
    """Whether the contours' sequence is shorter than it declares. pydicom would return what there is."""
    element = dataset.get_item("ROIContourSequence")
    return isinstance(element, RawDataElement) and len(element.value or b"") < element.length < 2**32 - 1


def _closed_contours(item: Dataset, grid: Grid) -> list[np.ndarray]:
    closed = [one for one in item.get("ContourSequence", ()) if code(one, "ContourGeometricType").startswith("CLOSED")]
    contours = [np.reshape(numbers(one, "ContourData"), (-1, 3)) for one in closed]
    if any(code(one, "ContourData") for one, points in zip(closed, contours, strict=True) if not len(points)):
        raise ValueError("a contour holds something other than numbers")
    return [grid.to_indices(points) for points in contours if len(points) >= 3]


def _flat_axis(path: Path, contours: list[np.ndarray]) -> int:
    spread = np.max([np.zeros(3), *(np.ptp(contour, axis=0) for contour in contours)], axis=0)
    if spread.min() > _FLAT_VOXELS:
        raise InputError(f"{path} has contours that do not lie in the scan's planes. Give the series it was drawn on.")
    return int(spread.argmin())


def _by_plane(contours: list[np.ndarray], axis: int) -> _Planes:
    planes: _Planes = defaultdict(list)
    depth = -np.inf
    for contour in sorted(contours, key=lambda contour: contour[:, axis].mean()):
        if contour[:, axis].mean() - depth > 0.02:
            depth = float(contour[:, axis].mean())
        planes[depth].append(np.delete(contour, axis, axis=1))
    return planes


def _step(structures: list[_Planes], spacing_mm: float) -> float:
    """How many of the grid's planes one contour stands for. More than one where thick slices were resampled."""
    steps = np.concatenate([[], *(np.diff(list(planes)) for planes in structures)])
    steps = steps[steps * spacing_mm <= _WIDEST_STEP_MM + 0.01]
    return max(float(np.quantile(steps, 0.25, method="lower")), 1.0) if steps.size > 1 else 1.0


def _draw(volume: np.ndarray, planes: _Planes, step: float) -> None:
    depths = np.array(list(planes))
    bounds = np.ceil(depths[:, None] + slab_bounds(depths, step) - 1e-3).clip(0, len(volume)).astype(int)
    for contours, (start, stop) in zip(planes.values(), bounds, strict=True):
        if start < stop:
            volume[start:stop] = _filled(contours, volume.shape[1], volume.shape[2])


def _filled(contours: list[np.ndarray], rows: int, columns: int) -> np.ndarray:
    """The even-odd rule: along a row, every edge that is crossed switches between outside and inside."""
    # The nudge puts a contour that runs through pixel centres on one side of them, whatever the rounding.
    starts = np.concatenate(contours) - 1e-4
    ends = np.concatenate([np.roll(contour, -1, axis=0) for contour in contours]) - 1e-4
    first, last = np.ceil(np.sort([starts[:, 0], ends[:, 0]], axis=0)).clip(0, rows).astype(int)
    counts = last - first
    edge = np.repeat(np.arange(len(starts)), counts)
    row = first[edge] + np.arange(len(edge)) - (np.cumsum(counts) - counts)[edge]
    run = (ends - starts)[edge]
    column = starts[edge, 1] + (row - starts[edge, 0]) * run[:, 1] / run[:, 0]
    crossings = np.zeros((rows, columns + 1), bool)
    np.logical_xor.at(crossings, (row, np.ceil(column).clip(0, columns).astype(int)), True)
    return np.logical_xor.accumulate(crossings, axis=1)[:, :-1]
