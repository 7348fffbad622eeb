"""The largest distances between vertices of the mesh: in space, and within the planes across each axis.

Only corners of a convex hull can be furthest apart, so the pairs that are compared are few. Coordinates are counted
in half voxels, which makes every vertex a whole number.
"""

import math

import numpy as np

from cavum.compiled import kernel

_NONE = -(1 << 30)


def diameters(cubes: np.ndarray, shape: tuple[int, ...], spacing_mm: np.ndarray) -> tuple[float, float, float, float]:
    """In mm: in space, then at equal z, equal y and equal x. `shape` is that of the padded mask."""
    depth, height, width = (2 * n for n in shape)
    half_z, half_y, half_x = (spacing_mm / 2).tolist()
    along_x, along_y = np.full((depth, height, 2), _NONE, np.int32), np.full((width, depth, 2), _NONE, np.int32)
    _extremes(cubes, along_x, along_y)
    at_z, corners = _plane_hulls(along_x, half_y, half_x)
    at_y, other_corners = _plane_hulls(np.ascontiguousarray(along_x.transpose(1, 0, 2)), half_z, half_x)
    at_x, _ = _plane_hulls(along_y, half_z, half_y)
    z, y, side = np.nonzero(corners & other_corners.transpose(1, 0, 2))
    return _furthest(z * half_z, y * half_y, np.abs(along_x[z, y, side]) * half_x), at_z, at_y, at_x


@kernel
def _extremes(cubes: np.ndarray, along_x: np.ndarray, along_y: np.ndarray) -> None:
    """For each line along x the largest x and -x of a vertex on it; the same for y."""
    for n in range(len(cubes)):
        case = cubes[n, 3]
        for axis in range(3):
            if (case ^ case >> (4 >> axis)) & 1:  # The three edges from corner 0 belong to this cube.
                z, y, x = 2 * cubes[n, 0] + (axis == 0), 2 * cubes[n, 1] + (axis == 1), 2 * cubes[n, 2] + (axis == 2)
                along_x[z, y, 0], along_x[z, y, 1] = max(along_x[z, y, 0], x), max(along_x[z, y, 1], -x)
                along_y[x, z, 0], along_y[x, z, 1] = max(along_y[x, z, 0], y), max(along_y[x, z, 1], -y)


@kernel
def _plane_hulls(extremes: np.ndarray, across_mm: float, along_mm: float) -> tuple[float, np.ndarray]:
    """The largest diameter of any plane, and which extremes are corners of their plane's hull (Andrew's chain)."""
    planes, lines, _ = extremes.shape
    corners = np.zeros((planes, lines, 2), np.bool_)
    chain = np.empty(lines, np.int64)
    u, v = np.empty(2 * lines), np.empty(2 * lines)
    largest = 0.0
    for plane in range(planes):
        found = 0
        for side in range(2):
            length = 0
            for line in range(lines):
                reach = extremes[plane, line, side]
                if reach == _NONE:
                    continue
                while length > 1:
                    one, two = chain[length - 2], chain[length - 1]
                    base = extremes[plane, one, side]
                    if (extremes[plane, two, side] - base) * (line - one) > (reach - base) * (two - one):
                        break
                    length -= 1
                chain[length] = line
                length += 1
            for n in range(length):
                corners[plane, chain[n], side] = True
                u[found], v[found] = chain[n] * across_mm, abs(extremes[plane, chain[n], side]) * along_mm
                found += 1
        for i in range(found):
            for j in range(i):
                largest = max(largest, (u[i] - u[j]) ** 2 + (v[i] - v[j]) ** 2)
    return math.sqrt(largest), corners


@kernel(fastmath=True)
def _furthest(z: np.ndarray, y: np.ndarray, x: np.ndarray) -> float:
    largest = 0.0
    for i in range(len(z)):
        for j in range(i):
            largest = max(largest, (z[i] - z[j]) ** 2 + (y[i] - y[j]) ** 2 + (x[i] - x[j]) ** 2)
    return math.sqrt(largest)
