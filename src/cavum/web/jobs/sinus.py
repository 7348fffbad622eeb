from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from cavum.api.review.base import Reviewed
from cavum.api.review.sinus import SinusReview
from cavum.io.meshes import ColouredMesh
from cavum.report.sinus import palette
from cavum.report.sinus.shapes import coloured_meshes, shapes_of
from cavum.sinus.regions import CAVITIES
from cavum.sinus.result import SinusResult
from cavum.volume import Grid, Scan
from cavum.volume.resample import resample_labels

STAGE = "Finding and measuring the sinuses"
LABELS = CAVITIES


def open_review(scan: Scan, *, simulated: bool, **_: object) -> SinusReview:
    return SinusReview(scan, simulated=simulated)


def summary(result: SinusResult) -> str:
    total = result.findings.lund_mackay_total
    return f"Lund-Mackay {total.min}{f' to {total.max}' if total.max > total.min else ''} of 24"


def page_data(review: SinusReview, reviewed: Reviewed[SinusResult]) -> dict[str, Any]:
    """`colours` are those of the overlay's values from 1 on."""
    return {
        "focus_mm": review.automatic.cavities.grid.centre_mm.tolist(),
        "colours": [*map(palette.air_colour, CAVITIES.values()), *[palette.OPACIFIED] * len(CAVITIES)],
        "patency_colours": palette.PATENCY,
    }


def overlay(reviewed: Reviewed[SinusResult], grid: Grid) -> np.ndarray:
    """The cavities as they were painted. Where one is opacified, its value is raised by their number."""
    assert reviewed.result
    labels, opacified = resample_labels(reviewed.mask, grid).array, reviewed.result.opacified
    box = grid.box_around(opacified.grid.corners_mm)
    labels[box][(resample_labels(opacified, grid.crop(box)).array > 0) & (labels[box] > 0)] += len(CAVITIES)
    return labels


def surfaces(reviewed: Reviewed[SinusResult]) -> list[ColouredMesh]:
    assert reviewed.result
    with ThreadPoolExecutor(2) as pool:
        shapes = shapes_of(reviewed.result, pool)
    return coloured_meshes([shape for shape in shapes if shape.name in CAVITIES.values()])
