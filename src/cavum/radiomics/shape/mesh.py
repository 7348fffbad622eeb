"""The volume and area of a region's surface mesh."""

import itertools
from functools import cache

import numpy as np

from cavum.compiled import kernel
from cavum.volume.cubes import MIDPOINTS, outlines

_MEASURED = """
084 059 458598 14a 0818a1 05914a 15a59a98a 1b5 0841b5 0191b9 1b4b98b84 4a5ab5 0858ab8b5 0494a9ab9 8a9ab9 268 024264
059268 269645659 14a268 0212616a1 05914a268 15a59a92a26a 1b5268 0242641b5 0191b9268 1b4b92b24264 2684a5ab5
0252656a5ab5 0494a9ab9268 2696a9ab9 297 084297 052572 287847457 14a297 0818a1297 05257214a 15a57252a28a 1b5297
0841b5297 0121b2b72 1b4b74724284 2974a5ab5 0858ab8b5297 0424ab4b2b72 2878ab8b7 687897 094974764 058576568 456576
14a687897 0919769616a1 05857656814a 15a57656a 1b5687897 0949747641b5 0181b8b78768 1b4b74764 4a5ab5687897
09707606a0ab0b5 04a0ab0b7076068 6a7ab7 37b 08437b 05937b 37b458598 14a37b 0818a137b 05914a37b 15a59a98a37b 135375
084135375 013039379 134374794984 37a75474a 0858a3835375 0494a9a39379 37a79a98a 26837b 02426437b 05926837b
26964565937b 14a26837b 0212616a137b 05914a26837b 15a59a92a26a37b 135375268 024264135375 013039379268 139379194926964
26837a75474a 02a26a0a5a37a75 0494a9a39379268 2696a9a39379 2939b3 0842939b3 0535b3032 2838458535b3 14a2939b3
0818a12939b3 0535b303214a 15a5b353252858a 132125295 084132125295 012132 132124284 2939549434a3 0858a5a35325295
0434a3032 2838a3 36b68b89b 0949b3934364 0585b8b38368 36b64565b 14a36b68b89b 0969b6b360616a1 0585b8b3836814a
15a5b6b3656a 135365685895 094951913936964 013038368 134364 36838939535434a 09536a 0434a3038368 36a
"""
"""The triangles that reproduce PyRadiomics' volumes and areas, as found by `benchmarks/radiomics_mesh.py`.

One word for each case without corner 6, in rising order; one digit for each vertex, which is its place in `EDGES`.
The other cases take their complement's triangles, turned over. Neighbouring cubes may so disagree, and leave a hole.
"""


def volume_and_area(cubes: np.ndarray, spacing_mm: np.ndarray, closed: bool) -> tuple[float, float]:
    """In mm3 and mm2, from `surface_cubes`. The volume is a signed sum of tetrahedra about the first cube's corner."""
    cases, normals, heights = _triangles(closed)
    tally = _tally(cubes)[cases]
    voxel_mm3 = spacing_mm.prod()
    volume = (tally[:, 0] * heights).sum() + (tally[:, 1:] * normals).sum()
    area = (tally[:, 0] * np.sqrt(np.square(normals * (voxel_mm3 / spacing_mm)).sum(axis=1))).sum()
    return float(volume * voxel_mm3 / 6), float(area / 2)


@cache
def _triangles(closed: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each triangle's case, its cross product of two sides, and that product's share along a vertex."""
    cases, vertices = _closed_triangles() if closed else _measured_triangles()
    normals = np.cross(vertices[:, 1] - vertices[:, 0], vertices[:, 2] - vertices[:, 0])
    return cases, normals, (normals * vertices[:, 0]).sum(axis=1)


def _measured_triangles() -> tuple[np.ndarray, np.ndarray]:
    words = _MEASURED.split()
    cases = np.repeat([case for case in range(1, 255) if not case & 1 << 6], [len(word) // 3 for word in words])
    vertices = MIDPOINTS[[int(digit, 16) for digit in "".join(words)]].reshape(-1, 3, 3)
    return np.concatenate([cases, 255 - cases]), np.concatenate([vertices, vertices[:, ::-1]])


def _closed_triangles() -> tuple[np.ndarray, np.ndarray]:
    """A mesh without holes: corners on a diagonal of a face are kept apart in every cube.

    A cube with such a face gets a fan over each outline; the others keep their triangles.
    """
    cases, vertices = _measured_triangles()
    ambiguous = [case for case in range(1, 255) if outlines(case) != outlines(case, joined=range(6))]
    fans = [
        (case, (loop[0], *side))
        for case in ambiguous
        for loop in outlines(case)
        for side in itertools.pairwise(loop[1:])
    ]
    kept = ~np.isin(cases, ambiguous)
    fan_cases, fan_edges = zip(*fans, strict=True)
    return np.concatenate([cases[kept], fan_cases]), np.concatenate([vertices[kept], MIDPOINTS[np.array(fan_edges)]])


@kernel
def surface_cubes(padded: np.ndarray, room: int) -> np.ndarray:
    """(z, y, x, case) of each cube that the surface passes through, for a mask with a margin of background."""
    depth, height, width = padded.shape
    cubes = np.empty((room + 1, 4), np.int32)
    cases = np.empty(width, np.uint8)
    found = 0
    for z in range(depth - 1):
        for y in range(height - 1):
            for x in range(width):
                cases[x] = (
                    padded[z, y, x] | padded[z, y + 1, x] << 2 | padded[z + 1, y, x] << 4 | padded[z + 1, y + 1, x] << 6
                )
            for x in range(width - 1):
                case = cases[x] | cases[x + 1] << 1
                if np.uint8(case + 1) > 1:
                    cubes[found, 0], cubes[found, 1], cubes[found, 2], cubes[found, 3] = z, y, x, case
                    found += 1
    return cubes[:found]


@kernel
def _tally(cubes: np.ndarray) -> np.ndarray:
    """For each case, the number of cubes and the sums of their z, y and x."""
    tally = np.zeros((256, 4), np.int64)
    for n in range(len(cubes)):
        case = np.uintp(cubes[n, 3])
        tally[case, 0] += 1
        for axis in range(3):
            tally[case, axis + 1] += cubes[n, axis]
    return tally
