"""Intensity peaks (Wahl 2009): the mean in a sphere of 1 mL, which may reach out of the region but not the scan."""

import math

import numpy as np

from cavum.compiled import kernel

RADIUS_MM = 10 * (3 / (4 * math.pi)) ** (1 / 3)


def sphere_reach(spacing_mm: np.ndarray) -> np.ndarray:
    """In voxels along each axis."""
    return (RADIUS_MM / spacing_mm).astype(int)


def peak_features(image: np.ndarray, voxels: np.ndarray, spacing_mm: np.ndarray) -> dict[str, float]:
    """`image` holds the region and the sphere's reach around it; `voxels` are the region's indices in it."""
    depth, height = np.minimum(sphere_reach(spacing_mm)[:2], np.array(image.shape[:2]) - 1)
    z, y = np.mgrid[-depth : depth + 1, -height : height + 1].reshape(2, -1)
    left_mm2 = RADIUS_MM**2 - (z * spacing_mm[0]) ** 2 - (y * spacing_mm[1]) ** 2
    chords = np.column_stack([z, y, (np.sqrt(np.abs(left_mm2)) / spacing_mm[2]).astype(int)])[left_mm2 >= 0]
    running = np.pad(np.cumsum(image, axis=2, dtype=np.float64), ((0, 0), (0, 0), (1, 0)))
    means = _sphere_means(np.ascontiguousarray(running), np.ascontiguousarray(voxels), chords)
    values = image[tuple(voxels.T)]
    return {"LocalPeak": float(means[values == values.max()].max()), "GlobalPeak": float(means.max())}


@kernel
def _sphere_means(running: np.ndarray, voxels: np.ndarray, chords: np.ndarray) -> np.ndarray:
    """A sphere is a bundle of chords along x, each a difference of two running sums."""
    means = np.empty(len(voxels))
    for n in range(len(voxels)):
        total, count = 0.0, 0
        for k in range(len(chords)):
            z, y = voxels[n, 0] + chords[k, 0], voxels[n, 1] + chords[k, 1]
            if 0 <= z < running.shape[0] and 0 <= y < running.shape[1]:
                start, stop = (
                    max(voxels[n, 2] - chords[k, 2], 0),
                    min(voxels[n, 2] + chords[k, 2] + 1, running.shape[2] - 1),
                )
                total += running[z, y, stop] - running[z, y, start]
                count += stop - start
        means[n] = total / count
    return means
