"""Marching cubes: the piece of surface inside a cube of eight voxel centres.

Corner 4z + 2y + x is one bit of a cube's *case*. Vertices lie at the midpoints of the edges that the surface crosses.
"""

import itertools
from collections.abc import Container

import numpy as np

CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))
EDGES = [(corner, corner | step) for step in (1, 2, 4) for corner in range(8) if not corner & step]
MIDPOINTS = CORNERS[np.array(EDGES)].mean(axis=1)
FACES = ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))
"""The corners of each face, all in the same sense of rotation when seen from outside."""


def outlines(case: int, joined: Container[int] = ()) -> list[list[int]]:
    """The closed loops of edges along which the surface meets the cube's faces.

    Two inside corners on a diagonal of a face are kept apart, except on the faces listed in `joined`.
    """
    following = {}
    for number, face in enumerate(FACES):
        sides = [(a, b) for a, b in itertools.pairwise((*face, face[0])) if (case >> a ^ case >> b) & 1]
        crossed = [EDGES.index((min(side), max(side))) for side in sides]
        for n, (_, end) in enumerate(sides):
            if case >> end & 1:
                following[crossed[n]] = crossed[(n + (-1 if number in joined else 1)) % len(sides)]
    loops = []
    while following:
        loop = [min(following)]
        while (edge := following.pop(loop[-1])) != loop[0]:
            loop.append(edge)
        loops.append(loop)
    return loops
