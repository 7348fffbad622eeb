"""From a mask, drawn or predicted, to the same outline that clicks give."""

import numpy as np
from scipy import ndimage

from cavum.appendix.field_of_view import mask_is_cut_off
from cavum.appendix.outline import NotFound, Outline
from cavum.appendix.sampling import along_rays, as_floats, first_crossing, values_at
from cavum.appendix.skeleton import skeleton
from cavum.appendix.surface import HARMONICS, centred_tube, fit_harmonics, stretch
from cavum.appendix.wall_fit import fit_wall
from cavum.appendix.wall_model import ANGLES
from cavum.metrics.overlap import dice
from cavum.simulate.appendix_imaging import FAT_HU
from cavum.simulate.appendix_tube import Curve, Tube
from cavum.volume import Grid, LabelMap, Scan
from cavum.volume.images import Image, bounding_box
from cavum.volume.orientation import reorient
from cavum.volume.resample import resample_values

_VOLUMES_ML = (0.1, 200.0)
_GAP_MM = 5.0
_RAY_MM = np.arange(0, 30, 0.3)
_CORNERS = np.ones((3, 3, 3), bool)


def outline_of_mask(scan: Scan, mask: LabelMap, base_mm: np.ndarray | None = None) -> Outline | NotFound:
    """`mask` is on the scan's grid. Its base is the end nearer to `base_mm`, or else the one that meets an organ."""
    scan, mask = reorient(scan), reorient(mask)
    total = np.count_nonzero(mask.array)
    if not total:
        return NotFound("No voxel is labelled as appendix.")
    mask = _largest_piece(mask)
    scan = scan.crop(scan.grid.box_around(mask.grid.corners_mm))
    kept = np.count_nonzero(mask.array)
    if not _VOLUMES_ML[0] <= (volume_ml := kept * mask.grid.voxel_ml) <= _VOLUMES_ML[1]:
        return NotFound(f"The largest labelled piece holds {volume_ml:.2g} ml, which cannot be an appendix.")
    if mask.array[~scan.in_view].any() or scan.array[mask.array > 0].max() < -800:
        return NotFound("What is labelled lies in air or outside the field of view. Check that the mask fits the scan.")
    level = _as_cubes(mask)
    inside = level.array > 0.5
    if np.count_nonzero(inside) < 20:
        return NotFound("What is labelled is too thin to be an appendix.")
    passable = inside
    for _ in range(int(_GAP_MM / 2) + 1):  # No wider than it takes, or the two arms of a U would be joined too.
        if ndimage.label(passable, _CORNERS)[1] > 1:
            passable = ndimage.binary_dilation(passable, _CORNERS)
    curve = skeleton(inside, passable, level.grid)
    if _tip_comes_first(scan, curve, base_mm):
        curve = Curve(curve.points_mm[::-1])
    tube, seen = _fit(level, curve)
    for _ in range(2):
        tube, seen = _fit(level, _from_end_to_end(level, tube))
    if (
        not seen.any()
        or tube.length_mm < 1.5 * np.median(tube.short_axis_mm)
        or dice(tube.mask(level.grid), inside) < 0.7
    ):
        return NotFound("What is labelled does not have the shape of a tube, so it has no centreline and no width.")
    warnings = []
    if kept < 0.95 * total:
        warnings.append(
            f"{(total - kept) * mask.grid.voxel_ml:.1f} ml of the label lie apart from its largest piece and were left "
            "out. Check that the piece shown is the appendix, and all of it."
        )
    if not _wall_agrees(scan, tube):
        warnings.append("The label's outline does not follow a wall that can be seen in the scan. Check the pictures.")
    if base_mm is None:
        warnings.append("The end that meets an organ was taken for the base. If it is not, give the base as --point.")
    return Outline(tube, mask, seen, mask_is_cut_off(scan, mask.array > 0), tuple(warnings))


