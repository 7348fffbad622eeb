"""Distances between the surfaces of two masks, in millimetres."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree


@dataclass(frozen=True)
class Distances:
    """As in MedPy, a surface is the mask's voxels that have a face on the background, and both directions are pooled.

    `hd95_directed_mm` is the other definition in use: the larger of the two directions' own 95th percentiles.
    """

    assd_mm: float
    hd_mm: float
    hd95_mm: float
    hd95_directed_mm: float

    @classmethod
    def of(cls, predicted: np.ndarray, truth: np.ndarray, spacing_mm: np.ndarray) -> "Distances":
        """Neither boolean mask may be empty."""
        a, b = _surface(predicted), _surface(truth)
        directions = [_directed(a, b, spacing_mm), _directed(b, a, spacing_mm)]
        pooled = np.concatenate(directions)
        larger = max(float(np.percentile(direction, 95)) for direction in directions)
        return cls(float(pooled.mean()), float(pooled.max()), float(np.percentile(pooled, 95)), larger)


def _surface(mask: np.ndarray) -> np.ndarray:
    padded = np.pad(mask, 1)
    inner = padded[:-2, 1:-1, 1:-1] & padded[2:, 1:-1, 1:-1] & padded[1:-1, :-2, 1:-1] & padded[1:-1, 2:, 1:-1]
    return mask & ~(inner & padded[1:-1, 1:-1, :-2] & padded[1:-1, 1:-1, 2:])


def _directed(source: np.ndarray, target: np.ndarray, spacing_mm: np.ndarray) -> np.ndarray:
    tree = KDTree(np.argwhere(target) * spacing_mm, balanced_tree=False, compact_nodes=False)
    apart, _ = tree.query(np.argwhere(source & ~target) * spacing_mm)
    return np.concatenate([np.zeros(np.count_nonzero(source & target)), apart])
