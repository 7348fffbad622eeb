"""Pictures of the best, the median and the worst case: a whole slice, and a zoom with each recipe's mask."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cavum.io.hounsfield import AIR_BELOW_HU
from cavum.io.masks import label_values
from cavum.report.slices import Overlay, Trace, data_uri, slice_picture
from cavum.training.comparison import Comparison, Example
from cavum.volume import LabelMap
from cavum.volume.images import Image

TRUTH_COLOUR, PREDICTED_COLOUR = "#3DDC84", "#FF5FD2"
_SIDE_PX = 360
_LEAST_ZOOM_MM = 40


@dataclass(frozen=True)
class Tile:
    uri: str
    caption: str


def tiles(example: Example, result: Comparison) -> list[Tile]:
    scan, grid = example.scan, example.scan.grid
    inside = np.argwhere(example.truth.array)
    low, high = inside.min(axis=0), inside.max(axis=0)
    centre = grid.to_points((low + high) / 2)
    whole_mm = float((grid.spacing_mm * grid.shape)[1:].max())
    zoom_mm = min(max(1.15 * float(((high - low + 1) * grid.spacing_mm)[1:].max()), _LEAST_ZOOM_MM), whole_mm)
    hu = scan.array[example.truth.array > 0]
    window = (-1000, 600) if np.median(hu) < AIR_BELOW_HU else (-450, 1250) if np.median(hu) > 240 else (-160, 240)
    # The slice's own axes, so that a tilted one is not cut by the picture's plane.
    frame = grid.direction[:, ::-1]

    def picture(at_mm: np.ndarray, side_mm: float, overlays: list[Overlay], traces: Sequence[Trace] = ()) -> str:
        options: dict[str, Any] = {"window_hu": window, "overlays": overlays, "traces": traces, "frame": frame}
        return data_uri(slice_picture(scan, "axial", at_mm, (side_mm, side_mm), pixel_mm=side_mm / _SIDE_PX, **options))

    truth = _outlines(example.truth, TRUTH_COLOUR)
    square = centre + zoom_mm / 2 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]) @ frame.T[:2]
    found = [Tile(picture(grid.centre_mm, whole_mm, truth, [Trace(square, "white")]), "The truth, and the zoomed part")]
    for entry in result.entries:
        overlays = [*truth, *_outlines(example.predicted[entry.name], PREDICTED_COLOUR)]
        dice = entry.summary.by_case("dice")[example.case]
        found.append(Tile(picture(centre, zoom_mm, overlays), f"{entry.name}: case Dice {dice:.3f}"))
    return found


def _outlines(labels: LabelMap, colour: str) -> list[Overlay]:
    return [Overlay(Image(labels.array == value, labels.grid), colour) for value in label_values(labels)]
