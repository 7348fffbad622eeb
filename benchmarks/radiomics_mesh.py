"""Finds the triangles of `radiomics/shape/mesh.py` from measurements of PyRadiomics, and prints them.

    python benchmarks/radiomics_mesh.py ../shared/data/radiomics/pyradiomics_reference/mesh_2x2x2_patterns.csv

The file holds the mesh volume and area of every 2 x 2 x 2 mask at two spacings. Each case of marching cubes can be
triangulated in a few ways; those that cannot add up to the measurements are struck out until one is left.
"""

import csv
import itertools
import math
import sys
import textwrap
from collections import defaultdict

import numpy as np

from cavum.volume.cubes import CORNERS, MIDPOINTS, outlines

TURNED = 1 << 6  # A case with this corner inside takes the triangles of its complement, turned over.


def triangulations(loop):
    if len(loop) < 3:
        return [[]]
    return [
        [*left, (loop[0], loop[n], loop[-1]), *right]
        for n in range(1, len(loop) - 1)
        for left in triangulations(loop[: n + 1])
        for right in triangulations(loop[n:])
    ]


def share(triangles, position, spacings):
    """What a cube's triangles add to the volume and to the area, at each spacing."""
    a, b, c = np.moveaxis((MIDPOINTS[np.array(triangles)] + position)[None] * spacings[:, None, None], 2, 0)
    volume = (a * np.cross(b, c)).sum(axis=(1, 2)) / 6
    return np.concatenate([volume, np.linalg.norm(np.cross(b - a, c - a), axis=2).sum(axis=1) / 2])


def candidates(case, spacings):
    """One triangulation of each kind that the measurements could tell apart."""
    choices = (set(itertools.compress(range(6), flags)) for flags in itertools.product((0, 1), repeat=6))
    found = {}
    for loops in sorted({tuple(map(tuple, outlines(case, joined))) for joined in choices}):
        if max(map(len, loops)) <= 7:
            for parts in itertools.product(*map(triangulations, loops)):
                triangles = [triangle for part in parts for triangle in part]
                found.setdefault(tuple(share(triangles, (2**0.5, 3**0.5, math.pi), spacings).round(9)), triangles)
    return list(found.values())


def cubes_of(pattern):
    mask = np.pad(np.array([pattern >> bit & 1 for bit in range(8)]).reshape(2, 2, 2), 1)
    for position in itertools.product(range(3), repeat=3):
        case = sum(int(mask[tuple(position + corner)]) << bit for bit, corner in enumerate(CORNERS))
        if 0 < case < 255:
            yield (255 - case, -1, position) if case & TURNED else (case, 1, position)


def main(path):
    with open(path, encoding="utf-8") as file:  # noqa: PTH123
        rows = np.array(list(csv.reader(file))[1:], dtype=float)
    spacings = rows[rows[:, 0] == 1][:, 3:0:-1]
    options = {case: candidates(case, spacings) for case in range(1, 255) if not case & TURNED}
    before = None
    while before != (before := sum(map(len, options.values()))):
        for pattern in sorted(range(1, 256), key=int.bit_count):
            shares = defaultdict(float)
            for case, sign, position in cubes_of(pattern):
                signs = np.repeat([sign, 1], len(spacings))
                shares[case] += np.array([share(option, position, spacings) * signs for option in options[case]])
            open_cases = [case for case in shares if len(options[case]) > 1]
            if math.prod(len(options[case]) for case in open_cases) > 1e6:
                continue
            rest = rows[rows[:, 0] == pattern][:, 4:6].T.ravel()
            rest = rest - sum(shares[case][0] for case in shares if case not in open_cases)
            for case in open_cases:
                rest = rest[..., None, :] - shares[case]
            fits = np.argwhere(np.abs(rest).max(axis=-1) < 1e-9)
            if not len(fits):
                sys.exit(f"No triangulation gives the values of pattern {pattern}.")
            for case, kept in zip(open_cases, fits.T, strict=True):
                options[case] = [options[case][n] for n in np.unique(kept)]
    if undecided := [case for case in options if len(options[case]) > 1]:
        sys.exit(f"The measurements leave these cases open: {undecided}")
    words = ["".join(f"{edge:x}" for triangle in found[0] for edge in triangle) for found in options.values()]
    print(textwrap.fill(" ".join(words), 116))


if __name__ == "__main__":
    main(sys.argv[1])
