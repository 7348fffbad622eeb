"""Dividing a cavity into chambers at its septa and narrow passages."""

import numpy as np
import SimpleITK as sitk

from cavum.volume import Grid
from cavum.volume.itk import to_itk


def distance_mm(mask: np.ndarray, grid: Grid) -> np.ndarray:
    """For each voxel, how far the nearest voxel of the mask is."""
    if not mask.any():
        return np.full(mask.shape, np.inf, np.float32)
    image = to_itk(np.ascontiguousarray(mask), Grid.build(grid.shape, grid.spacing_mm))
    signed = sitk.SignedMaurerDistanceMap(image, squaredDistance=False, useImageSpacing=True)
    return np.maximum(sitk.GetArrayViewFromImage(signed), 0)


def chambers(cavity: np.ndarray, grid: Grid, narrowing_mm: float) -> np.ndarray:
    """For each voxel, the nearest chamber's number. A passage divides if `narrowing_mm` less in radius than both."""
    relief = np.rint(-10 * distance_mm(~cavity, grid)).astype(np.int16)
    basins = sitk.MorphologicalWatershed(sitk.GetImageFromArray(relief), 10 * narrowing_mm, markWatershedLine=False)
    return sitk.GetArrayFromImage(basins)
