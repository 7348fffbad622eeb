"""A made-up right lower abdomen to grow an appendix in: fat, muscle, caecum, loops of small bowel and vessels."""

from dataclasses import dataclass

import numpy as np

from cavum.simulate.appendix import SIMULATED
from cavum.simulate.appendix_course import wander
from cavum.simulate.appendix_imaging import Canvas, Imaging
from cavum.simulate.appendix_tube import Curve, Tube, unit
from cavum.simulate.fields import smooth_noise
from cavum.volume import Grid, Scan


@dataclass(frozen=True, eq=False)
class Abdomen:
    """`caecum_mm` lies on the caecum's wall. `tubes` are the small bowel and the large vessels."""

    scan: Scan
    imaging: Imaging
    caecum_mm: np.ndarray
    tubes: tuple[Tube, ...]


def make_abdomen(
    rng: np.random.Generator,
    *,
    size_mm: float = 110.0,
    pixel_mm: float = 0.8,
    slice_mm: float = 2.0,
    noise_hu: float = 15.0,
    loops: int = 2,
    iliac_vessels: bool = True,
) -> Abdomen:
    """A cube about the origin, with `loops` loops of small bowel."""
    spacing = np.array([slice_mm, pixel_mm, pixel_mm])
    grid = Grid.build(np.ceil(size_mm / spacing), spacing, -size_mm / 2)
    imaging = Imaging(pixel_mm * rng.uniform(0.5, 1.0), noise_hu, pixel_mm * rng.uniform(0.3, 0.8))
    canvas = Canvas(Scan(np.zeros(grid.shape, np.int16), grid, "CT", source=f"{SIMULATED} abdomen"), imaging)
    everywhere = tuple(np.indices(canvas.grid.shape, np.int16).reshape(3, -1))
    fine, coarse = smooth_noise(canvas.grid, 1.8, rng), smooth_noise(canvas.grid, 14, rng)
    septa = rng.uniform(0, 45) * np.exp(-150 * coarse**2)
    fat = rng.uniform(-120, -75) + rng.uniform(2, 9) * fine + 4 * coarse + septa
    canvas.paint(everywhere, np.full(fat.size, 9, np.float32), fat.ravel())
    enhancement = rng.choice([0, rng.uniform(0.3, 1)])

    def passing(point: np.ndarray, radius_mm: float, bend: float, heading: np.ndarray, steps: int = 45) -> Tube:
        back, forth = wander(np.stack([point, point]), np.stack([-heading, heading]), steps, bend, rng)
        return Tube.round(Curve.through(np.concatenate([back[:0:-1], forth]), 1 + radius_mm / 4), radius_mm)

    def anywhere(radius_mm: float, bend: float, steps: int = 45) -> Tube:
        return passing(rng.uniform(-0.5, 0.5, 3) * size_mm, radius_mm, bend, unit(rng.normal(size=3)), steps)

    def solid(tube: Tube, hu: float) -> None:
        near = tube.surroundings(canvas.grid, 1.5)
        canvas.paint(near.voxels, near.depth_mm, hu + 5 * fine[near.voxels])

    def bowel(tube: Tube) -> None:
        near = tube.surroundings(canvas.grid, 3.0)
        depth = near.depth_mm + 0.9 * np.sin(near.along_mm / 3.5) * np.tanh(coarse[near.voxels])
        canvas.paint(near.voxels, depth, rng.uniform(25, 45) + 60 * enhancement)
        lumen = depth - rng.uniform(1, 3)
        canvas.paint(near.voxels, lumen, rng.choice([10, 25, 35, rng.uniform(100, 500)]) + 12 * fine[near.voxels])
        if rng.random() < 0.55:
            faeces = smooth_noise(canvas.grid, rng.uniform(1.2, 2.8), rng)[near.voxels] - rng.uniform(0.3, 1.8)
            canvas.paint(near.voxels, np.minimum(lumen, faeces + 0.5 * coarse[near.voxels]), rng.uniform(-1000, -300))
        pockets = 6 * (coarse[near.voxels] - rng.uniform(-2.5, 3))
        canvas.paint(near.voxels, np.minimum(lumen, pockets), -1000)

    for _ in range(int(size_mm**3 / 60_000)):
        solid(anywhere(rng.uniform(0.4, 1.4), 0.04, steps=18), 40 + 130 * enhancement)
    up = np.array([0.0, 0.0, 1.0])
    solid(passing(size_mm * np.array([-0.35, 0.48, 0]), 0.2 * size_mm, 0.002, up), rng.uniform(40, 65))
    vessels = [anywhere(rng.uniform(3.5, 7), 0.008) for _ in range(2 * iliac_vessels)]
    for vessel, peak_hu in zip(vessels, (330, 100), strict=False):
        solid(vessel, 40 + peak_hu * enhancement)
    small_bowel = [anywhere(rng.uniform(6, 12), 0.025) for _ in range(loops)]
    for loop in small_bowel:
        bowel(loop)
    radius_mm = rng.uniform(0.14, 0.2) * size_mm
    pole = size_mm * (np.array([-0.27, -0.15, 0.3]) + rng.uniform(-0.04, 0.04, 3))
    bowel(Tube.round(Curve.through([pole + size_mm * up / 2, pole], 4.0), radius_mm))
    caecum = pole + radius_mm * unit(np.array([1.0, 0.3, -1.0]) + rng.normal(0, 0.2, 3))
    return Abdomen(canvas.develop(rng), imaging, caecum, (*vessels, *small_bowel))
