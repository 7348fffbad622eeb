"""The appendicitis paper's region: a box around the end of the caecum and the appendix."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cavum.appendix.outline import Outline
from cavum.errors import SettingsError
from cavum.volume import Grid, Scan
from cavum.volume.resample import resample_scan

AROUND_BASE_MM = 20.0
SIDE_VOXELS = 64
_LEAST_SIDE_MM = 5.0


@dataclass(frozen=True)
class AppendixBox:
    """Corners are LPS. The width runs from right to left, the length from front to back."""

    low_mm: tuple[float, ...]
    high_mm: tuple[float, ...]
    width_mm: float
    length_mm: float
    height_mm: float
    volume_ml: float
    mean_hu: float
    clipped: bool


def default_corners(outline: Outline) -> np.ndarray:
    base = outline.tube.curve.points_mm[0]
    voxels = outline.mask.grid.to_points(np.argwhere(outline.mask.array))
    half = np.abs(outline.mask.grid.affine[:3, :3]).sum(axis=1) / 2
    points = np.concatenate([voxels - half, voxels + half, [base - AROUND_BASE_MM, base + AROUND_BASE_MM]])
    return np.stack([points.min(axis=0), points.max(axis=0)])


def checked_corners(numbers: Sequence[float]) -> np.ndarray:
    if np.size(numbers) != 6 or not np.isfinite(numbers).all():
        raise SettingsError("A box is six numbers: x, y and z of two opposite corners, in LPS millimetres.")
    return np.sort(np.reshape(numbers, (2, 3)).astype(float), axis=0)


def cut_box(scan: Scan, corners_mm: np.ndarray) -> tuple[AppendixBox, Scan]:
    """The part of the box that is in the scan, and its content on an axial grid of 64 voxels a side."""
    edges = scan.grid.to_points(list(itertools.product(*((-0.5, n - 0.5) for n in scan.grid.shape))))
    low, high = np.maximum(corners_mm[0], edges.min(axis=0)), np.minimum(corners_mm[1], edges.max(axis=0))
    size = high - low
    problem = f"Less than {_LEAST_SIDE_MM:g} mm of the box lie in the scan. Give its corners in LPS millimetres."
    if size.min() < _LEAST_SIDE_MM:
        raise SettingsError(problem)
    step = size / SIDE_VOXELS
    content = resample_scan(scan, Grid.build((SIDE_VOXELS,) * 3, step[::-1], low + step / 2))
    in_view = content.in_view
    if not in_view.any():
        raise SettingsError(problem)
    width, length, height = size.tolist()
    clipped = not (np.allclose([low, high], corners_mm) and in_view.all())
    mean_hu = float(content.array[in_view].mean(dtype=np.float64))
    box = AppendixBox(
        tuple(low.tolist()),
        tuple(high.tolist()),
        width,
        length,
        height,
        width * length * height / 1000,
        mean_hu,
        clipped,
    )
    return box, content
