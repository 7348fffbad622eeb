"""The cheapest way between clicks, where the middle of a tube is cheap (Dijkstra's search, led by the distance)."""

import heapq
import itertools

import numpy as np

from cavum.appendix.sampling import slice_vector_mm
from cavum.appendix.tubularity import REACH, rays_and_rings, substance, tubularity
from cavum.compiled import kernel
from cavum.simulate.appendix_imaging import Imaging
from cavum.volume import Grid, Scan
from cavum.volume.images import Image
from cavum.volume.resample import resample_values

CLICK_SLACK_MM = 2.5
_OFF_TUBE_COST = 60.0
_MOST_VOXELS = 250_000
_NEIGHBOURS = np.array([step for step in itertools.product((-1, 0, 1), repeat=3) if any(step)])


def minimal_path(scan: Scan, clicks_mm: np.ndarray, clear_tube: float = 0.72) -> np.ndarray | None:
    """Points about 1 mm apart, from near the first click to near the last, by way of the others.

    From a tubularity of `clear_tube` upwards, all voxels cost the same.
    None if the search spreads through a quarter of a litre, which it does only where no tube leads it.
    """
    # Clicks that lie close together may be the ends of a C.
    margin_mm = float(np.clip(52 - np.linalg.norm(clicks_mm[-1] - clicks_mm[0]) / 3, 26, 48))
    corners = scan.grid.corners_mm
    low = np.maximum(np.floor(clicks_mm.min(axis=0) - margin_mm), corners.min(axis=0))
    high = np.minimum(clicks_mm.max(axis=0) + margin_mm, corners.max(axis=0))
    inner = Grid.build((high - low).astype(int)[::-1] + 1, 1.0, low)
    part = scan.crop(scan.grid.box_around(inner.corners_mm, 2.0))
    hu = resample_values(Image(part.array, part.grid), inner, outside=-100)
    substances = np.pad(substance(hu, Imaging.of(part).noise_hu), [(REACH, REACH)] * 3 + [(0, 0)])
    grid = Grid.build(substances.shape[:3], 1.0, low - REACH)
    cost = np.pad(np.zeros(inner.shape, np.float32), REACH, constant_values=np.inf).ravel()
    geometry = rays_and_rings(grid.shape, slice_vector_mm(scan)[::-1])
    steps = _NEIGHBOURS @ np.array([grid.shape[1] * grid.shape[2], grid.shape[2], 1])
    lengths = np.linalg.norm(_NEIGHBOURS, axis=1)
    # From the tip, because the caecum offers a search from the base many false starts.
    targets = np.clip(grid.to_indices(clicks_mm[::-1]), REACH, np.array(grid.shape) - REACH - 1)
    starts = np.ravel_multi_index(tuple((np.rint(targets[0]).astype(int) + _ball()).T), grid.shape)
    path = []
    for target in targets[1:]:
        path.append(
            _search(substances.reshape(-1, 2), *geometry, cost, grid.shape, steps, lengths, starts, target, clear_tube)
        )
        if not len(path[-1]):
            return None
        starts = path[-1][-1:].copy()
    voxels = np.concatenate(path)[::-1]
    return grid.to_points(np.stack(np.unravel_index(voxels, grid.shape), axis=1)) if np.ptp(voxels) else None


def _ball() -> np.ndarray:
    offsets = np.array(list(itertools.product(range(-2, 3), repeat=3)))
    return offsets[np.linalg.norm(offsets, axis=1) <= CLICK_SLACK_MM]


@kernel
def _search(
    substances: np.ndarray,
    rays: np.ndarray,
    rings: np.ndarray,
    cost: np.ndarray,
    shape: tuple[int, int, int],
    steps: np.ndarray,
    lengths: np.ndarray,
    starts: np.ndarray,
    target: np.ndarray,
    clear_tube: float,
) -> np.ndarray:
    """Flat indices. `cost` is per mm, and 0 until a voxel is first reached: few of them ever are."""
    total = np.zeros(len(cost), np.float32)
    came_by = np.zeros(len(cost), np.int8)
    done = np.zeros(len(cost), np.bool_)
    work = np.zeros((len(rays) + 3, rays.shape[1]), np.float32)
    queue = [(0.0, np.int64(voxel)) for voxel in starts if cost[voxel] < np.inf]
    for _, voxel in queue:
        total[voxel], came_by[voxel] = 1, -1
    examined = 0
    while True:
        if examined > _MOST_VOXELS:
            return np.empty(0, np.int64)
        _, voxel = heapq.heappop(queue)
        if done[voxel]:
            continue
        done[voxel] = True
        if _distance(voxel, shape, target) <= CLICK_SLACK_MM:
            break
        for n in range(len(steps)):
            other = voxel + steps[n]
            if done[other] or cost[other] == np.inf:
                continue
            if cost[other] == 0:
                examined += 1
                lack = max(1 - tubularity(substances, other, rays, rings, work) / clear_tube, 0.0)
                cost[other] = 1 + 3 * lack + _OFF_TUBE_COST * lack**3
            reached = total[voxel] + lengths[n] * cost[other]
            if total[other] == 0 or reached < total[other] - 1e-3:
                total[other], came_by[other] = reached, n
                heapq.heappush(queue, (reached + 1.5 * _distance(other, shape, target), other))
    path = [voxel]
    while came_by[path[-1]] >= 0:
        path.append(path[-1] - steps[came_by[path[-1]]])
    return np.array(path[::-1])


@kernel(inline="always")
def _distance(voxel: int, shape: tuple[int, int, int], target: np.ndarray) -> float:
    k, j, i = voxel // (shape[1] * shape[2]), voxel // shape[2] % shape[1], voxel % shape[2]
    return np.sqrt((k - target[0]) ** 2 + (j - target[1]) ** 2 + (i - target[2]) ** 2)
