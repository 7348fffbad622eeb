"""Concha bullosa: an air cell inside the middle turbinate."""

import numpy as np
from scipy import ndimage

from cavum.sinus.anatomy import Anatomy
from cavum.sinus.atlas_space import block, side_pose
from cavum.sinus.regions import NASAL_AIR
from cavum.sinus.result import ConchaBullosa
from cavum.volume.resample import resample_scan

_MIDDLE_TURBINATE = block((-3, 18), (-26, 2), (3, 24), 0.6)
_SMALLEST_ML = 0.1


def concha_bullosa(anatomy: Anatomy, side: int) -> ConchaBullosa | None:
    """Air that is walled off in the coronal plane and has the nasal airway on both its inner and its outer side.

    None where the turbinate is out of view or has no air around it. A cell that is filled is not found.
    """
    grid = _MIDDLE_TURBINATE.moved(side_pose(anatomy.pose, side))
    scan, nose = resample_scan(anatomy.original, grid), anatomy.air_output.on(grid) == NASAL_AIR + side
    if scan.in_view.mean() < 0.98 or nose.mean() < 0.03 or anatomy.resolution_mm.max() > 3.1:
        return None
    in_coronal_plane = ndimage.generate_binary_structure(2, 1)[:, None, :] * np.array([0, 1, 0], bool)[:, None]
    cells, count = ndimage.label(scan.array < -600, in_coronal_plane)
    flanked = np.logical_or.accumulate(nose, axis=2) & np.logical_or.accumulate(nose[..., ::-1], axis=2)[..., ::-1]
    voxels = np.maximum(np.bincount(cells.ravel(), minlength=count + 1), 1)
    flanked_share, nose_share = (np.bincount(cells[mask], minlength=count + 1) / voxels for mask in (flanked, nose))
    is_cell = (flanked_share > 0.6) & (nose_share < 0.2)
    is_cell[0] = False
    parts, _ = ndimage.label(is_cell[cells])
    volume_ml = float(np.bincount(parts.ravel())[1:].max(initial=0)) * grid.voxel_ml
    return ConchaBullosa(volume_ml >= _SMALLEST_ML, round(volume_ml, 2))
