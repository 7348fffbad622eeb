"""GLCM and GLRLM, direction by direction: one sweep over the region counts the pairs and the runs of a direction."""

from collections.abc import Callable
from functools import partial

import numpy as np

from cavum.compiled import kernel
from cavum.radiomics import catalogue
from cavum.radiomics.levels import Levels
from cavum.radiomics.settings import Settings
from cavum.radiomics.texture.emphases import COUNT, emphases, emphases_of
from cavum.radiomics.texture.glcm import glcm_features
from cavum.radiomics.texture.glrlm import has_line, run_matrix
from cavum.radiomics.texture.steps import forward_steps

_NORMS = {"manhattan": 1, "euclidean": 2, "infinity": np.inf}


class Directions:
    """Run the `tasks` in any order, then ask for the `features`."""

    def __init__(self, levels: Levels, settings: Settings, spacing_mm: np.ndarray, flat_axis: int | None) -> None:
        self.layout, self.settings, self.spacing_mm = levels.layout, settings, spacing_mm
        distances = (settings.distances if settings.wants("glcm") else ()) + (1,) * settings.wants("glrlm")
        self.steps = forward_steps(self.layout.inside.shape, distances, flat_axis)
        self.offsets = self.steps @ self.layout.strides
        lengths = np.abs(self.steps).max(axis=1).tolist()
        self.for_pairs = np.array([settings.wants("glcm") and n in settings.distances for n in lengths], bool)
        self.for_runs = np.array([settings.wants("glrlm") and n == 1 for n in lengths], bool)
        self.volume, self.counts, self.grey = _without_gaps(levels)
        self.longest = max(self.layout.inside.shape)
        self.pairs = np.full((len(lengths), len(catalogue.GLCM)), np.nan)
        self.runs = np.full((len(lengths), COUNT), np.nan)
        self.touching = np.zeros(len(lengths), bool)

    def tasks(self, parts: int) -> list[Callable[[], None]]:
        if self.settings.weighting_norm:
            return [self._merge]
        shared = self.volume, self.layout.voxels, self.counts, self.grey, self.longest, self.settings.symmetrical_glcm
        each = self.offsets, self.for_pairs, self.for_runs, self.pairs, self.runs, self.touching
        return [partial(_each_direction, *shared, *each, first, parts) for first in range(parts)]

    def features(self) -> dict[str, dict[str, float]]:
        """Means over the directions that have a value."""
        if not self.settings.weighting_norm and self.settings.convention == "pyradiomics":
            for n in np.flatnonzero(self.for_runs & ~self.touching):
                if not has_line(self.layout.inside, self.steps[n]):
                    self.runs[n] = np.nan
        glcm = dict(zip(catalogue.GLCM, _column_means(self.pairs).tolist(), strict=True))
        if np.count_nonzero(self.counts) == 1:
            glcm["MCC"] = 1.0
        return {"glcm": glcm, "glrlm": dict(zip(catalogue.GLRLM, _column_means(self.runs).tolist(), strict=True))}

    def _merge(self) -> None:
        """One matrix for all directions. A step of d mm weighs exp(-d^2) in the GLCM and d in the GLRLM."""
        norm = self.settings.weighting_norm
        size = len(self.grey)
        table = np.empty((size, size + self.longest), np.uint32)
        lengths = np.empty(self.layout.size, np.uint16)
        pairs, runs = np.zeros(table.shape), np.zeros((size, self.longest))
        covered = 0.0
        for n, step in enumerate(self.steps):
            step_mm = np.linalg.norm(step * self.spacing_mm, _NORMS[norm]) if norm in _NORMS else None
            touching = _sweep(self.volume, self.layout.voxels, self.offsets[n], lengths, table)
            if self.for_pairs[n]:
                pairs += table * (1.0 if step_mm is None else np.exp(-(step_mm**2)))
            if self.for_runs[n] and (
                touching or self.settings.convention == "ibsi" or has_line(self.layout.inside, step)
            ):
                weight = 1.0 if step_mm is None else float(step_mm)
                found = run_matrix(table, self.counts)
                runs[:, : found.shape[1]] += weight * found
                covered += weight * len(self.layout.voxels)
        if self.for_pairs.any():
            glcm_features(pairs, self.grey, self.settings.symmetrical_glcm, self.pairs[0])
        if covered:
            self.runs[0] = emphases_of(runs, np.arange(1.0, self.longest + 1), covered, self.grey)


def _without_gaps(levels: Levels) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Volume, counts and each row's level. A table costs its rows squared, so many absent levels are left out."""
    size = len(levels.counts)
    if size < 128 or np.count_nonzero(levels.counts) > 0.8 * size:
        return levels.volume, levels.counts, np.arange(size)
    grey = np.append(0, np.flatnonzero(levels.counts))
    return np.cumsum(levels.counts > 0, dtype=np.uint16).take(levels.volume), levels.counts[grey], grey


@kernel
def _sweep(volume: np.ndarray, voxels: np.ndarray, offset: int, lengths: np.ndarray, table: np.ndarray) -> bool:
    """Count each voxel once, in the row of its level, and say whether any two voxels are `offset` apart.

    The column is the level of the voxel behind it, 0 for none. If the two levels are equal, the column is instead
    len(table) - 1 plus the number of voxels that are behind it in its run.
    """
    size, width = table.shape
    cells = table.reshape(table.size)
    for n in range(len(cells)):
        cells[n] = 0
    for n in range(len(voxels)):
        here = np.int64(voxels[n])
        level, behind = np.int64(volume[np.uintp(here)]), np.int64(volume[np.uintp(here - offset)])
        same = ((level ^ behind) - 1) >> 63  # All ones or all zeros: a branch here could not be predicted.
        length = (np.int64(lengths[np.uintp(here - offset)]) + 1) & same
        lengths[np.uintp(here)] = length
        cells[np.uintp(level * width + behind + ((size - 1 - behind) & same) + length)] += 1
    alone = 0
    for level in range(size):
        alone += table[level, 0]
    return alone < len(voxels)


@kernel
def _each_direction(
    volume: np.ndarray,
    voxels: np.ndarray,
    counts: np.ndarray,
    grey: np.ndarray,
    longest: int,
    symmetric: bool,
    offsets: np.ndarray,
    for_pairs: np.ndarray,
    for_runs: np.ndarray,
    pairs: np.ndarray,
    runs: np.ndarray,
    touching: np.ndarray,
    first: int,
    stride: int,
) -> None:
    table = np.empty((len(grey), len(grey) + longest), np.uint32)
    lengths = np.empty(len(volume), np.uint16)
    sizes = np.empty(longest)
    for n in range(longest):
        sizes[n] = n + 1
    for n in range(first, len(offsets), stride):
        touching[n] = _sweep(volume, voxels, offsets[n], lengths, table)
        if for_pairs[n]:
            glcm_features(table, grey, symmetric, pairs[n])
        if for_runs[n]:
            matrix = run_matrix(table, counts)
            emphases(matrix, grey, sizes[: matrix.shape[1]], float(len(voxels)), runs[n])


def _column_means(rows: np.ndarray) -> np.ndarray:
    known = rows == rows
    with np.errstate(invalid="ignore"):
        return rows.sum(axis=0, where=known) / known.sum(axis=0)
