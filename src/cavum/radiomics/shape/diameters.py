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
    z, y, side = np.unravel_index(np.flatnonzero(corners & other_corners.transpose(1, 0, 2)), corners.shape)
    points = np.array([z * half_z, y * half_y, np.abs(along_x[z, y, side]) * half_x])
    return math.sqrt(_furthest(points, len(z), max(at_z, at_y, at_x) ** 2)), at_z, at_y, at_x


@kernel
def _extremes(cubes: np.ndarray, along_x: np.ndarray, along_y: np.ndarray) -> None:
    """For each line along x the largest x and -x of a vertex on it; the same for y."""
    crossed = np.empty(len(cubes) + 1, np.uint32)
    for axis in range(3):  # The three edges from corner 0 belong to a cube.
        found = 0
        for n in range(len(cubes)):
            crossed[np.uintp(found)] = n
            found += (cubes[n, 3] ^ cubes[n, 3] >> (4 >> axis)) & 1
        for n in range(found):
            cube = crossed[n]
            z, y = np.uint32(2 * cubes[cube, 0] + (axis == 0)), np.uint32(2 * cubes[cube, 1] + (axis == 1))
            x = np.uint32(2 * cubes[cube, 2] + (axis == 2))
            # Cubes come in the order of the array, so a line's first and last vertices are its extremes.
            along_x[z, y, 0], along_y[x, z, 0] = x, y
            along_x[z, y, 1] += (along_x[z, y, 1] == _NONE) * (-_NONE - x)
            along_y[x, z, 1] += (along_y[x, z, 1] == _NONE) * (-_NONE - y)


@kernel
def _plane_hulls(extremes: np.ndarray, across_mm: float, along_mm: float) -> tuple[float, np.ndarray]:
    """The largest diameter of any plane, and which extremes are corners of their plane's hull."""
    planes, lines, _ = extremes.shape
    corners = np.zeros((planes, lines, 2), np.bool_)
    at, reach = np.empty(lines + 1, np.int64), np.empty(lines + 1, np.int64)
    points = np.zeros((3, 2 * lines))
    largest = 0.0
    for turn in range(planes):
        plane = (turn + planes // 2) % planes  # The middle is likely to be widest, and then rules others out.
        found = 0
        for side in range(2):
            length = 0
            for line in range(lines):
                at[np.uintp(length)], reach[np.uintp(length)] = line, extremes[plane, line, side]
                length += extremes[plane, line, side] != _NONE
            for n in range(_convex_chain(at, reach, length)):
                corners[plane, at[n], side] = True
                points[0, found], points[1, found] = at[n] * across_mm, abs(reach[n]) * along_mm
                found += 1
        largest = _furthest(points, found, largest)
    return math.sqrt(largest), corners


@kernel(_nrt=False)
def _convex_chain(at: np.ndarray, reach: np.ndarray, length: int) -> int:
    """Keep only the points that stand out from the line between their neighbours, until all do. Gives their number."""
    while length > 2:
        kept, last_at, last_reach = 1, at[0], reach[0]
        for n in range(1, length - 1):
            here_at, here_reach = at[np.uintp(n)], reach[np.uintp(n)]
            at[np.uintp(kept)], reach[np.uintp(kept)] = here_at, here_reach
            next_at, next_reach = at[np.uintp(n + 1)], reach[np.uintp(n + 1)]
            kept += (here_reach - last_reach) * (next_at - last_at) > (next_reach - last_reach) * (here_at - last_at)
            last_at, last_reach = here_at, here_reach
        if kept == length - 1:
            break
        at[kept], reach[kept] = at[length - 1], reach[length - 1]
        length = kept + 1
    return length


@kernel(fastmath=True, _nrt=False)
def _furthest(points: np.ndarray, count: int, known: float) -> float:
    """The largest squared distance among the first `count` columns, or `known` if that is larger."""
    a, b, c = points[0], points[1], points[2]
    for i in range(count):
        beyond = 0
        for j in range(i):  # Counting is vectorised, where a maximum is not.
            beyond += (a[i] - a[j]) ** 2 + (b[i] - b[j]) ** 2 + (c[i] - c[j]) ** 2 > known
        for j in range(i if beyond else 0):
            known = max(known, (a[i] - a[j]) ** 2 + (b[i] - b[j]) ** 2 + (c[i] - c[j]) ** 2)
    return known
