"""The formulas that GLRLM, GLSZM, GLDZM and GLDM share. Each counts items by grey level and by a size of some kind."""

import numpy as np

from cavum.compiled import kernel
from cavum.radiomics.entropy import count_log, entropy_from

COUNT = 16


@kernel
def emphases(matrix: np.ndarray, grey: np.ndarray, sizes: np.ndarray, voxels: float, out: np.ndarray) -> None:
    """Fill `out` in the order of `catalogue.emphasis_names`. `matrix[i, j]` counts items of `grey[i]` and `sizes[j]`.

    Row 0 is the background and is passed over.
    """
    by_size = np.zeros(len(sizes))
    inverse = np.empty(len(sizes))
    for j in range(len(sizes)):
        inverse[j] = 1 / sizes[j] ** 2
    for n in range(COUNT):
        out[n] = 0
    total = count_logs = grey_mean = grey_spread = 0.0
    for i in range(1, len(matrix)):
        row = small = large = 0.0
        for j in range(len(sizes)):
            count = matrix[i, j]
            if count:
                row += count
                small += count * inverse[j]
                large += count * sizes[j] ** 2
                by_size[j] += count
                count_logs += count_log(count)
        if row:
            high = float(grey[i]) ** 2
            out[0] += small
            out[1] += large
            out[2] += row / high
            out[3] += row * high
            out[4] += small / high
            out[5] += small * high
            out[6] += large / high
            out[7] += large * high
            out[8] += row * row
            total += row
            away = grey[i] - grey_mean
            grey_mean += away * (row / total)
            grey_spread += row * away * (grey[i] - grey_mean)
    size_mean = 0.0
    for j in range(len(sizes)):
        size_mean += by_size[j] * sizes[j] / total
        out[9] += by_size[j] ** 2
    for j in range(len(sizes)):
        out[11] += by_size[j] * (sizes[j] - size_mean) ** 2
    out[10] = grey_spread
    for n in range(12):
        out[n] /= total
    out[12] = out[8] / total
    out[13] = out[9] / total
    out[14] = total / voxels
    out[15] = entropy_from(count_logs, total)


def emphases_of(matrix: np.ndarray, sizes: np.ndarray, voxels: float, grey: np.ndarray | None = None) -> list[float]:
    """`emphases` from Python. Without `grey`, a row's number is its level."""
    out = np.empty(COUNT)
    emphases(matrix, np.arange(len(matrix)) if grey is None else grey, sizes, float(voxels), out)
    return out.tolist()
