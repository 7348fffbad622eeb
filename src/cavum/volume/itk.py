"""To and from SimpleITK, which lists sizes and axes in the reverse of array order."""

import numpy as np
import SimpleITK as sitk

from cavum.volume.grid import Grid


def grid_of(image: sitk.Image | sitk.ImageFileReader) -> Grid:
    direction = np.reshape(image.GetDirection(), (3, 3))[:, ::-1]
    return Grid.build(image.GetSize()[::-1], image.GetSpacing()[::-1], image.GetOrigin(), direction)


def to_itk(array: np.ndarray, grid: Grid) -> sitk.Image:
    image = sitk.GetImageFromArray(array.view(np.uint8) if array.dtype == bool else array, isVector=False)
    image.SetSpacing(grid.spacing_mm[::-1].tolist())
    image.SetOrigin(grid.origin_mm.tolist())
    # To the last bit as ITK's NRRD reader scales an oblique axis, since that decides ties in PyRadiomics' resampling.
    direction = np.where(np.abs(grid.direction) == 1, grid.direction, grid.affine[:3, :3] * (1 / grid.spacing_mm))
    image.SetDirection(direction[:, ::-1].ravel().tolist())
    return image
