"""Which part of a cavity is not air, corrected for partial volume at the wall."""

import numpy as np
from scipy import ndimage

from cavum.simulate.fields import blur
from cavum.sinus.chambers import distance_mm
from cavum.volume import Grid, Scan
from cavum.volume.images import bounding_box

WINDOW_HU = (-500, 200)

_HALF_AIR_HU = -480
_THIN_WALL_HU, _THICK_WALL_HU = 450, 1000
_SURELY_AIR_HU = -130
"""No mixture of mucus, fat and bone reads lower."""

_SURE_HU = 120
"""This far past a threshold, a voxel's vote counts in full."""


def opacified(scan: Scan, cavity: np.ndarray, resolution_mm: np.ndarray) -> np.ndarray:
    """The voxels of a cavity that hold anything but air, calcified or fungal content included.

    A voxel near the wall records part of the wall: more, the thicker the slices. Its threshold lies midway between
    what it would read in a clear and in a filled cavity; between the thresholds for a thin and a thick wall it says
    little. Voxels then vote with their neighbours, weighted by how little wall they hold, so that the rim follows the
    content next to it and a speck counts for nothing.
    """
    result = np.zeros(cavity.shape, bool)
    if box := bounding_box(cavity, margin=(2, 4, 4)):
        grid, cavity, hu = scan.grid.crop(box), cavity[box], scan.array[box]
        spread_mm = np.hypot(0.6, 0.4 * np.maximum(resolution_mm, grid.spacing_mm))
        lumen = blur(cavity, grid, spread_mm) / np.maximum(blur(scan.in_view[box], grid, spread_mm), 0.1)
        air_below_hu = np.minimum(lumen * _HALF_AIR_HU + (1 - lumen) * _THIN_WALL_HU, _SURELY_AIR_HU)
        tissue_above_hu = lumen * _HALF_AIR_HU + (1 - lumen) * _THICK_WALL_HU
        for_air, for_tissue = (hu - air_below_hu) / _SURE_HU, (hu - tissue_above_hu) / _SURE_HU
        vote = np.where(for_air < 0, np.maximum(for_air, -1), np.clip(for_tissue, 0.02, 1)) * cavity * lumen**2
        # A bone kernel draws a dark line along the wall, which is darker than mucus but far from any real air.
        near_air = ndimage.maximum_filter(
            cavity & (hu < _HALF_AIR_HU), np.rint(6 * spread_mm / grid.spacing_mm).astype(int) | 1
        )
        result[box] = cavity & ((blur(vote, grid, spread_mm) > 0) | ~near_air)
    return result


def thickest_lining_mm(cavity: np.ndarray, tissue: np.ndarray, grid: Grid) -> float:
    """The greatest depth below the wall that tissue reaches. The arrays must hold a margin around the cavity."""
    return float(distance_mm(~cavity, grid)[tissue].max(initial=0))
