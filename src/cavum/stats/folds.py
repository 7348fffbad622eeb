"""Dividing cases at random, by outcome, such that the rows of one patient stay together."""

import numpy as np


def stratified_folds(y: np.ndarray, patients: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """A fold number per row. There are fewer than `count` folds if not every one could hold both outcomes."""
    index, strata = _shuffled_strata(y, patients, random)
    count = max(2, min(count, min(len(strata[0]), len(strata[2])) + len(strata[1])))
    fold = np.empty(index.max() + 1, int)
    fold[np.concatenate(strata)] = np.arange(len(fold)) % count
    return fold[index]


def random_training_rows(
    y: np.ndarray, patients: np.ndarray, test_fraction: float, balanced: bool, random: np.random.Generator
) -> np.ndarray:
    """A mask. `balanced` trains on the rarer outcome's share and on as many patients with the commoner one."""
    index, strata = _shuffled_strata(y, patients, random)
    sizes = [round(len(stratum) * (1 - test_fraction)) for stratum in strata]
    if balanced:
        sizes[0] = sizes[2] = min(sizes[0], sizes[2])
    return np.isin(index, np.concatenate([stratum[:size] for stratum, size in zip(strata, sizes, strict=True)]))


def _shuffled_strata(
    y: np.ndarray, patients: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Each row's patient number, and the patients whose rows have no event, some events and only events."""
    index = np.unique(patients, return_inverse=True)[1]
    share = np.bincount(index, y) / np.bincount(index)
    kind = (share > 0).astype(int) + (share == 1)
    return index, [random.permutation(np.flatnonzero(kind == stratum)) for stratum in range(3)]
