"""From a region as drawn to the voxels that are measured: resample or crop, check, re-segment."""

from dataclasses import dataclass

import numpy as np

from cavum.radiomics.canvas import Canvas, within
from cavum.radiomics.regions import Region
from cavum.radiomics.resample import cropped, resampled
from cavum.radiomics.settings import Settings


@dataclass(frozen=True, eq=False)
class Prepared:
    """`outline` is the region before re-segmentation, `measured` after it; `form` is what the shape features see."""

    canvas: Canvas
    outline: Region
    measured: Region
    form: np.ndarray


def prepare(canvas: Canvas, region: Region, settings: Settings) -> Prepared:
    if settings.spacing_mm:
        canvas, region = resampled(canvas, region, settings)
    elif settings.pre_crop:
        canvas, region = cropped(canvas, region, settings.pad_distance)
    region.check(settings, " after resampling" if settings.spacing_mm else "")
    if not (settings.resegment_range or settings.resegment_sigma):
        return Prepared(canvas, region, region, region.inside)
    measured = _resegmented(canvas.take(region.box), region, settings).check(settings, " after re-segmentation")
    if settings.resegment_shape:
        form = measured.inside
    elif settings.convention == "ibsi":
        form = region.inside
    else:  # PyRadiomics cuts the outline to the box of what is left.
        form = np.ascontiguousarray(region.inside[within(measured.box, region.box)])
    return Prepared(canvas, region, measured, form)


def absolute_range(settings: Settings) -> tuple[float | None, float | None]:
    """The ends of the re-segmentation range, where they are intensities and not open."""
    stated = sorted(settings.resegment_range or ()) if settings.resegment_mode == "absolute" else []
    low, high, *_ = (*(bound if abs(bound) < 1e30 else None for bound in stated), None, None)
    return low, high


def _resegmented(image: np.ndarray, region: Region, settings: Settings) -> Region:
    """Both ends of a range are included. Outliers are judged among the voxels that the range left."""
    inside = region.inside
    if settings.resegment_range:
        inside = _between(image, inside, settings.resegment_range, settings.resegment_mode)
    if settings.resegment_sigma and inside.any():
        inside = _between(image, inside, (-settings.resegment_sigma, settings.resegment_sigma), "sigma")
    problem = "No voxel of the region lies within the re-segmentation range. Widen resegmentRange."
    return Region.around(inside, region.box, region.grid, problem)


def _between(image: np.ndarray, inside: np.ndarray, bounds: tuple[float, ...], mode: str) -> np.ndarray:
    values = image[inside]
    base = float(values.mean()) if mode == "sigma" else 0.0
    unit = float(values.std() if mode == "sigma" else values.max() if mode == "relative" else 1)
    low, *high = (base + unit * bound for bound in sorted(bounds))
    return inside & (image >= low) & (image <= (high[0] if high else np.inf))
