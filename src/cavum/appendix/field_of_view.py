"""Whether a point, or a whole appendix, lies in what was scanned."""

import numpy as np
from scipy import ndimage

from cavum.appendix.sampling import values_at
from cavum.appendix.wall_model import ANGLES
from cavum.simulate.appendix_tube import Tube
from cavum.volume import PADDING_BELOW_HU, Scan


def in_view(scan: Scan, points_mm: np.ndarray) -> bool:
    """Whether every one of the (..., 3) points lies in a voxel that holds data."""
    indices = np.floor(scan.grid.to_indices(points_mm) + 0.5).reshape(-1, 3)
    inside = ((indices >= 0) & (indices < scan.grid.shape)).all()
    return bool(inside and (scan.array[tuple(indices.astype(int).T)] > PADDING_BELOW_HU).all())


def tube_is_cut_off(scan: Scan, tube: Tube, beyond_tip_mm: float) -> bool:
    """Whether its wall, or a stretch beyond its tip, leaves the scan."""
    wall = tube.curve.points_mm[:, None] + tube.curve.spokes(ANGLES) * tube.wall_mm(ANGLES)[..., None]
    # Padding, unlike the array's edge, looks like the end of the tube from a few millimetres away.
    at_padding = values_at(scan, tube.curve.at([tube.length_mm + 6]))[0] < PADDING_BELOW_HU
    return bool(at_padding) or not (
        in_view(scan, wall) and in_view(scan, tube.curve.at([tube.length_mm + beyond_tip_mm]))
    )


def mask_is_cut_off(scan: Scan, mask: np.ndarray) -> bool:
    """Whether a mask on the scan's grid touches its edge or its padding."""
    unknown = np.pad(~scan.in_view, 1, constant_values=True)
    return bool((ndimage.binary_dilation(np.pad(mask, 1)) & unknown).any())
