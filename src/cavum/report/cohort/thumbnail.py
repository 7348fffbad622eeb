"""A small picture of one slice through a case's regions."""

from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

import numpy as np

from cavum.io.output import writing
from cavum.report.cohort.index import THUMBNAIL
from cavum.report.slices import Overlay, Plane, slice_picture
from cavum.volume import PADDING_BELOW_HU, LabelMap, Scan
from cavum.volume.images import Image, bounding_box

SIDE_PX = 192
COLOURS = ("#ffc233", "#38a3ff", "#7fe08a", "#ff6b9d", "#b48cff", "#2fd6c3")


def outlines(masks: Sequence[Image]) -> list[Overlay]:
    return [Overlay(mask, colour) for mask, colour in zip(masks, cycle(COLOURS))]


def regions_of(labels: LabelMap) -> dict[str, Image]:
    """Each named label that has voxels, cut to its box."""
    found = {}
    for value, name in labels.names.items():
        whole = Image(labels.array == value, labels.grid)
        if box := bounding_box(whole.array):
            found[name] = Image(whole.array[box].copy(), whole.grid.crop(box))
    return found


def write_thumbnail(
    folder: Path,
    scan: Scan,
    overlays: Sequence[Overlay],
    plane: Plane = "axial",
    window_hu: tuple[float, float] | None = None,
) -> None:
    """Through the fullest slice of the largest region. Masks are cut to their boxes. The default window fits them."""
    corners = np.concatenate([overlay.mask.grid.corners_mm for overlay in overlays] or [scan.grid.corners_mm])
    centre, across = (corners.min(axis=0) + corners.max(axis=0)) / 2, ("sagittal", "coronal", "axial").index(plane)
    side_mm = float(np.delete(np.ptp(corners, axis=0), across).max())
    if overlays:
        largest = max((overlay.mask for overlay in overlays), key=lambda mask: np.count_nonzero(mask.array))
        centre[across] = _fullest_level(largest, across)
        side_mm = 1.2 * side_mm + 30
    picture = slice_picture(
        scan, plane, centre, (side_mm, side_mm), overlays=overlays,
        window_hu=window_hu or _window(scan, corners), pixel_mm=side_mm / SIDE_PX,
    )  # fmt: skip
    with writing(folder / THUMBNAIL) as partial:
        picture.save(partial, "JPEG", quality=80, subsampling=0)


def _fullest_level(mask: Image, across: int) -> float:
    """Along a patient's axis, in mm."""
    axis = int(np.abs(mask.grid.direction[across]).argmax())
    slices = np.moveaxis(mask.array, axis, 0)
    fullest = int(np.count_nonzero(slices, axis=(1, 2)).argmax())
    index = np.insert(np.argwhere(slices[fullest]).mean(axis=0), axis, fullest)
    return float(mask.grid.to_points(index)[across])


def _window(scan: Scan, corners_mm: np.ndarray) -> tuple[float, float]:
    """From the values in and around the regions, which need not be Hounsfield units."""
    block = scan.array[scan.grid.box_around(corners_mm, 10)]
    sample = block[tuple(slice(None, None, size // 16 + 1) for size in block.shape)]
    sample = sample[sample > PADDING_BELOW_HU]
    low, high = np.percentile(sample, (2, 98)) if sample.size else (0, 0)
    return float(low), float(high if high > low else low + 1)
