"""The voxels in and around the appendix, each with its place in the tube. Signs and fluid are read from them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from cavum.appendix.outline import Outline
from cavum.simulate.appendix_imaging import Imaging
from cavum.simulate.fields import blur
from cavum.volume import Grid, Scan
from cavum.volume.resample import resample_labels

FAT_SHELL_MM = (2.0, 7.0)
DENSE_HU = 180
"""Above an enhancing wall."""


@dataclass(frozen=True, eq=False)
class Tissue:
    """Arrays on `grid`. `smooth_hu` has less noise. Far from the tube, `depth_mm` is minus infinity."""

    grid: Grid
    hu: np.ndarray
    smooth_hu: np.ndarray
    inside: np.ndarray
    depth_mm: np.ndarray
    along_mm: np.ndarray
    radius_mm: np.ndarray
    noise_hu: float

    @classmethod
    def around(cls, scan: Scan, outline: Outline) -> Tissue:
        tube = outline.tube
        margin_mm = FAT_SHELL_MM[1] + 1
        scan = scan.crop(scan.grid.box_around(tube.curve.points_mm, tube.radii_mm[:, 0].max() + margin_mm))
        near = tube.surroundings(scan.grid, margin_mm)
        depth, along = np.full((2, *scan.grid.shape), -np.inf, np.float32)
        depth[near.voxels], along[near.voxels] = near.depth_mm, near.along_mm
        depth[~scan.in_view] = -np.inf
        noise_hu = Imaging.of(scan).noise_hu
        smooth = blur(scan.array, scan.grid, float(np.clip(noise_hu / 50, 0.3, 1.0)))
        inside = resample_labels(outline.mask, scan.grid).array > 0
        radius = np.interp(along, tube.curve.along_mm, tube.radii_mm[:, 0])
        return cls(scan.grid, scan.array, smooth, inside, depth, along, radius, noise_hu)

    @property
    def gas(self) -> np.ndarray:
        """Darker than fat, even with its noise."""
        return self.smooth_hu < -150 - self.noise_hu

    @property
    def dense(self) -> np.ndarray:
        return self.smooth_hu > DENSE_HU
