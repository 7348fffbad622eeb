"""The grey level run length matrix (Galloway 1975): runs of equal level along one direction."""

import numpy as np

from cavum.compiled import kernel


@kernel
def run_matrix(table: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Runs by level and by length - 1, from a sweep's table, whose extra columns count runs longer than 1, 2, ..."""
    size = len(table)
    longest = 1
    for level in range(1, size):
        while table[level, size + longest - 1]:
            longest += 1
    matrix = np.zeros((size, longest))
    for level in range(1, size):
        at_least = counts[level]
        for n in range(longest - 1):
            at_least -= table[level, size + n]
        for n in range(longest):
            longer = float(table[level, size + n])
            matrix[level, n] = at_least - longer
            at_least = longer
    return matrix


def has_line(inside: np.ndarray, step: np.ndarray) -> bool:
    """Whether a line along `step` meets two voxels, adjacent or not. PyRadiomics leaves other directions out."""
    voxels = np.argwhere(inside)
    axis = np.flatnonzero(step)[0]
    feet = voxels - voxels[:, [axis]] * step + max(inside.shape)
    return len(np.unique(np.ravel_multi_index(tuple(feet.T), (3 * max(inside.shape),) * 3))) < len(voxels)
