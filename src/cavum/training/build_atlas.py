"""Averaging the training scans into the atlas with which a model later finds its anatomy."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import ndimage

from cavum.segment.atlas import TISSUE_MM, Atlas, Tissues, voxel_points
from cavum.segment.registration import Registration
from cavum.volume import Grid, LabelMap
from cavum.volume.resample import resample_labels
from cavum.volume.transforms import MIRROR, apply, translation

_REACH_MM = 9.0
"""How far beyond every training example a label may still lie."""


def align(
    tissues: Sequence[Tissues], label_corners_mm: Sequence[np.ndarray], mirror: bool
) -> tuple[Grid, list[np.ndarray]]:
    """The atlas's grid and each scan's pose, by registering all scans to their mean, over and over.

    `label_corners_mm` are the corners of the box around each scan's labels; its centre is the first guess.
    """
    poses = [translation(corners.mean(axis=0)) for corners in label_corners_mm]
    size_mm = np.median([np.ptp(corners, axis=0) for corners in label_corners_mm], axis=0)
    half = np.ceil((size_mm / 2 + 15) / TISSUE_MM)
    grid = Grid.build(2 * half[::-1] + 1, TISSUE_MM, -half * TISSUE_MM)
    for sigma_mm, stride in ((4.0, 3), (4.0, 3), (1.5, 2), (1.5, 2)):
        atlas = average(zip(tissues, poses, strict=True), grid, mirror)
        poses = [
            Registration(atlas, scan, sigma_mm, stride).refine(pose, 15).pose
            for scan, pose in zip(tissues, poses, strict=True)
        ]
    return grid, poses


def average(scans: Iterable[tuple[Tissues, np.ndarray]], grid: Grid, mirror: bool) -> Atlas:
    """Mean and reliability of the tissue shares of (scan, pose) pairs. With `mirror` the atlas is symmetric."""
    points = voxel_points(grid)
    total, squares, count = np.zeros((3, len(points))), np.zeros((2, len(points))), 0
    for tissues, pose in scans:
        for side in (pose, pose @ MIRROR)[: 1 + mirror]:
            shares = tissues.at(apply(side, points))
            total += shares
            squares += shares[:2] ** 2 / np.maximum(shares[2], 1e-3)
            count += 1
    seen = np.maximum(total[2], 1e-3)
    variance = (squares / seen - (total[:2] / seen) ** 2).reshape(2, *grid.shape)
    coverage = (total[2] / count).reshape(grid.shape)
    weight = (coverage > 0.3) * coverage / (ndimage.gaussian_filter(variance, (0, 1, 1, 1)) + 0.03)
    shares = (total / count).reshape(3, *grid.shape)
    return Atlas(Tissues(shares.astype(np.float32), grid), weight.astype(np.float32), {})


def reach(
    labels: Iterable[tuple[LabelMap, np.ndarray]], grid: Grid, count: int, mirrored: Sequence[int] | None
) -> np.ndarray:
    """Per label from 1 to `count`, where it can lie. `mirrored[v]` is the label that v becomes in a mirror."""
    seen = np.zeros((count + 1, *grid.shape), bool)
    for label_map, pose in labels:
        values = resample_labels(label_map, grid.moved(pose)).array
        seen |= values == np.arange(count + 1).reshape(-1, 1, 1, 1)
    if mirrored is not None:
        seen |= seen[list(mirrored), ..., ::-1]
    return np.stack([ndimage.distance_transform_edt(~mask, TISSUE_MM) <= _REACH_MM for mask in seen[1:]])
