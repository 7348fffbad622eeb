"""A voxel against all its neighbours: dependence (GLDM; Sun and Wee 1983) and difference (NGTDM; Amadasun 1989)."""

import numpy as np

from cavum.compiled import kernel
from cavum.radiomics import catalogue
from cavum.radiomics.levels import SPAN, Levels
from cavum.radiomics.settings import Settings
from cavum.radiomics.texture.emphases import emphases_of
from cavum.radiomics.texture.steps import forward_steps


def neighbourhood_features(levels: Levels, settings: Settings, flat_axis: int | None) -> dict[str, dict[str, float]]:
    layout, size = levels.layout, len(levels.counts)
    offsets = forward_steps(layout.inside.shape, settings.distances, flat_axis).dot(layout.strides)
    totals = np.empty(SPAN, np.uint16 if 2 * len(offsets) * size < 1 << 16 else np.uint32)  # Narrower is faster.
    dependence, differences = _survey(
        levels.volume, layout.voxels, layout.spans, offsets, min(settings.gldm_a, size), size, totals
    )
    voxels = len(layout.voxels)
    dependence = dependence.astype(np.float64)
    gldm = dict(zip(catalogue.GLDM, emphases_of(dependence, np.arange(1.0, 2 * len(offsets) + 2), voxels), strict=True))
    gldm["DependenceEnergy"] = float(np.vdot(dependence, dependence)) / voxels**2
    # The standard leaves out a voxel that has no neighbour. PyRadiomics counts it, with a difference of 0.
    counts = levels.counts - differences[:, 0] if settings.convention == "ibsi" else levels.counts
    return {"gldm": gldm, "ngtdm": dict(zip(catalogue.NGTDM, _ngtdm(counts, differences), strict=True))}


@kernel
def _survey(
    volume: np.ndarray,
    voxels: np.ndarray,
    spans: np.ndarray,
    offsets: np.ndarray,
    tolerance: int,
    size: int,
    totals: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Voxels by level and by the number of neighbours within `tolerance` levels; and their differences.

    Cell [level, k] of the second table sums k x |level - the neighbours' mean| over the voxels with k neighbours,
    which keeps it a whole number. Its column 0 counts the voxels with none. `totals` is room for a span.
    """
    dependence = np.zeros((size, 2 * len(offsets) + 1), np.int64)
    differences = np.zeros((size, 2 * len(offsets) + 1), np.int64)
    present, alike = np.empty(SPAN, np.uint16), np.empty(SPAN, np.uint16)
    done = 0
    for span in range(len(spans)):
        start, length = spans[span, 0], spans[span, 1] - spans[span, 0]
        for n in range(length):
            totals[n] = present[n] = alike[n] = 0
        for k in range(len(offsets)):
            ahead, behind = start + offsets[k], start - offsets[k]
            for n in range(length):
                level = volume[np.uintp(start + n)]
                one, two = volume[np.uintp(ahead + n)], volume[np.uintp(behind + n)]
                totals[n] += one + two
                present[n] += np.uint16(one != 0) + np.uint16(two != 0)
                alike[n] += np.uint16(one == level) + np.uint16(two == level)
            for offset in (ahead, behind):
                for n in range(length if tolerance else 0):
                    other = volume[np.uintp(offset + n)]
                    alike[n] += (other != 0) & (0 < abs(np.int64(other) - volume[np.uintp(start + n)]) <= tolerance)
        for n in range(length):
            difference = np.int32(np.int32(volume[np.uintp(start + n)]) * np.int32(present[n]) - np.int32(totals[n]))
            totals[n] = abs(difference) + (present[n] == 0)
        for voxel in range(done, spans[span, 2]):
            here = voxels[np.uintp(voxel)]
            level, at = volume[here], np.uintp(here - start)
            dependence[level, alike[at]] += 1
            differences[level, present[at]] += totals[at]
        done = spans[span, 2]
    return dependence, differences


@kernel
def _ngtdm(counts: np.ndarray, differences: np.ndarray) -> tuple[float, float, float, float, float]:
    """In the order of `catalogue.NGTDM`. Where a denominator is 0, coarseness is 1e6 and the others are 0."""
    grey, p, s = np.empty(len(counts)), np.empty(len(counts)), np.zeros(len(counts))
    voxels = total = weighted = 0.0
    for level in range(len(counts)):
        voxels += counts[level]
    present = 0
    for level in range(len(counts)):
        if counts[level]:
            grey[present], p[present] = level, counts[level] / voxels
            for k in range(1, differences.shape[1]):
                s[present] += differences[level, k] / k
            total += s[present]
            weighted += p[present] * s[present]
            present += 1
    spread = change = complexity = strength = 0.0
    for i in range(present):
        for j in range(i):
            apart = grey[i] - grey[j]
            spread += 2 * p[i] * p[j] * apart * apart
            change += 2 * abs(grey[i] * p[i] - grey[j] * p[j])
            complexity += 2 * apart * (p[i] * s[i] + p[j] * s[j]) / (p[i] + p[j])
            strength += 2 * (p[i] + p[j]) * apart * apart
    return (
        weighted / change if change else 0.0,
        1 / weighted if weighted else 1e6,
        complexity / voxels,
        spread * total / voxels / (present * (present - 1)) if present > 1 else 0.0,
        strength / total if total else 0.0,
    )
