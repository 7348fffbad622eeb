"""Boxes that were drawn on DICOM slices, as a mask on the series' grid."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cavum.errors import InputError
from cavum.io.folders import files_in
from cavum.io.scans import read_scan
from cavum.io.tables_cells import listing
from cavum.volume import Grid, LabelMap, Scan


@dataclass(frozen=True)
class SliceBox:
    """`file` is the slice's name without its ending. Corners are (row, column), and both lie inside the box."""

    file: str
    first: tuple[int, int]
    last: tuple[int, int]


def read_boxed(folder: Path, boxes: Sequence[SliceBox]) -> tuple[Scan, LabelMap]:
    """The series that holds most of the boxes, and those boxes filled with 1. Each is placed by its file's header."""
    from cavum.io.dicom.scan import read_series
    from cavum.io.dicom.series import find_series

    if not boxes:
        scan = read_scan(folder)
        return scan, LabelMap(np.zeros(scan.grid.shape, np.uint8), scan.grid)
    with files_in(folder) as files:
        contents = find_series(files)
        found = {
            series: {frame.header.file.path.stem: n for n, frame in enumerate(series.frames)}
            for series in contents.series
            if not series.unusable
        }
        if lacking := sorted({box.file for box in boxes}.difference(*found.values())):
            raise InputError(f"{folder} lacks readable slices that have boxes: {listing(lacking)}. Unpack it again.")
        series = max(found, key=lambda series: sum(box.file in found[series] for box in boxes))
        scan, stack, places = read_series(folder, contents, series), series.stack, found[series]
    # An uneven series was resampled, so that a slice may stand for several of the grid's.
    depths_mm = np.arange(scan.grid.shape[0]) * scan.grid.spacing_mm[0]
    source = np.abs(depths_mm[:, None] - stack.depths_mm).argmin(axis=1)
    array = np.zeros(scan.grid.shape, np.uint8)
    for box in (box for box in boxes if box.file in places):
        place = places[box.file]
        own = Grid.build((1, *stack.shape), (1, *stack.pixel_mm), stack.positions_mm[place], stack.direction)
        if (np.array(box.last) > stack.shape).any():
            raise InputError(f"A box of the slice {box.file} in {folder} reaches beyond the picture. Correct its row.")
        corners = scan.grid.to_indices(own.to_points([(0, *box.first), (0, *box.last)]))
        (z, top, left), (_, bottom, right) = np.maximum(np.rint(corners), 0).astype(int)
        array[[z, *np.flatnonzero(source == place)], top : bottom + 1, left : right + 1] = 1
    if elsewhere := sum(box.file not in places for box in boxes):
        warning = f"{elsewhere} of its boxes lie on another series than {series.title}, and were left out."
        scan = replace(scan, warnings=(*scan.warnings, warning))
    return scan, LabelMap(array * scan.in_view, scan.grid)