def _wall_agrees(scan: Scan, tube: Tube) -> bool:
    """A second opinion, from the model that fits the wall after clicks."""
    fit = fit_wall(as_floats(scan), tube.curve)
    return bool((fit.seen & (np.abs(fit.tube.short_axis_mm - tube.short_axis_mm) < 2.5)).mean() > 0.6)


def _largest_piece(mask: LabelMap) -> LabelMap:
    """With the pieces, other than specks, that lie within 5 mm of it, and a margin of 25 mm."""
    margin = np.ceil(25 / mask.grid.spacing_mm).astype(int)
    mask = mask.crop(bounding_box(mask.array, 2 * margin) or ())
    pieces, _ = ndimage.label(mask.array, _CORNERS)
    sizes = np.bincount(pieces[pieces > 0])
    largest = pieces == sizes.argmax()
    box = bounding_box(largest, 2 * margin) or ()
    mask, largest = LabelMap((sizes >= 0.05 * sizes.max())[pieces[box]], mask.grid.crop(box)), largest[box]
    reach = 2 * np.floor(_GAP_MM / 2 / mask.grid.spacing_mm).astype(int) + 1
    groups, _ = ndimage.label(ndimage.maximum_filter(mask.array > 0, reach), _CORNERS)
    kept = (groups == groups[largest][0]) & (mask.array > 0)
    return LabelMap(kept.view(np.uint8), mask.grid).crop(bounding_box(kept, margin) or ())


def _as_cubes(mask: LabelMap) -> Image:
    """The mask's share of each cube of 1 mm. A lumen that was left out of it is filled."""
    mask = mask.crop(bounding_box(mask.array, 1) or ())
    filled = np.stack([ndimage.binary_fill_holes(plane) for plane in mask.array])
    corners = mask.grid.corners_mm
    grid = Grid.build(np.ptp(corners, axis=0)[::-1] + 19, 1.0, corners.min(axis=0) - 9)
    return Image(resample_values(Image(filled, mask.grid), grid), grid)


def _tip_comes_first(scan: Scan, curve: Curve, base_mm: np.ndarray | None) -> bool:
    if base_mm is not None:
        first, last = np.linalg.norm(curve.points_mm[[0, -1]] - base_mm, axis=1)
        return bool(last < first)
    cube = np.mgrid[-8:9:2, -8:9:2, -8:9:2].reshape(3, -1).T
    hu = values_at(scan, curve.at([-10, curve.length_mm + 10])[:, None] + cube)
    first, last = ((hu < FAT_HU[0]) | (hu > -15)).mean(axis=1)
    return bool(last > first)


def _fit(level: Image, curve: Curve) -> tuple[Tube, np.ndarray]:
    found = np.nan_to_num(
        first_crossing(along_rays(level, curve.points_mm, curve.spokes(ANGLES), _RAY_MM), _RAY_MM, 0.5)
    )
    wall = np.median(found, axis=1, keepdims=True)
    for tolerance_mm in (4.0, 1.5, 1.0):  # A ray may run on into the next bend.
        harmonics = fit_harmonics(found, 6 * (found > 0) / (1 + ((found - wall) / tolerance_mm) ** 2) ** 2 + 1e-4)
        wall = harmonics @ HARMONICS
    return centred_tube(curve, harmonics), ((found > 0) & (np.abs(found - wall) < 2)).mean(axis=1) > 0.6


def _from_end_to_end(level: Image, tube: Tube) -> Curve:
    curve = tube.curve
    radii = tube.radii_mm[:, 0]
    # The last sections cut through the flare and the rounded tip, and may bend the curve aside.
    trim = min(0.5 * float(np.median(radii)), curve.length_mm / 4)
    core = stretch(curve, min(2 * trim + 3, curve.length_mm / 4), curve.length_mm - trim)
    ends = values_at(level, np.stack([core.at(-_RAY_MM), core.at(core.length_mm + _RAY_MM)]))
    before, beyond = np.nan_to_num(first_crossing(ends, _RAY_MM, 0.5))
    return stretch(core, -before, core.length_mm + beyond - float(radii[-int(3 + 2 * trim) :].max()))
