"""GLCM and GLRLM, direction by direction, then averaged or merged."""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from cavum.compiled import kernel
from cavum.radiomics import catalogue
from cavum.radiomics.levels import Levels
from cavum.radiomics.settings import Settings
from cavum.radiomics.texture.emphases import COUNT, emphases, emphases_of
from cavum.radiomics.texture.glcm import glcm_features
from cavum.radiomics.texture.glrlm import has_line, run_matrix
from cavum.radiomics.texture.steps import forward_steps
from cavum.radiomics.texture.sweep import sweep

_NORMS = {"manhattan": 1, "euclidean": 2, "infinity": np.inf}


class Directions:
    """Run the `tasks` in any order, then ask for the `features`."""

    def __init__(self, levels: Levels, settings: Settings, spacing_mm: np.ndarray, flat_axis: int | None) -> None:
        self.layout, self.settings, self.spacing_mm = levels.layout, settings, spacing_mm
        paired = settings.distances if settings.wants("glcm") else ()
        shape = self.layout.inside.shape
        self.steps, self.for_pairs, self.for_runs = _plan(shape, paired, settings.wants("glrlm"), flat_axis)
        self.offsets = self.steps.dot(self.layout.strides)
        self.volume, self.counts, self.grey = _without_gaps(levels)
        self.longest = max(shape)
        self.pairs = np.full((len(self.steps), len(catalogue.GLCM)), np.nan)
        self.runs = np.full((len(self.steps), COUNT), np.nan)
        self.touching = np.zeros(len(self.steps), bool)

    def tasks(self, parts: int) -> list[Callable[[], None]]:
        if self.settings.weighting_norm:
            return [self._merge]
        symmetric = self.settings.symmetrical_glcm
        region = self.volume, self.layout.voxels, self.layout.spans, self.counts, self.grey, self.longest
        each = self.offsets, self.for_pairs, self.for_runs, self.pairs, self.runs, self.touching
        return [partial(_each_direction, *region, symmetric, *each, first, parts) for first in range(parts)]

    def features(self) -> dict[str, dict[str, float]]:
        """Means over the directions that have a value."""
        if not self.settings.weighting_norm and self.settings.convention == "pyradiomics":
            for n in (self.for_runs > self.touching).nonzero()[0]:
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
            touching = sweep(self.volume, self.layout.voxels, self.layout.spans, self.offsets[n], lengths, table)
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


@lru_cache
def _plan(shape: tuple[int, ...], paired: tuple[int, ...], runs: bool, flat_axis: int | None) -> tuple[np.ndarray, ...]:
    """The steps, and which of them serve the GLCM and the GLRLM."""
    steps = forward_steps(shape, paired + (1,) * runs, flat_axis)
    lengths = [max(map(abs, step)) for step in steps.tolist()]
    return steps, np.array([n in paired for n in lengths], bool), np.array([runs and n == 1 for n in lengths], bool)


def _without_gaps(levels: Levels) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Volume, counts and each row's level. A table costs its rows squared, so many absent levels are left out."""
    size = len(levels.counts)
    if size < 128 or np.count_nonzero(levels.counts) > 0.8 * size:
        return levels.volume, levels.counts, np.arange(size)
    grey = np.append(0, np.flatnonzero(levels.counts))
    return np.cumsum(levels.counts > 0, dtype=np.uint16).take(levels.volume), levels.counts[grey], grey


@kernel
def _each_direction(
    volume: np.ndarray,
    voxels: np.ndarray,
    spans: np.ndarray,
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
        touching[n] = sweep(volume, voxels, spans, offsets[n], lengths, table)
        if for_pairs[n]:
            glcm_features(table, grey, symmetric, pairs[n])
        if for_runs[n]:
            matrix = run_matrix(table, counts)
            emphases(matrix, grey, sizes[: matrix.shape[1]], float(len(voxels)), runs[n])


@kernel
def _column_means(rows: np.ndarray) -> np.ndarray:
    """Leaving out NaN."""
    means = np.empty(rows.shape[1])
    for column in range(len(means)):
        total = known = 0.0
        for row in range(len(rows)):
            if not np.isnan(rows[row, column]):
                total += rows[row, column]
                known += 1
        means[column] = total / known
    return means
