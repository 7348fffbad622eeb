"""The centre and the principal axes of a region's voxel centres."""

import numpy as np

from cavum.compiled import kernel


def centre_and_covariance(inside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In voxels, with the covariance divided by N. Sums are whole numbers, so a flat region has exactly no depth."""
    (count, *first), *second = _moments(inside).tolist()
    covariance = [[(count * second[i][j + 1] - first[i] * first[j]) / count**2 for j in range(3)] for i in range(3)]
    return np.array(first) / count, np.array(covariance)


def axis_lengths(inside: np.ndarray, spacing_mm: np.ndarray, sample: bool) -> list[float]:
    """Four standard deviations along each axis, longest first, in mm. `sample` divides by N - 1."""
    covariance = centre_and_covariance(inside)[1] * spacing_mm * spacing_mm[:, None]
    if sample:
        covariance /= 1 - 1 / np.count_nonzero(inside)
    return (4 * np.sqrt(np.maximum(np.linalg.eigvalsh(covariance)[::-1], 0))).tolist()


@kernel
def _moments(inside: np.ndarray) -> np.ndarray:
    """The sum of v v' over the voxels, with v = (1, z, y, x)."""
    depth, height, width = inside.shape
    sums = np.zeros((4, 4), np.int64)
    # Three projections hold every product of two coordinates, and cost one vectorised addition each.
    across_z, across_y = np.zeros((height, width), np.uint32), np.zeros((depth, width), np.uint32)
    for z in range(depth):
        for y in range(height):
            count = 0
            for x in range(width):
                across_z[y, x] += inside[z, y, x]
                across_y[z, x] += inside[z, y, x]
                count += inside[z, y, x]
            row = (1, z, y)
            for i in range(3):
                for j in range(3):
                    sums[i, j] += count * row[i] * row[j]
    for x in range(width):
        for z in range(depth):
            sums[3, 0] += across_y[z, x] * x
            sums[3, 1] += across_y[z, x] * x * z
            sums[3, 3] += across_y[z, x] * x * x
        for y in range(height):
            sums[3, 2] += across_z[y, x] * x * y
    for i in range(3):
        sums[i, 3] = sums[3, i]
    return sums
