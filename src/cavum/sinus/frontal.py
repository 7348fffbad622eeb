"""The frontal sinuses, found from anatomy: the space between the tables of the frontal bone, above the nose.

The training scans end below the forehead, so the network has not learned them. Instead: whatever is not bone and can
be reached from the scalp, the brain or an orbit is outside; what bone encloses above the nose is sinus.
"""

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from cavum.segment.output import Output
from cavum.simulate.fields import blur
from cavum.sinus.atlas_space import block
from cavum.sinus.chambers import chambers, distance_mm
from cavum.sinus.regions import FRONTAL
from cavum.volume import Grid, Scan
from cavum.volume.images import bounding_box
from cavum.volume.resample import resample_scan
from cavum.volume.transforms import coordinates

FOREHEAD = block((-60, 60), (-66, 2), (36, 104), 0.8)
_ROOT = block((-12, 12), (-44, -30), (44, 50), 2)
"""A frontal sinus that exists passes through here."""

_AIR_HU, _SOFT_HU, _BONE_HU = -400, -90, 140
_FILLED_WALL_HU = 320
"""What a voxel that reads `_AIR_HU` at the wall of a clear sinus reads in a filled one."""

_MUCUS_HU = (-20, 105)
"""Marrow is denser or fattier."""

_PORE_MM = 1.2
"""A space of a smaller radius is a pore in the marrow."""

_BULK_MM = 2.6
"""Soft tissue that holds a ball of this radius, and is not enclosed, is brain or orbit."""


def find_frontal(scan: Scan, pose: np.ndarray) -> Output | None:
    """None if the root of the sinuses is out of view or holds none."""
    if resample_scan(scan, _ROOT.moved(pose)).in_view.mean() < 0.9:
        return None
    forehead = resample_scan(scan, FOREHEAD.moved(pose))
    box = bounding_box(forehead.in_view) or ()
    grid, in_view = FOREHEAD.crop(box), forehead.in_view[box]
    hu = np.where(in_view, blur(np.maximum(forehead.array[box], -1000), grid, 0.45), 1000)
    x, y, z = coordinates(grid)
    # Below this floor, between the orbits, lie the frontal recess and the ethmoid with its supraorbital cells.
    floor = (z < np.clip(38 + 0.7 * (y + 31), 38, 46)) & (np.abs(x) < 17) & (y > -46)
    floor |= (y > -27) & (z < 52) & (np.abs(x) < 28)
    root = (np.abs(x) < 22) & (y < -27) & (z > 43) & (z < 62)
    outside = (np.abs(x) > 59) | (y < -65) | (y > 1) & (z > 41) | (z < 37) & ~floor
    bone = in_view & (hu > _BONE_HU)
    air, unbony = (hu < _AIR_HU) & ~floor, (hu < _BONE_HU) & ~floor
    soft = unbony & (distance_mm(hu < _AIR_HU, grid) > 1.3)
    depth_mm = distance_mm(~soft, grid)
    # Next to air, thin bone blurs to less than water, so a clear sinus is known by any tissue around it. A filled one
    # needs bone around it, and is sought both with and without the air that it has left.
    pockets = _enclosed(air, outside, in_view & (hu > _AIR_HU), hu, (-np.inf, _AIR_HU), grid)
    pockets |= _enclosed(soft, outside, bone, hu, _MUCUS_HU, grid)
    pockets |= _enclosed(unbony, outside, bone, hu, (-950, -120), grid)
    pockets &= _reaching(ndimage.maximum_filter(pockets, 7), root & pockets)
    if not pockets.any():
        return None

    near = bounding_box(pockets, margin=10) or ()
    grid = grid.crop(near)
    pockets = pockets[near]
    brain_or_orbit = distance_mm((depth_mm[near] > _BULK_MM) & ~pockets, grid) < _BULK_MM + 0.5
    fat = ndimage.binary_opening(soft[near] & (hu[near] < _MUCUS_HU[0]), np.ones((2, 2, 2)))
    other_air = air[near] & (distance_mm(pockets, grid) > 3)
    cavity = _grown(hu[near], pockets, (other_air | brain_or_orbit | fat) & ~pockets, ~floor[near], grid)
    cavity = _reaching(cavity, root[near])
    if not cavity.any():
        return None
    return Output(10 * (blur(cavity, grid, 0.4) - 0.5), FRONTAL + _is_left(cavity, grid), grid.moved(pose))


