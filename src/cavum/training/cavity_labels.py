"""Model labels for the sinus cavities, made from scans in which only the nasal and maxillary air is labelled.

In a healthy sinus the air is the cavity. The air is divided into cells at every wall and narrow passage. Air
at a given label belongs to it; any other cell is named by where its centre lies in atlas space.
"""

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from cavum.volume import LabelMap, Scan
from cavum.volume.transforms import apply

CAVITIES = ("maxillary_right", "maxillary_left", "ethmoid_right", "ethmoid_left", "sphenoid_right", "sphenoid_left")
MAXILLARY, ETHMOID, SPHENOID = 1, 3, 5
"""The right side's values; the left side's are one more."""

NASAL = 7
"""With 8 for the left: the air of the nasal cavity, which is not a sinus but swells with them."""

OTHER_AIR = 9
UNSURE = 10
"""Cells at the border of the ethmoid, such as Haller cells and the frontal recess. Nothing is learned from them."""

_OPEN_BELOW_HU = -250
_WALL_HU = 150
"""How far the values must rise between two pockets of air for them to count as two cells."""


def air_spaces(scan: Scan, airway: LabelMap, pose: np.ndarray) -> np.ndarray:
    """For every voxel that is mostly air, the space that it belongs to; 0 elsewhere. `airway` has NasalSeg's values."""
    spacing = scan.grid.spacing_mm
    hu = ndimage.gaussian_filter(scan.array.astype(np.float32), 0.35 / spacing)
    is_open = hu < _OPEN_BELOW_HU
    # Wide pockets are made deeper than narrow passages, so that a hole in a wall does not join two cells.
    width_mm = np.minimum(ndimage.distance_transform_edt(hu < -850, spacing), 6)
    relief = (np.clip(hu, -900, 0) - 100 * width_mm).astype(np.int16)
    basins = sitk.GetArrayFromImage(sitk.MorphologicalWatershed(sitk.GetImageFromArray(relief), _WALL_HU, False))

    given = np.array([0, MAXILLARY, MAXILLARY + 1, NASAL, NASAL + 1, OTHER_AIR], np.uint8)[airway.array]
    distance_mm, nearest = ndimage.distance_transform_edt(given == 0, spacing, return_indices=True)
    labelled = is_open & (distance_mm < 2) & (basins == basins[tuple(nearest)])
    rest = is_open & ~labelled
    cells = np.zeros(hu.shape, np.int64)
    _, cells[rest] = np.unique(ndimage.label(rest)[0][rest].astype(np.int64) << 32 | basins[rest], return_inverse=True)

    voxels = np.bincount(cells[rest])
    middles = np.transpose([np.bincount(cells[rest], index) / voxels for index in np.nonzero(rest)])
    centres_mm = apply(np.linalg.inv(pose), scan.grid.to_points(middles))
    named = _name_by_position(centres_mm, voxels * scan.grid.voxel_ml).astype(np.uint8)
    return np.where(labelled, given[tuple(nearest)], named[cells] * rest)


def _name_by_position(centres_mm: np.ndarray, volumes_ml: np.ndarray) -> np.ndarray:
    """The bounds were read off the average head, whose origin is near the middle of the nasal septum."""
    x, y, z = centres_mm.T
    side, off_midline = (x > 0).astype(int), np.abs(x)
    behind_ethmoid = y > 9 + 0.55 * np.maximum(z - 24, 0) + 3 * (volumes_ml < 0.25)
    sphenoid = behind_ethmoid & (y < 42) & (z > 8) & (off_midline < np.where(volumes_ml < 0.25, 12, 26))
    tear_duct = (y < -19) & (z < 19)
    labyrinth = ~behind_ethmoid & (y > -37) & (z > 9) & (off_midline < np.where(z > 19, 21, 16)) & ~tear_duct
    labyrinth &= volumes_ml < 4
    nasal_cleft = labyrinth & (off_midline < 3) & (z < 38) & (volumes_ml < 0.5)
    border = (off_midline < 27) & (y > -37) & (y < 45) & (z > 5) & (volumes_ml < 15) & ~tear_duct
    names = [SPHENOID + side, NASAL + side, ETHMOID + side, np.full_like(side, UNSURE)]
    return np.select([sphenoid, nasal_cleft, labyrinth, border], names, OTHER_AIR)
