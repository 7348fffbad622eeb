"""The two kinds of surface that metrics are defined on, as points: surface voxels, and surface elements."""

import numpy as np

from cavum.compiled import kernel


def surface_voxels(mask: np.ndarray, in_plane: bool = False) -> np.ndarray:
    """(z, y, x, 1) of the voxels that have a face on the background. `in_plane` takes one slice as a 2D picture."""
    padded = _padded(mask)
    if in_plane:
        padded[:] = padded[1]
    return _points(_exposed(padded))


def surface_elements(mask: np.ndarray, in_plane: bool = False) -> np.ndarray:
    """(z, y, x, case) of the voxel corners that the surface passes. Bit 4z + 2y + x of a case is one of its 8 voxels.

    `in_plane` gives a single slice's contour as a band that is one slice high.
    """
    padded = _padded(mask)
    return _points(_cases(padded[[1, 1]] if in_plane else padded))


def _padded(mask: np.ndarray) -> np.ndarray:
    padded = np.zeros(np.add(mask.shape, 2), np.uint8)
    padded[1:-1, 1:-1, 1:-1] = mask
    return padded


@kernel
def _exposed(padded: np.ndarray) -> np.ndarray:
    depth, height, width = padded.shape
    exposed = np.empty((depth - 2, height - 2, width - 2), np.uint8)
    for z in range(depth - 2):
        for y in range(height - 2):
            row, out = padded[z + 1, y + 1], exposed[z, y]
            below, above, front, back = padded[z, y + 1], padded[z + 2, y + 1], padded[z + 1, y], padded[z + 1, y + 2]
            for x in range(width - 2):
                out[x] = row[x + 1] & ~(row[x] & row[x + 2] & below[x + 1] & above[x + 1] & front[x + 1] & back[x + 1])
    return exposed


@kernel
def _cases(padded: np.ndarray) -> np.ndarray:
    """0 where all eight voxels are alike."""
    depth, height, width = padded.shape
    cases = np.empty((depth - 1, height - 1, width - 1), np.uint8)
    for z in range(depth - 1):
        for y in range(height - 1):
            a, b, c, d, out = padded[z, y], padded[z, y + 1], padded[z + 1, y], padded[z + 1, y + 1], cases[z, y]
            for x in range(width - 1):
                left = a[x] | b[x] << 2 | c[x] << 4 | d[x] << 6
                case = np.uint8(left | a[x + 1] << 1 | b[x + 1] << 3 | c[x + 1] << 5 | d[x + 1] << 7)
                out[x] = case if case != 255 else 0
    return cases


def _points(values: np.ndarray) -> np.ndarray:
    return _listed(values, np.count_nonzero(values))


@kernel
def _listed(values: np.ndarray, count: int) -> np.ndarray:
    points = np.empty((count, 4), np.int32)
    n = 0
    for z in range(values.shape[0]):
        for y in range(values.shape[1]):
            row, filled = values[z, y], np.uint8(0)
            for x in range(len(row)):
                filled = np.uint8(filled | row[x])
            for x in range(len(row) if filled else 0):
                if row[x]:
                    points[n, 0], points[n, 1], points[n, 2], points[n, 3] = z, y, x, row[x]
                    n += 1
    return points
