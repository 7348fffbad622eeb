"""Where a simulated appendix lies: it starts on an organ's surface and winds through fat, brushing its neighbours."""

import numpy as np
from scipy import ndimage

from cavum.errors import UnsuitableError
from cavum.simulate.appendix_imaging import FAT_HU
from cavum.simulate.appendix_tube import Curve, unit
from cavum.volume import Grid, Scan
from cavum.volume.resample import resample_scan

_STEP_MM = 2.0
_CANDIDATES = 400


def wander(starts: np.ndarray, headings: np.ndarray, steps: int, bend: float, rng: np.random.Generator) -> np.ndarray:
    """(n, steps, 3): random smooth courses in steps of 2 mm, which turn by about `bend` radians per mm."""
    turn = rng.normal(0, bend, headings.shape)
    points = [starts]
    for _ in range(steps - 1):
        turn = 0.94 * turn + rng.normal(0, 0.34 * bend, headings.shape)
        # No turn is tighter than about twice the usual.
        spin = turn / np.maximum(np.linalg.norm(turn, axis=1, keepdims=True) / (2.2 * bend), 1)
        headings = unit(headings + _STEP_MM * np.cross(spin, headings))
        points.append(points[-1] + _STEP_MM * headings)
    return np.stack(points, axis=1)


def find_course(
    scan: Scan, radius_mm: float, length_mm: float, base_mm: np.ndarray | None, rng: np.random.Generator
) -> Curve:
    """A course that keeps in fat, stays in the scan and does not run into itself."""
    extent = np.array(scan.grid.shape) * scan.grid.spacing_mm
    grid = Grid.build(np.maximum(extent // _STEP_MM, 1), _STEP_MM, scan.grid.origin_mm, scan.grid.direction)
    hu = ndimage.uniform_filter(resample_scan(scan, grid).array.astype(np.float32), 2)
    fat = ndimage.binary_opening((hu > FAT_HU[0]) & (hu < FAT_HU[1]))
    room = ndimage.distance_transform_edt(fat, _STEP_MM) - _STEP_MM / 2
    organs = ndimage.uniform_filter((~fat).astype(np.float32), 7)
    surface = np.argwhere(~fat & ndimage.binary_dilation(fat) & (organs > 0.4))
    if not len(surface):
        raise UnsuitableError("The scan shows no organ that borders on fat, so no appendix can be grown in it.")
    slope = np.stack(np.gradient(organs), axis=-1)
    bend = min(rng.uniform(0.02, 0.06), 0.22 / radius_mm)
    steps = int(length_mm / _STEP_MM) + 1
    apart = np.abs(np.subtract.outer(np.arange(steps), np.arange(steps))) * _STEP_MM > 3.5 * radius_mm + 6
    for overlap_mm in np.arange(rng.uniform(-1, 1.5), radius_mm, 0.5):
        if base_mm is None:
            starts = surface[rng.integers(len(surface), size=_CANDIDATES)]
        else:
            nearest = np.linalg.norm(surface - grid.to_indices(base_mm), axis=1).argmin()
            starts = np.tile(surface[nearest], (_CANDIDATES, 1))
        outward = unit(-slope[tuple(starts.T)] @ grid.direction.T)
        courses = wander(grid.to_points(starts), unit(outward + rng.normal(0, 0.35, starts.shape)), steps, bend, rng)
        indices = grid.to_indices(courses)
        margin = (radius_mm + 3) / _STEP_MM
        inside = ((indices > margin) & (indices < np.array(grid.shape) - 1 - margin)).all(axis=(1, 2))
        clearance = ndimage.map_coordinates(room, np.moveaxis(indices, -1, 0), order=1)
        needed = np.minimum(radius_mm - overlap_mm, 0.5 * _STEP_MM * np.arange(steps) - 2)
        fitting = np.flatnonzero(inside & (clearance >= needed).all(axis=1))[: rng.integers(1, 12)]
        contact = (clearance[fitting] < radius_mm + 0.5).sum(axis=1)
        for course in courses[fitting[np.argsort(-contact, kind="stable")]]:
            if (np.linalg.norm(course[:, None] - course, axis=2)[apart] > 2 * radius_mm + 2).all():
                return Curve.through(course, 1.0, smooth_mm=2.0)
    raise UnsuitableError(
        f"The scan has no room in its fat for an appendix of {2 * radius_mm:.0f} by {length_mm:.0f} mm. "
        "Ask for a smaller one, or give a larger part of the abdomen."
    )
