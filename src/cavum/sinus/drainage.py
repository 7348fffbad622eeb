"""Whether each sinus can drain: the best air path through its natural opening, and through no other."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from cavum.simulate.fields import blur
from cavum.sinus.air_path import AirPath, best_air_path
from cavum.sinus.anatomy import Anatomy
from cavum.sinus.atlas_space import block, side_pose
from cavum.sinus.chambers import distance_mm
from cavum.sinus.lund_mackay import Status
from cavum.sinus.regions import FRONTAL, MAXILLARY, NASAL_AIR, SINUSES, SPHENOID
from cavum.sinus.result import Drainage, Patency, as_point
from cavum.volume import Grid
from cavum.volume.resample import resample_scan
from cavum.volume.transforms import coordinates

THICKEST_SLICE_MM = 2.6
"""Thicker slices blur a passage of 1 to 2 mm into its walls."""

OPEN_BELOW_HU, BLOCKED_ABOVE_HU = -400, -330

_OSTIUM_FROM_CORNER_MM = (-0.5, 1, 1)
_OSTIUM_RADIUS_MM, _NEAR_OSTIUM_MM = 4.0, 7.0
_SOFT_HU, _SWELLING_MM = (-100, 130), 2.0
"""Soft tissue between the ostium and the nose that holds a ball of this radius is swollen."""

_LEAST_NASAL_AIR_ML = 0.02
"""Less than this at the end of a path is a bubble in a swollen nose."""


@dataclass(frozen=True)
class _Corridor:
    """`beside` is where the opening might lie if it is not in `allowed`, and `nose_side` the inner half of that."""

    allowed: np.ndarray
    start: np.ndarray
    goal: np.ndarray
    beside: np.ndarray | None = None
    nose_side: np.ndarray | None = None


def _infundibulum(cavities: np.ndarray, nose: np.ndarray, grid: Grid) -> _Corridor | None:
    """The natural ostium is at the sinus's front, upper, inner corner, behind the tear duct.

    The wall may be crossed only there, which rules out an accessory ostium, and the floor of the corridor rules out
    the inferior meatus.
    """
    x, y, z = coordinates(grid)
    sinus = cavities == MAXILLARY
    corner = np.where(sinus & (y > -19) & (y < -5) & (z > 7) & (z < 20), 0.3 * z - x - 0.8 * y, -np.inf)
    if not np.isfinite(corner.max()):
        return None
    tip = corner > corner.max() - 1
    ostium = np.array([axis[tip].mean() for axis in (x, y, z)]) + _OSTIUM_FROM_CORNER_MM
    from_ostium_mm = np.sqrt(sum((axis - at) ** 2 for axis, at in zip((x, y, z), ostium, strict=True)))
    beyond_wall = (distance_mm(sinus, grid) > 2) & (x > 4) & (z > 5) & (z < 21) & (y > -23)
    return _Corridor(
        allowed=sinus | beyond_wall | (from_ostium_mm < _OSTIUM_RADIUS_MM),
        start=ndimage.binary_erosion(sinus, iterations=2) & (from_ostium_mm > 5),
        goal=nose & beyond_wall & (x < 11) & (z < 14),
        beside=from_ostium_mm < _NEAR_OSTIUM_MM,
        nose_side=(from_ostium_mm < _NEAR_OSTIUM_MM) & (x < ostium[0] + 1) & (y > -19),
    )


def _frontal_recess(cavities: np.ndarray, nose: np.ndarray, grid: Grid) -> _Corridor:
    """Down from the floor of the sinus to the middle meatus, clear of the olfactory cleft beside the septum."""
    x, _, z = coordinates(grid)
    sinus = cavities == FRONTAL
    return _Corridor(sinus | (x > 3), ndimage.binary_erosion(sinus, iterations=2), nose & (x > 4) & (z < 20))


def _sphenoethmoidal_recess(cavities: np.ndarray, nose: np.ndarray, grid: Grid) -> _Corridor:
    """Forward through the front wall, near the septum, and through no other sinus."""
    sinus = cavities == SPHENOID
    others = ndimage.binary_erosion((cavities > 0) & ~sinus)
    return _Corridor(~others, ndimage.binary_erosion(sinus, iterations=3), nose & (distance_mm(sinus, grid) > 2.5))


_ROUTES = {
    "maxillary": (block((2, 25), (-25, -2), (3, 24), 0.5), _infundibulum),
    "frontal": (block((0, 17), (-42, -10), (15, 50), 0.6), _frontal_recess),
    "sphenoid": (block((0, 11), (-4, 24), (13, 36), 0.5), _sphenoethmoidal_recess),
}
DRAINED = tuple(_ROUTES)


def find_drainage(anatomy: Anatomy, sinus: str, side: int, status: Status) -> Drainage:
    """`status` is that of the sinus itself."""
    if status in ("absent", "not_in_view", "indeterminate"):
        return Drainage(status)
    grid, route = _ROUTES[sinus]
    placed = grid.moved(side_pose(anatomy.pose, side))
    scan = resample_scan(anatomy.original, placed)
    if scan.in_view.mean() < 0.9:
        return Drainage("not_in_view")
    if anatomy.resolution_mm.max() > THICKEST_SLICE_MM:
        return Drainage("indeterminate")
    cavities = anatomy.cavity_output.on(placed)
    # This side's cavities take the right side's values; the other side's get one that no sinus has.
    cavities = np.where((cavities - 1) % 2 == side, cavities - side, 2 * (cavities > 0)) * (cavities > 0)
    corridor = route(cavities, anatomy.air_output.on(placed) == NASAL_AIR + side, grid)
    if corridor is None or not corridor.start.any():
        return Drainage("indeterminate")

    if np.count_nonzero(corridor.goal) * grid.voxel_ml < _LEAST_NASAL_AIR_ML:
        return Drainage("blocked")

    patency, path = _judged(blur(np.where(scan.in_view, scan.array, 0), grid, 0.35), scan.in_view, corridor, grid)
    if path is None:
        return Drainage(patency)
    points = placed.to_points(ndimage.uniform_filter1d(path.indices.astype(float), 5, axis=0, mode="nearest"))
    return Drainage(
        patency,
        tuple(map(as_point, points[np.unique(np.linspace(0, len(points) - 1, len(points) // 2 + 2).astype(int))])),
        as_point(points[np.flatnonzero(cavities[tuple(path.indices.T)] == 1 + 2 * SINUSES.index(sinus))[-1]]),
        as_point(placed.to_points(path.indices[path.narrowest])),
    )


def _judged(smooth: np.ndarray, in_view: np.ndarray, corridor: _Corridor, grid: Grid) -> tuple[Patency, AirPath | None]:
    """Without a swelling to block it, an opening close to the expected one may be the natural ostium, or not."""
    hu = _with_walls_restored(smooth, grid)
    path = best_air_path(hu, corridor.allowed & in_view, corridor.start, corridor.goal)
    if path and path.densest_hu <= BLOCKED_ABOVE_HU:
        return "open" if path.densest_hu < OPEN_BELOW_HU else "indeterminate", path
    if corridor.beside is not None:
        depth_mm = distance_mm((smooth < _SOFT_HU[0]) | (smooth > _SOFT_HU[1]), grid)
        if depth_mm[corridor.nose_side].max() < _SWELLING_MM:
            other = best_air_path(hu, (corridor.allowed | corridor.beside) & in_view, corridor.start, corridor.goal)
            if other and other.densest_hu <= BLOCKED_ABOVE_HU:
                return "indeterminate", other
    return "blocked", path


def _with_walls_restored(smooth: np.ndarray, grid: Grid) -> np.ndarray:
    """Blur leaves a narrow passage and a thin wall between two air spaces with about the same value.

    Sharpening darkens the passage and brightens the wall; then whatever is denser than both of its opposite
    neighbours, as a wall is, has that excess added again.
    """
    padded, ridge = np.pad(smooth, 3, mode="edge"), np.zeros_like(smooth)
    for step in ((0, 0, 3), (0, 3, 0), (3, 0, 0), (0, 2, 2), (0, 2, -2), (2, 0, 2), (2, 0, -2), (2, 2, 0), (2, -2, 0)):
        before, after = (
            padded[tuple(slice(3 + sign * s, 3 + sign * s + n) for s, n in zip(step, smooth.shape, strict=True))]
            for sign in (-1, 1)
        )
        ridge = np.maximum(ridge, smooth - np.maximum(before, after))
    return smooth + 2 * (smooth - blur(smooth, grid, 1.0)) + ridge
