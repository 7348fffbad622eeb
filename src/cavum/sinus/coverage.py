"""Whether a region is whole, cut off, out of view or was never formed."""

import numpy as np
from scipy import ndimage

from cavum.sinus.anatomy import Anatomy
from cavum.sinus.atlas_space import block, side_pose
from cavum.sinus.lund_mackay import Status
from cavum.volume import PADDING_BELOW_HU, Box, Scan
from cavum.volume.resample import resample_scan

_CORES = {
    "maxillary": block((19, 29), (-12, 2), (-2, 14), 2),
    "anterior_ethmoid": block((5, 11), (-26, -12), (22, 32), 2),
    "posterior_ethmoid": block((5, 11), (-4, 6), (24, 32), 2),
    "sphenoid": block((3, 9), (14, 26), (20, 30), 2),
    "frontal": block((3, 13), (-42, -32), (42, 52), 2),
    "nasal_cavity": block((2, 10), (-30, 14), (-8, 16), 2),
    "nasopharynx": block((-8, 8), (24, 36), (-6, 6), 2),
}
"""Where each region lies in nearly everyone who has it, on the side of positive x."""

_SMALLEST_ML = 0.15
_CUT_MM2 = 12.0
"""A smaller cut face is the tip of a recess, which changes no score."""


def cavity_status(anatomy: Anatomy, sinus: str, side: int, mask: np.ndarray, box: Box | None) -> Status:
    """`mask` is the cavity within `box` of the anatomy's grid."""
    core = resample_scan(anatomy.original, _CORES[sinus].moved(side_pose(anatomy.pose, side)))
    in_view = float(core.in_view.mean())
    if box is None or np.count_nonzero(mask) * anatomy.scan.grid.voxel_ml < _SMALLEST_ML:
        if in_view < 0.98:
            return "not_in_view"
        # Only these two fail to form with any frequency; then bone, and neither air nor a void, takes their place.
        may_be_absent = sinus in ("frontal", "sphenoid") and _is_solid(core, sinus)
        return "absent" if may_be_absent else "indeterminate"
    if sinus == "frontal" and _has_stray_air(anatomy, core):
        return "indeterminate"
    return "cut_off" if in_view < 0.7 or is_cut(anatomy, mask, box) else "measured"


def air_status(anatomy: Anatomy, name: str, side: int, mask: np.ndarray, box: Box | None) -> Status:
    in_view = resample_scan(anatomy.original, _CORES[name].moved(side_pose(anatomy.pose, side))).in_view.mean()
    if in_view < 0.1:
        return "not_in_view"
    return "cut_off" if in_view < 0.9 or (box is not None and is_cut(anatomy, mask, box)) else "measured"


def is_cut(anatomy: Anatomy, mask: np.ndarray, box: Box) -> bool:
    """Whether the mask has a face on padding or on the edge of the original scan."""
    grid = anatomy.scan.grid.crop(box)
    surface = np.argwhere(mask & ~ndimage.binary_erosion(mask))
    area_mm2, original = 0.0, anatomy.original
    for axis in range(3):
        for step in (-1, 1):
            beyond = np.rint(original.grid.to_indices(grid.to_points(surface + step * np.eye(3)[axis]))).astype(int)
            on_grid = ((beyond >= 0) & (beyond < original.grid.shape)).all(axis=1)
            seen = np.count_nonzero(original.array[tuple(beyond[on_grid].T)] > PADDING_BELOW_HU)
            area_mm2 += (len(surface) - seen) * 1000 * grid.voxel_ml / grid.spacing_mm[axis]
    return area_mm2 > _CUT_MM2


def _has_stray_air(anatomy: Anatomy, core: Scan) -> bool:
    """Much air at the heart of a sinus that no cavity holds means that its outline has failed."""
    return bool(np.mean(core.in_view & (core.array < -800) & (anatomy.cavity_output.on(core.grid) == 0)) > 0.15)


def _is_solid(core: Scan, sinus: str) -> bool:
    """Bone, and not dried secretions, which can be as dense as marrow. The frontal core also spans scalp and brain."""
    bone, between, air = np.mean(core.array > 300), np.mean(np.abs(core.array - 200) < 100), np.mean(core.array < -300)
    return bool(bone > (0.35 if sinus == "frontal" else 0.5) and between < 0.6 * bone and air < 0.1)
