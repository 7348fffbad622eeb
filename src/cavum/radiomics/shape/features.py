"""Shape features of a region in space, and of a region within one slice."""

import math

import numpy as np

from cavum.radiomics.shape.axes import axis_lengths
from cavum.radiomics.shape.diameters import diameters
from cavum.radiomics.shape.mesh import surface_cubes, volume_and_area


def shape_features(inside: np.ndarray, spacing_mm: np.ndarray, standard: bool) -> dict[str, float]:
    """`standard` asks for IBSI's closed mesh and axis lengths."""
    cubes, shape = _surface(inside)
    volume, area = volume_and_area(cubes, spacing_mm, closed=standard)
    in_space, at_z, at_y, at_x = diameters(cubes, shape, spacing_mm)
    major, minor, least = axis_lengths(inside, spacing_mm, sample=standard)
    sphericity = (36 * math.pi * volume**2) ** (1 / 3) / area
    disproportion = 1 / sphericity if volume else math.nan
    return {
        "Elongation": minor / major,
        "Flatness": least / major,
        "LeastAxisLength": least,
        "MajorAxisLength": major,
        "MinorAxisLength": minor,
        "Maximum2DDiameterColumn": at_y,
        "Maximum2DDiameterRow": at_x,
        "Maximum2DDiameterSlice": at_z,
        "Maximum3DDiameter": in_space,
        "MeshVolume": volume,
        "VoxelVolume": np.count_nonzero(inside) * float(spacing_mm.prod()),
        "SurfaceArea": area,
        "SurfaceVolumeRatio": area / volume if volume else math.nan,
        "Sphericity": sphericity,
        "Compactness1": volume / math.sqrt(math.pi * area**3),
        "Compactness2": sphericity**3,
        "SphericalDisproportion": disproportion,
        "Asphericity": disproportion - 1,
    }


def slice_features(inside: np.ndarray, spacing_mm: np.ndarray, axis: int, standard: bool) -> dict[str, float]:
    """For a region one voxel thick along `axis`. Marching squares: pixels that meet at a corner are apart."""
    order = [axis, *(other for other in range(3) if other != axis)]
    inside, spacing_mm = np.ascontiguousarray(inside.transpose(order)), spacing_mm[order]
    cubes, shape = _surface(inside)
    squares = np.bincount(cubes[cubes[:, 0] == 1, 3], minlength=16).tolist()
    _, height, width = spacing_mm.tolist()
    tips = sum(squares[case] for case in (1, 2, 4, 8)) + 2 * (squares[6] + squares[9])
    notches = sum(squares[case] for case in (7, 11, 13, 14))
    level, upright = squares[3] + squares[12], squares[5] + squares[10]
    area = (tips / 8 + 7 * notches / 8 + (level + upright) / 2 + squares[15]) * height * width
    perimeter = (tips + notches) * math.hypot(height, width) / 2 + level * width + upright * height
    major, minor, _ = axis_lengths(inside, spacing_mm, sample=standard)
    sphericity = 2 * math.sqrt(math.pi * area) / perimeter
    return {
        "Elongation": minor / major,
        "MajorAxisLength": major,
        "MinorAxisLength": minor,
        "MaximumDiameter": diameters(cubes, shape, spacing_mm)[1],
        "MeshSurface": area,
        "PixelSurface": np.count_nonzero(inside) * height * width,
        "Perimeter": perimeter,
        "PerimeterSurfaceRatio": perimeter / area,
        "Sphericity": sphericity,
        "SphericalDisproportion": 1 / sphericity,
    }


def _surface(inside: np.ndarray) -> tuple[np.ndarray, tuple[int, ...]]:
    padded = np.zeros([n + 2 for n in inside.shape], np.uint8)
    padded[1:-1, 1:-1, 1:-1] = inside
    return surface_cubes(padded, min(padded.size, 8 * int(np.count_nonzero(inside)))), padded.shape
