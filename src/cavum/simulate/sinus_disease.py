"""Mucus, swollen mucosa, cysts and fungal deposits in the air spaces of a healthy head."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from cavum.simulate.fields import axes_mm, blur, smooth_noise
from cavum.volume import Grid, Scan


def paint(scan: Scan, fill: np.ndarray, tissue_hu: np.ndarray | float, wall_hu: np.ndarray | float) -> Scan:
    """Replace the share `fill` of each voxel's air with tissue.

    A voxel at a wall mixes air with bone and mucosa. Its share of air follows from its value and the density of that
    mixture, which is `wall_hu` plus half the brightest value nearby. So no dark rim is left to give the wall away,
    and a thin septum that blurs to -300 HU between two air cells comes out brighter than the mucus, as in real disease.
    """
    hu = scan.array.astype(np.float32, copy=False)
    wall = np.clip(wall_hu + 0.5 * ndimage.maximum_filter(hu, (3, 5, 5)), 40, 1300)
    near_air = np.minimum(2.2 * blur(hu < -400, scan.grid, 0.75), 1)
    air = np.clip(np.maximum((20 - hu) / 1020, np.minimum((wall - hu) / (wall + 1000), near_air)), 0, 1)
    return replace(scan, array=np.where(scan.in_view, hu + fill * air * (1000 + tissue_hu), hu))


def random_shape(space: np.ndarray, depth_mm: np.ndarray, grid: Grid, rng: np.random.Generator) -> np.ndarray:
    """The diseased part of one air space, on an axial grid. `depth_mm` is each voxel's distance from the wall."""
    kind = rng.choice(["total", "bubbles", "lining", "level", "cyst", "patches"], p=[0.28, 0.1, 0.24, 0.12, 0.13, 0.13])
    if kind == "total":
        return space
    rough = smooth_noise(grid, rng.uniform(4, 12), rng)
    if kind == "bubbles":
        return space & ((rough < rng.uniform(0.3, 1.3)) | (depth_mm < rng.uniform(0.5, 4)))
    if kind == "lining":
        return space & (depth_mm < rng.uniform(0.8, 2.6) ** 2 * (1 + rng.uniform(0, 0.7) * rough))
    if kind == "patches":
        return space & (rough > rng.uniform(-0.8, 0.8))
    at_wall = np.flatnonzero(space & (depth_mm < 1))
    anchor = np.array(np.unravel_index(rng.choice(at_wall) if at_wall.size else 0, grid.shape)) * grid.spacing_mm
    z, y, x = (axis - np.float32(start) for axis, start in zip(axes_mm(grid), anchor, strict=True))
    lining = depth_mm < rng.uniform(-3, 3) * (1 + 0.4 * rough)
    if kind == "cyst":
        return space & (lining | (np.sqrt(z**2 + y**2 + x**2) + rough < rng.uniform(5, 18)))
    # Fluid lies at the back of a supine patient, or on the floor of an upright one, and creeps up the wall.
    below = y + rng.normal(0, 0.15) * z if rng.random() < 0.65 else rng.normal(0, 0.3) * y - z
    return space & (lining | (below + 2.5 * np.exp(-depth_mm / 2) > 0))


def random_tissue(depth_mm: np.ndarray, grid: Grid, rng: np.random.Generator) -> np.ndarray:
    """The density of the content in HU: mucus and mucosa, now and then with calcified specks away from the wall."""
    tissue = rng.uniform(0, 75) + rng.uniform(0, 15) * smooth_noise(grid, 6, rng)
    tissue += rng.uniform(2, 12) * smooth_noise(grid, 1.3, rng)
    if rng.random() < 0.12:
        specks = np.maximum(smooth_noise(grid, rng.uniform(2, 6), rng) - rng.uniform(0.3, 1.6), 0)
        tissue += rng.uniform(100, 900) * specks * np.clip(depth_mm - 3, 0, 1)
    return tissue.astype(np.float32)


def dense_content(depth_mm: np.ndarray, grid: Grid, rng: np.random.Generator) -> np.ndarray:
    """What dried secretions or a fungal ball add in HU, inside a rim of mucosa that may be missing."""
    within_rim = np.clip(depth_mm - rng.uniform(-1, 3), 0, 1)
    return rng.uniform(8, 22) ** 2 * within_rim * np.maximum(1 + rng.uniform(0, 0.5) * smooth_noise(grid, 4, rng), 0)
