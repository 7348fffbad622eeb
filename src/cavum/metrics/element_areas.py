"""The area of the marching-cubes surface (Lorensen and Cline, 1987) between eight voxel centres."""

import itertools
from collections.abc import Iterator
from functools import cache

import numpy as np

_CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))
_STEPS = (1, 2, 4)


def element_areas_mm2(spacing_mm: np.ndarray) -> np.ndarray:
    """By case, whose bit 4z + 2y + x says whether that voxel is inside."""
    cases, normals = _triangles()
    return np.bincount(cases, np.linalg.norm(normals * (spacing_mm.prod() / spacing_mm), axis=1), minlength=256)


@cache
def _triangles() -> tuple[np.ndarray, np.ndarray]:
    """Each triangle's case, and its normal, whose length is its area in a cube of side 1."""
    caps = [(case, _cap(group)) for case in range(1, 255) for group in _groups(case)]
    return np.array([case for case, cap in caps for _ in cap]), np.concatenate([cap for _, cap in caps])


def _groups(case: int) -> Iterator[frozenset[int]]:
    """The corners of the rarer kind, as far as edges join them. The surface cuts each group off."""
    rarer = {corner for corner in range(8) if (case >> corner & 1) == (case.bit_count() <= 4)}
    while rarer:
        group = {rarer.pop()}
        while joined := rarer & {corner ^ step for corner in group for step in _STEPS}:
            group |= joined
            rarer -= joined
        yield frozenset(group)


@cache
def _cap(group: frozenset[int]) -> np.ndarray:
    """The normals of the triangles between the midpoints of the edges that leave a group.

    An outline that is not flat can be filled in several ways. The way with the largest area is surface-distance's.
    """
    rest = [(_CORNERS[a] + _CORNERS[a ^ step]) / 2 for a in sorted(group) for step in _STEPS if a ^ step not in group]
    outline = [rest.pop()]
    while rest:  # Neighbours on the outline share a face of the cube.
        on_face = (n for n, point in enumerate(rest) if ((point == outline[-1]) & (point != 0.5)).any())
        outline.append(rest.pop(next(on_face)))
    ways = np.array(outline)[np.array(list(_fillings(0, len(outline) - 1)))]
    normals = np.cross(ways[:, :, 1] - ways[:, :, 0], ways[:, :, 2] - ways[:, :, 0]) / 2
    return normals[np.linalg.norm(normals, axis=2).sum(axis=1).argmax()]


def _fillings(first: int, last: int) -> Iterator[list[tuple[int, int, int]]]:
    """Every division of the polygon of these vertices into triangles."""
    if last - first < 2:
        yield []
    for apex in range(first + 1, last):
        for before, after in itertools.product(_fillings(first, apex), _fillings(apex, last)):
            yield [*before, *after, (first, apex, last)]
