"""The area of the marching-cubes surface (Lorensen and Cline, 1987) between eight voxel centres."""

import itertools
from collections.abc import Iterator
from functools import cache

import numpy as np

from cavum.volume.cubes import MIDPOINTS, outlines


def element_areas_mm2(spacing_mm: np.ndarray) -> np.ndarray:
    """By case, whose bit 4z + 2y + x says whether that voxel is inside."""
    cases, normals = _triangles()
    return np.bincount(cases, np.linalg.norm(normals * (spacing_mm.prod() / spacing_mm), axis=1), minlength=256)


@cache
def _triangles() -> tuple[np.ndarray, np.ndarray]:
    """Each triangle's case, and its normal, whose length is its area in a cube of side 1."""
    # The surface cuts off the corners of the rarer kind.
    rarer = {case: case if case.bit_count() <= 4 else 255 - case for case in range(1, 255)}
    caps = [(case, _cap(tuple(loop))) for case, corners in rarer.items() for loop in outlines(corners)]
    return np.array([case for case, cap in caps for _ in cap]), np.concatenate([cap for _, cap in caps])


@cache
def _cap(loop: tuple[int, ...]) -> np.ndarray:
    """The normals of the triangles between the midpoints of a loop of edges.

    A loop that is not flat can be filled in several ways. The way with the largest area is surface-distance's.
    """
    ways = MIDPOINTS[list(loop)][np.array(list(_fillings(0, len(loop) - 1)))]
    normals = np.cross(ways[:, :, 1] - ways[:, :, 0], ways[:, :, 2] - ways[:, :, 0]) / 2
    return normals[np.linalg.norm(normals, axis=2).sum(axis=1).argmax()]


def _fillings(first: int, last: int) -> Iterator[list[tuple[int, int, int]]]:
    """Every division of the polygon of these vertices into triangles."""
    if last - first < 2:
        yield []
    for apex in range(first + 1, last):
        for before, after in itertools.product(_fillings(first, apex), _fillings(apex, last)):
            yield [*before, *after, (first, apex, last)]
