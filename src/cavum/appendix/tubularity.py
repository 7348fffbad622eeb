"""How much a voxel looks like the middle of a tube: the share of a ring around it on which an outer wall ends.

Everything here is on a grid of 1 mm, so a voxel is a millimetre.
"""

from functools import cache

import numpy as np

from cavum.compiled import kernel

REACH = 15
"""How far a ray runs, and so how far from the edge of its array a voxel must lie."""

_PAIRS = 46
_FAT_HU, _TISSUE_HU = -115, 30
_HALF_EDGE_HU = 32.0
_SMALLEST_RADIUS = 2


def substance(hu: np.ndarray, noise_hu: float) -> np.ndarray:
    """(..., 2) bytes: HU above fat, where gas counts as tissue since it lies inside a wall; and the share of gas."""
    hu = np.clip(hu, -1024, 400).astype(np.int16)
    levels = np.arange(-1024, 401)
    solid = np.interp(levels, [_FAT_HU, _TISSUE_HU, 170], [0, _TISSUE_HU - _FAT_HU, 255]).astype(np.int16)[hu + 1024]
    gas = np.clip((-150 - hu) // 2, 0, 255)
    # What is darker than noisy fat holds gas, and the blurred rim of a bubble has the value of fat.
    near_gas = _with_neighbours((hu < -145 - 2.5 * noise_hu).astype(np.int16)) >= 3
    solid[near_gas] = np.maximum(solid[near_gas], _TISSUE_HU - _FAT_HU)
    return np.stack([(_with_neighbours(solid) >> 6).astype(np.uint8), gas.astype(np.uint8)], axis=-1)


def _with_neighbours(values: np.ndarray) -> np.ndarray:
    """Weights of 1, 2, 1 along each axis: 64 in all."""
    for axis in range(3):
        total = 2 * values
        source, target = np.moveaxis(values, axis, 0), np.moveaxis(total, axis, 0)
        target[1:] += source[:-1]
        target[:-1] += source[1:]
        values = total
    return values


@cache
def _geometry() -> tuple[np.ndarray, np.ndarray]:
    """Directions spread over a hemisphere; and for each, the ten others that are most nearly at right angles."""
    height = (np.arange(_PAIRS) + 0.5) / _PAIRS
    turn = np.arange(_PAIRS) * np.pi * (3 - np.sqrt(5))
    axes = np.stack([height, np.sqrt(1 - height**2) * np.cos(turn), np.sqrt(1 - height**2) * np.sin(turn)], axis=1)
    return axes, np.ascontiguousarray(np.argsort(np.abs(axes @ axes.T), axis=1)[:, :10])


def rays_and_rings(shape: tuple[int, ...], slice_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Per ray and radius, the flat offsets of a voxel inside and one outside; and the rays that make each ring.

    `slice_mm` is a slice's thickness as a vector in array order. Across slices an edge is wide, so the two lie apart.
    """
    axes, rings = _geometry()
    half_edge = np.hypot(1, 0.6 * axes @ slice_mm)
    distances = np.clip(np.arange(REACH + 1)[:, None] + half_edge[:, None, None] * [-1, 1], 0, REACH)
    steps = np.rint(axes[:, None, None] * distances[..., None]).astype(np.int64)
    return steps @ np.array([shape[1] * shape[2], shape[2], 1]), rings


@kernel(fastmath=True)
def tubularity(substances: np.ndarray, voxel: int, rays: np.ndarray, rings: np.ndarray, work: np.ndarray) -> float:
    """From 0 to 1, for the best direction and radius. `work` holds (rays + 3, REACH + 1) float32."""
    # Plain fat is passed over. A lumen with a little gas is as dark, but has a wall around it.
    if substances[voxel, 0] < 22:
        walls = 0
        for pair in range(0, len(rays), 5):
            walls += min(substances[voxel + rays[pair, 1, 1], 0], substances[voxel - rays[pair, 1, 1], 0]) > 35
        if walls < 2:
            return 0.0
    forth, back, ring = work[-1], work[-2], work[-3]
    for pair in range(len(rays)):
        _wall_ends(substances, voxel, rays[pair], 1, forth)
        _wall_ends(substances, voxel, rays[pair], -1, back)
        for r in range(REACH + 1):
            # An edge with another opposite counts more: the rim of a large organ has none.
            work[pair, r] = 0.25 * (forth[r] + back[r]) + 0.5 * min(forth[r], back[r])
    best = 0.0
    for axis in range(len(rings)):
        ring[:] = 0
        for pair in rings[axis]:
            for r in range(REACH + 1):
                ring[r] += work[pair, r]
        # What is as thin as the smallest ring is more often a vessel.
        best = max(best, 0.8 * ring[_SMALLEST_RADIUS])
        for r in range(_SMALLEST_RADIUS + 1, REACH):
            best = max(best, ring[r])
    return best / rings.shape[1]


@kernel(fastmath=True, inline="always")
def _wall_ends(substances: np.ndarray, voxel: int, ray: np.ndarray, sign: int, evidence: np.ndarray) -> None:
    """Per radius, the evidence that the ray leaves tissue or gas there, and has not left it before."""
    highest, enclosed = np.float32(substances[voxel, 0]), np.float32(1)
    gas = np.float32(substances[voxel, 1])
    for r in range(1, REACH):
        inner, outer = voxel + sign * ray[r, 0], voxel + sign * ray[r, 1]
        solid = np.float32(substances[inner, 0])
        fall = max(solid - np.float32(substances[outer, 0]), np.float32(0)) ** 2
        highest = min(max(highest, solid), np.float32(_TISSUE_HU - _FAT_HU))
        enclosed = min(enclosed, max(np.float32(1.3) - (highest - solid) / np.float32(90), np.float32(0.1)))
        gas = min(gas, np.float32(substances[inner, 1]))
        gas_ends = min((gas - np.float32(substances[outer, 1])) / np.float32(130), np.float32(0.9))
        evidence[r] = max(enclosed * fall / (fall + np.float32(_HALF_EDGE_HU**2)), gas_ends)