def _reaching(mask: np.ndarray, place: np.ndarray) -> np.ndarray:
    """The connected parts of a mask that have a voxel in `place`."""
    parts, count = ndimage.label(mask)
    chosen = np.zeros(count + 1, bool)
    chosen[parts[place & mask]] = True
    return chosen[parts]


def _enclosed(
    space: np.ndarray,
    outside: np.ndarray,
    wall: np.ndarray,
    hu: np.ndarray,
    content_hu: tuple[float, float],
    grid: Grid,
) -> np.ndarray:
    """The cores of those chambers that have no way out, wall in front and behind, and a mean within `content_hu`.

    Thin bone shows gaps, which is why the space is divided wherever it narrows.
    """
    walled = np.logical_or.accumulate(wall, axis=1) & np.logical_or.accumulate(wall[:, ::-1], axis=1)[:, ::-1]
    found = np.zeros(space.shape, bool)
    box = bounding_box(space & walled, margin=8)
    if box is None:
        return found
    grid, space = grid.crop(box), space[box]
    parts, core = chambers(space, grid, narrowing_mm=0.9), distance_mm(~space, grid) > _PORE_MM
    voxels, escapes, between, total_hu = (
        np.bincount(parts[core], values, parts.max() + 1)
        for values in (None, outside[box][core], walled[box][core], hu[box][core])
    )
    fits = (total_hu > content_hu[0] * np.maximum(voxels, 1)) & (total_hu < content_hu[1] * voxels)
    fits &= (escapes < 0.01 * voxels) & (between > 0.8 * voxels) & (voxels * grid.voxel_ml > 0.02)
    found[box] = fits[parts] & core
    return found


def _grown(hu: np.ndarray, pockets: np.ndarray, outside: np.ndarray, allowed: np.ndarray, grid: Grid) -> np.ndarray:
    """The pockets, out to their wall: their air, and the soft tissue on their side of the bone's crest."""
    markers = sitk.GetImageFromArray((pockets + 2 * outside).astype(np.uint8))
    relief = sitk.GetImageFromArray((np.clip(hu, 60, 700) // 20).astype(np.uint8))
    basin = sitk.GetArrayFromImage(sitk.MorphologicalWatershedFromMarkers(relief, markers, False)) == 1
    basin &= allowed
    air = basin & (hu < _AIR_HU)
    # Between air and bone the values pass through those of tissue within a voxel. Real tissue is a plateau.
    tissue = ndimage.binary_opening(basin & (hu > _SOFT_HU) & (hu < _BONE_HU), np.ones((2, 2, 2)))
    steepness = np.linalg.norm(np.gradient(hu, *grid.spacing_mm), axis=0)
    tissue &= ndimage.binary_dilation(tissue & (steepness < 70), iterations=2)
    between = basin & (hu <= _SOFT_HU) & ndimage.binary_dilation(tissue, iterations=2)
    between |= basin & (hu < _FILLED_WALL_HU) & ndimage.binary_dilation(tissue)
    return ndimage.binary_fill_holes(_reaching(air | tissue | between, pockets))


def _is_left(cavity: np.ndarray, grid: Grid) -> np.ndarray:
    """The septum is seldom in the midline, so each chamber goes whole to the side on which most of it lies."""
    x = coordinates(grid)[0]
    numbers = chambers(cavity, grid, narrowing_mm=1.5)
    voxels = np.maximum(np.bincount(numbers[cavity], minlength=numbers.max() + 1), 1)
    left_share = (np.bincount(numbers[cavity], x[cavity] > 0, len(voxels)) / voxels)[numbers]
    # A chamber that lies evenly on both sides has a septum too thin to see.
    is_left = np.where(np.abs(left_share - 0.5) < 0.2, x > 0, left_share > 0.5)
    around = ndimage.maximum_filter(cavity * (1 + is_left.view(np.uint8)), 3) == 2
    return np.where(cavity, is_left, around).view(np.uint8)
