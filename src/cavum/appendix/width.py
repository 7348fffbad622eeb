"""The width of the appendix: its largest short axis at right angles to the centreline, beyond the flare."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from cavum.appendix.outline import Outline
from cavum.appendix.sampling import slice_vector_mm
from cavum.volume import Scan

_FLARE_MM = (5.0, 20.0)
_FLARE_SLOPE = 0.12


@dataclass(frozen=True)
class WidthProfile:
    """An entry per point of the centreline. `counted` is false in the flare and where no wall was seen."""

    along_mm: tuple[float, ...]
    short_axis_mm: tuple[float, ...]
    long_axis_mm: tuple[float, ...]
    counted: tuple[bool, ...]
    flare_mm: float
    widest: int

    @property
    def width_mm(self) -> float:
        return self.short_axis_mm[self.widest]


def width_profile(outline: Outline) -> WidthProfile:
    tube = outline.tube
    along, short = tube.curve.along_mm, tube.short_axis_mm
    flare_mm = _flare(along, short)
    counted = outline.seen & (along >= flare_mm)
    if not counted.any():
        counted = outline.seen
    return WidthProfile(
        tuple(along.tolist()),
        tuple(short.tolist()),
        tuple((4 * tube.radii_mm[:, 0] - short).tolist()),
        tuple(counted.tolist()),
        flare_mm,
        int(np.where(counted, short, 0).argmax()),
    )


def _flare(along: np.ndarray, short: np.ndarray) -> float:
    """The first 5 mm, and then as long as the tube narrows by 0.12 mm per mm; at most 20 mm, or a third."""
    slope = np.gradient(ndimage.gaussian_filter1d(short, 1.0, mode="nearest"), along)
    longest = min(_FLARE_MM[1], along[-1] / 3)
    return float(along[(((along >= _FLARE_MM[0]) & (slope > -_FLARE_SLOPE)) | (along >= longest)).argmax()])


def width_uncertainty_mm(scan: Scan) -> float:
    """Half the diagonal of a voxel that is as thick as the acquired slice."""
    pixels = np.sort(scan.grid.spacing_mm)[:2]
    return float(np.linalg.norm([*pixels, np.linalg.norm(slice_vector_mm(scan))]) / 2)
