"""Distances between the surfaces of two masks, in millimetres, under both definitions of a surface that are in use."""

from dataclasses import dataclass

import numpy as np

from cavum.metrics.element_areas import element_areas_mm2
from cavum.metrics.nearest import both_ways
from cavum.metrics.surfaces import surface_elements, surface_voxels

_ROUNDING_MM = 1e-6
"""A header's 0.8 mm is 0.80000001, and must still lie within a tolerance of 0.8."""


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
    def of(
        cls, predicted: np.ndarray, truth: np.ndarray, spacing_mm: np.ndarray, in_plane: bool = False
    ) -> "Distances":
        """Neither boolean mask may be empty. `in_plane` scores a single slice as a 2D picture."""
        directions = both_ways(surface_voxels(predicted, in_plane), surface_voxels(truth, in_plane), spacing_mm)
        pooled = np.concatenate(directions)
        return cls(float(pooled.mean()), float(pooled.max()), _95th(pooled), max(map(_95th, directions)))


@dataclass(frozen=True)
class AreaDistances:
    """As in surface-distance, a surface is made of elements at voxel corners, and each counts by its area.

    `surface_dice` is the share of both surfaces that lies within a tolerance of the other (Nikolov and others, 2021).
    `hd95_area_mm` is the larger of the two directions' 95th percentiles; `assd_area_mm` is the mean over both.
    """

    surface_dice: float
    assd_area_mm: float
    hd95_area_mm: float

    @classmethod
    def of(
        cls,
        predicted: np.ndarray,
        truth: np.ndarray,
        spacing_mm: np.ndarray,
        tolerance_mm: float,
        in_plane: bool = False,
    ) -> "AreaDistances":
        first, second = surface_elements(predicted, in_plane), surface_elements(truth, in_plane)
        by_case = element_areas_mm2(spacing_mm)
        sides = list(
            zip(both_ways(first, second, spacing_mm), (by_case[first[:, 3]], by_case[second[:, 3]]), strict=True)
        )
        total = sum(areas.sum() for _, areas in sides)
        beyond = sum((areas * (distances > tolerance_mm + _ROUNDING_MM)).sum() for distances, areas in sides)
        mean = sum((distances * areas).sum() for distances, areas in sides) / total
        return cls(float(1 - beyond / total), float(mean), max(_95th_by_area(*side) for side in sides))


def _95th(distances: np.ndarray) -> float:
    """NumPy's percentile. Its own selection is slow on the many equal values that a lattice gives; a sort is not."""
    place = 0.95 * (len(distances) - 1)
    pair = np.sort(distances)[int(place) : int(place) + 2]
    return float(pair[0] + (pair[-1] - pair[0]) * (place % 1))


def _95th_by_area(distances: np.ndarray, areas: np.ndarray) -> float:
    """The smallest distance within which 95% of the area lies."""
    values = np.unique(distances)
    within = np.bincount(np.searchsorted(values, distances), areas).cumsum()
    return float(values[np.searchsorted(within, 0.95 * within[-1])])
