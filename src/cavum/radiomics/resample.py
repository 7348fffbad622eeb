"""Resampling a region and its surroundings. The two conventions lay the new grid differently."""

import math

import numpy as np
import SimpleITK as sitk

from cavum.errors import SettingsError
from cavum.radiomics.canvas import Canvas, box_shape, widened, within
from cavum.radiomics.intensity.peaks import sphere_reach
from cavum.radiomics.regions import Region
from cavum.radiomics.settings import Settings
from cavum.volume import Box, Grid
from cavum.volume.images import Image
from cavum.volume.itk import grid_of, to_itk
from cavum.volume.resample import interpolate

MAX_VOXELS = 1 << 28
_REACH = 32  # Voxels. A spline's weights fall by a factor of 3.7 with each, to below rounding.
_VANISHED = "Nothing is left of the region after resampling. Choose a finer resampledPixelSpacing."


def cropped(canvas: Canvas, region: Region, margin: int) -> tuple[Canvas, Region]:
    box = widened(region.box, margin, canvas.grid.shape)
    canvas = canvas.crop(box)
    return canvas, Region(region.inside, within(region.box, box), canvas.grid)


def resampled(canvas: Canvas, region: Region, settings: Settings) -> tuple[Canvas, Region]:
    """A spacing of 0 keeps that axis as it is, and so does a region that is one voxel thick along it."""
    asked = settings.spacing_mm or ()
    if len(asked) == 2 and canvas.grid.shape[0] > 1:
        raise SettingsError("resampledPixelSpacing has two numbers, and the scan three axes. Add 0 to keep the slices.")
    old = region.grid.spacing_mm
    new = np.array((*asked, 0)[2::-1], np.float64)
    new = np.where((new > 0) & (np.array(region.inside.shape) > 1), new, old)
    if np.allclose(new, canvas.grid.spacing_mm):
        if region.grid is not canvas.grid:
            region = _onto(region, canvas.grid)
        return cropped(canvas, region, settings.pad_distance)
    return (_by_centres if settings.convention == "ibsi" else _by_corners)(canvas, region, new, settings)


def _onto(region: Region, grid: Grid) -> Region:
    own = region.grid.crop(region.box)
    box = grid.box_around(own.corners_mm, float(own.spacing_mm.max()))
    inside = interpolate(Image(region.inside, own), grid.crop(box), 0, sitk.sitkNearestNeighbor)
    return Region.around(inside > 0, box, grid, _VANISHED)


def _by_corners(canvas: Canvas, region: Region, new: np.ndarray, settings: Settings) -> tuple[Canvas, Region]:
    """PyRadiomics: the grids share their outer corner, the mask is nearest neighbour, integers are truncated."""
    old = region.grid.spacing_mm
    ratio = old / new
    starts, stops = _ends(region.box)
    first = np.maximum(np.floor((starts - 0.5) * ratio - settings.pad_distance), 0)
    last = np.minimum(np.ceil((stops - 0.5) * ratio + settings.pad_distance), np.ceil(region.grid.shape * ratio) - 1)
    shape = _limited(last - first + 1, new)

    # Samples often lie halfway between voxels, and rounding then picks the side. It picks as it does for PyRadiomics
    # only if ITK works with the same numbers, so the mask keeps its origin.
    corner = np.zeros(stops, np.uint8)
    corner[region.box] = region.inside
    mask = to_itk(corner, region.grid)
    resampler = sitk.ResampleImageFilter()
    resampler.SetSize(shape[::-1])
    resampler.SetOutputSpacing(new[::-1].tolist())
    resampler.SetOutputDirection(mask.GetDirection())
    start = 0.5 * (new - old) / old + first / ratio
    resampler.SetOutputOrigin(mask.TransformContinuousIndexToPhysicalPoint(start[::-1].tolist()))
    resampler.SetInterpolator(sitk.sitkNearestNeighbor)
    mask = resampler.Execute(mask)
    grid = grid_of(mask)

    source = widened(canvas.grid.box_around(grid.corners_mm), _REACH, canvas.grid.shape)
    # So does a scan of integers, where a sample that is whole but for rounding may be truncated, if that is cheap.
    affordable = 1 << 22 if settings.interpolator == "sitkBSpline" else 1 << 26
    if canvas.array.dtype.kind != "f" and not canvas.standardising and math.prod(_ends(source)[1]) <= affordable:
        source = _whole(_ends(source)[1].tolist())
    resampler.SetInterpolator(getattr(sitk, settings.interpolator))
    image = sitk.GetArrayFromImage(resampler.Execute(to_itk(canvas.take(source), canvas.grid.crop(source))))
    inside = sitk.GetArrayViewFromImage(mask) > 0
    return Canvas(image, grid, canvas.flat), Region.around(inside, _whole(shape), grid, _VANISHED)


def _by_centres(canvas: Canvas, region: Region, new: np.ndarray, settings: Settings) -> tuple[Canvas, Region]:
    """IBSI: the grids share their centre, edges repeat, the mask is linear and cut at 0.5, integers are rounded."""
    from scipy import ndimage

    step, size = new / canvas.grid.spacing_mm, np.array(canvas.grid.shape)
    count = np.ceil(size / step - 1e-9)
    origin = (size - 1 - step * (count - 1)) / 2
    starts, stops = _ends(region.box)
    margin = settings.pad_distance + sphere_reach(new)
    first = np.maximum(np.floor((starts - 1 - origin) / step) - margin, 0)
    last = np.minimum(np.ceil((stops - origin) / step) + margin, count - 1)
    shape = _limited(last - first + 1, new)
    origin += first * step
    grid = Grid.build(shape, new, canvas.grid.to_points(origin), canvas.grid.direction)

    def sample(array: np.ndarray, box: Box, order: int) -> np.ndarray:
        offset = origin - _ends(box)[0]
        return ndimage.affine_transform(array, step, offset, shape, np.float64, order, mode="nearest")

    source = widened(canvas.grid.box_around(grid.corners_mm), _REACH, canvas.grid.shape)
    stored = canvas.take(source)
    image = sample(stored, source, {"sitkNearestNeighbor": 0, "sitkLinear": 1, "sitkBSpline": 3}[settings.interpolator])
    own = canvas.take(region.box)
    if np.array_equal(own, np.rint(own)):
        image = np.rint(image)
    around = widened(region.box, 1, canvas.grid.shape)
    mask = np.zeros(box_shape(around), np.float32)
    mask[within(region.box, around)] = region.inside
    inside = sample(mask, around, 1) >= 0.5 - 1e-9
    return Canvas(image, grid, canvas.flat), Region.around(inside, _whole(shape), grid, _VANISHED)


def _ends(box: Box) -> tuple[np.ndarray, np.ndarray]:
    return np.array([part.start for part in box]), np.array([part.stop for part in box])


def _whole(shape: list[int]) -> Box:
    return tuple(slice(0, n) for n in shape)


def _limited(shape: np.ndarray, spacing_mm: np.ndarray) -> list[int]:
    if not (voxels := math.prod(shape.tolist())) <= MAX_VOXELS:
        raise SettingsError(
            f"A spacing of {spacing_mm[::-1].tolist()} mm turns the region's box into {voxels:.3g} voxels, and the "
            f"limit is {MAX_VOXELS:,}. Choose a coarser resampledPixelSpacing."
        )
    return shape.astype(int).tolist()
