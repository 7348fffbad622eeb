"""Deviation of the nasal septum, from the air on its two sides."""

import numpy as np
from scipy import ndimage

from cavum.sinus.anatomy import Anatomy
from cavum.sinus.regions import NASAL_AIR
from cavum.sinus.result import SeptalDeviation, as_point
from cavum.volume import Grid

_NOSE = Grid.build((23, 34, 81), (1.5, 1.5, 0.4), (-16, -34, -8))
_WIDEST_MM = 9.0
"""A wider gap between the two airways holds a turbinate that lies against the septum."""


def septal_deviation(anatomy: Anatomy) -> SeptalDeviation | None:
    """The midline is the face's plane of symmetry. None if air outlines too little of the septum."""
    grid = _NOSE.moved(anatomy.pose)
    air = anatomy.air_output.on(grid)
    columns = np.arange(grid.shape[2])
    right_face = np.where(air == NASAL_AIR, columns, -np.inf).max(axis=2)
    left_face = np.where(air == NASAL_AIR + 1, columns, np.inf).min(axis=2)
    width_mm = (left_face - right_face) * grid.spacing_mm[2]
    outlined = ndimage.binary_opening((width_mm > 0) & (width_mm < _WIDEST_MM), np.ones((3, 3)))
    if outlined.mean() < 0.3:
        return None
    middle = np.zeros(outlined.shape)
    middle[outlined] = (left_face[outlined] + right_face[outlined]) / 2 - columns.mean()
    middle = ndimage.median_filter(middle, 3)
    row = np.unravel_index(np.abs(middle).argmax(), middle.shape)
    return SeptalDeviation(
        "left" if middle[row] > 0 else "right",
        round(float(abs(middle[row]) * grid.spacing_mm[2]), 1),
        as_point(grid.to_points([*row, middle[row] + columns.mean()])),
    )
