"""The grey level co-occurrence matrix (Haralick 1973): how often two levels lie one step apart."""

import math

import numpy as np

from cavum.compiled import kernel
from cavum.radiomics.entropy import count_log, entropy, entropy_from
from cavum.radiomics.texture.mcc import EPSILON, maximal_correlation


@kernel
def _filled_cells(table: np.ndarray, symmetric: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The pairs of a sweep's table as compressed rows: where each row starts, the columns, the counts.

    A symmetric matrix is held as its upper triangle, and stands for that plus its transpose.
    """
    size, width = table.shape
    room = size + 1
    for i in range(1, size):
        for j in range(1, size):
            room += table[i, j] > 0
    starts = np.zeros(size + 1, np.int64)
    columns = np.empty(room, np.uint32)
    counts = np.empty(room)
    filled = 0
    for i in range(1, size):
        equal = 0.0
        for j in range(size, width):
            if not table[i, j]:
                break
            equal += table[i, j]
        columns[filled], counts[filled] = i, equal
        filled += equal > 0
        for j in range(i + 1 if symmetric else 1, size):
            count = table[np.uintp(j), i] + symmetric * table[i, np.uintp(j)]
            columns[np.uintp(filled)], counts[np.uintp(filled)] = j, count
            filled += count > 0
        starts[i + 1] = filled
    return starts, columns[:filled], counts[:filled]


@kernel
def _mean_and_variance(counts: np.ndarray, grey: np.ndarray, total: float) -> tuple[float, float, int]:
    """Also the number of levels that occur."""
    mean = variance = 0.0
    present = 0
    for i in range(len(counts)):
        mean += counts[i] * grey[i]
        present += counts[i] > 0
    mean /= total
    for i in range(len(counts)):
        variance += counts[i] * (grey[i] - mean) ** 2
    return mean, variance / total, present


@kernel
def _rounds_below_zero(starts: np.ndarray, columns: np.ndarray, counts: np.ndarray, symmetric: bool) -> bool:
    """Whether the mutual information of independent levels, summed cell by cell, comes out as less than 0.

    PyRadiomics then leaves the direction out of Imc2's mean, which moves that mean by a thirteenth.
    """
    size = len(starts) - 1
    p = np.zeros((size, size))
    total = 0.0
    for i in range(size):
        for n in range(starts[i], starts[i + 1]):
            p[i, columns[n]] += counts[n]
            p[columns[n], i] += symmetric * counts[n]
            total += (1 + symmetric) * counts[n]
    px, py = np.zeros(size), np.zeros(size)
    joint = product = 0.0
    for i in range(size):
        for j in range(size):
            share = p[i, j] / total
            px[i] += share
            py[j] += share
            joint -= share * math.log2(share + EPSILON)
    for i in range(size):
        for j in range(size):
            product -= px[i] * py[j] * math.log2(px[i] * py[j] + EPSILON)
    return math.exp(-2 * (product - joint)) > 1


@kernel
def glcm_features(table: np.ndarray, grey: np.ndarray, symmetric: bool, out: np.ndarray) -> None:
    """Fill `out` in the order of `catalogue.GLCM`. It is left as it is where there is no pair."""
    starts, columns, counts = _filled_cells(table, symmetric)
    if not len(counts):
        return
    size, highest = len(grey), grey[-1]
    px, py = np.zeros(size), np.zeros(size)
    sums, differences = np.zeros(2 * highest + 1), np.zeros(highest)
    total = squares = largest = count_logs = 0.0
    for i in range(size):
        row = 0.0
        for n in range(starts[i], starts[i + 1]):
            j, count = columns[np.uintp(n)], counts[np.uintp(n)]
            row += count
            py[j] += count
            sums[np.uintp(grey[i] + grey[j])] += count
            differences[np.uintp(abs(grey[i] - grey[j]))] += count
            cell = 2 * count if symmetric and i == j else count
            squares += count * cell
            largest = cell if cell > largest else largest
            count_logs += count_log(count)
        px[i] = row
        total += row
    joint_entropy = entropy_from(count_logs, total)
    cells_total = total
    if symmetric:
        cells_total = 2 * total
        joint_entropy += 1 - differences[0] / total  # A pair off the diagonal is split over two cells: one more bit.
        for i in range(size):
            px[i] = py[i] = px[i] + py[i]
    mean_x, variance_x, present_x = _mean_and_variance(px, grey, cells_total)
    mean_y, variance_y, present_y = _mean_and_variance(py, grey, cells_total)
    varies = present_x > 1 and present_y > 1

    tendency = shade = prominence = 0.0
    for k in range(len(sums)):
        away = k - mean_x - mean_y
        spread = sums[k] / total * away * away
        tendency += spread
        shade += spread * away
        prominence += spread * away * away
    covariance = (tendency - variance_x - variance_y) / 2

    average = contrast = inverse = moment = moment_normalised = normalised = inverse_variance = variance = 0.0
    for k in range(highest):
        if differences[k]:
            share = differences[k] / total
            average += share * k
            contrast += share * k * k
            inverse += share / (1 + k)
            moment += share / (1 + k * k)
            moment_normalised += share / (1 + (k / highest) ** 2)
            normalised += share / (1 + k / highest)
            inverse_variance += share / (k * k) if k else 0.0
    for k in range(highest):
        variance += differences[k] * (k - average) ** 2

    entropy_x = entropy(px)
    entropy_y = entropy_x if symmetric else entropy(py)
    information = entropy_x + entropy_y - joint_entropy if varies else 0.0
    imc2 = math.sqrt(-math.expm1(-2 * information)) if information > 1e-13 else 0.0
    if varies and not imc2 and _rounds_below_zero(starts, columns, counts, symmetric):
        imc2 = math.nan

    out[0] = covariance + mean_x * mean_y
    out[1], out[2], out[3], out[4] = prominence, shade, tendency, contrast
    out[5] = covariance / (math.sqrt(variance_x * variance_y) + EPSILON) if varies else 1.0
    out[6], out[7], out[8] = average, entropy(differences), variance / total
    out[9], out[10], out[11], out[12] = inverse, moment, moment_normalised, normalised
    out[13] = -information / max(entropy_x, entropy_y) if varies else 0.0
    out[14], out[15], out[16] = imc2, inverse_variance, mean_x
    out[17], out[18] = squares / total / cells_total, joint_entropy
    out[19] = maximal_correlation(starts, columns, counts, px, py, cells_total, symmetric) if varies else 0.0
    out[20], out[21], out[22], out[23] = largest / cells_total, mean_x + mean_y, entropy(sums), variance_x
