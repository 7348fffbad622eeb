"""Growing an appendix of known centreline, width, wall and content into a CT. What is measured on it is simulated."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from cavum.errors import SettingsError
from cavum.simulate.appendix_course import find_course
from cavum.simulate.appendix_imaging import Canvas, Imaging
from cavum.simulate.appendix_tube import Curve, Surroundings, Tube
from cavum.simulate.fields import blur, smooth_noise
from cavum.volume import LabelMap, Scan
from cavum.volume.orientation import reorient

Kind = Literal["normal", "inflamed", "fluid"]
Content = Literal["empty", "gas", "bubbles", "faeces", "contrast", "fluid"]
KINDS: tuple[Kind, ...] = ("normal", "inflamed", "fluid")
LABELS = {1: "appendix", 2: "fat stranding"}
SIMULATED = "simulated"
"""Is part of the `source` of every scan that was made here."""

_STRANDING_REACH_MM = 14.0


@dataclass(frozen=True)
class Anatomy:
    """`width_mm` is the largest short axis beyond the flare. `stranding_hu` is what inflammation adds to the fat."""

    width_mm: float
    length_mm: float
    wall_mm: float
    wall_hu: float
    content: Content
    fluid_hu: float = 15.0
    stranding_hu: float = 0.0
    stone: bool = False
    calcified: bool = False


@dataclass(frozen=True, eq=False)
class SimulatedAppendix:
    """The scan and the labels are axial. `tube` is the true outer wall."""

    scan: Scan
    labels: LabelMap
    tube: Tube
    anatomy: Anatomy

    @property
    def clicks_mm(self) -> np.ndarray:
        """The middle of the base, and of the tip."""
        return self.tube.curve.points_mm[[0, -1]]


def draw_anatomy(kind: Kind, rng: np.random.Generator) -> Anatomy:
    """Random, within what is usual for the kind, with or without intravenous contrast."""
    uniform = rng.uniform
    length, wall_hu, fluid_hu = uniform(40, 90), uniform(25, 60) + rng.choice([0, uniform(10, 70)]), uniform(0, 30)
    if kind == "normal":
        contents: list[Content] = ["empty", "gas", "bubbles", "faeces", "contrast", "fluid"]
        content, width = contents[rng.integers(len(contents))], uniform(4.5, 9.5)
        wall = min(uniform(0.7, 1.8) if content == "gas" else uniform(1.1, 2.3), 0.33 * width)
        return Anatomy(width, length, wall, wall_hu, content, fluid_hu, stone=rng.random() < 0.1)
    if kind == "inflamed":
        content = "bubbles" if rng.random() < 0.2 else "fluid"
        width, wall, stranding = uniform(8.5, 16), uniform(1.8, 3.3), uniform(25, 85)
        return Anatomy(width, length, wall, wall_hu, content, fluid_hu, stranding, stone=rng.random() < 0.4)
    if kind == "fluid":
        width, wall = uniform(11, 19), uniform(1, 2.2)
        return Anatomy(width, length, wall, wall_hu, "fluid", fluid_hu, calcified=rng.random() < 0.3)
    raise SettingsError(f"There is no kind of appendix called {kind!r}. Use one of {', '.join(KINDS)}.")


def grow_appendix(
    scan: Scan,
    anatomy: Kind | Anatomy,
    rng: np.random.Generator,
    *,
    base_mm: ArrayLike | None = None,
    course: Curve | None = None,
    imaging: Imaging | None = None,
) -> SimulatedAppendix:
    """Add an appendix to an abdominal scan, with that scan's blur, noise and slice thickness.

    It grows from the surface nearest to `base_mm`, or from any organ, unless its whole `course` is given. In a whole
    abdomen, give the caecum as `base_mm`.
    """
    scan = reorient(scan)
    anatomy = draw_anatomy(anatomy, rng) if isinstance(anatomy, str) else anatomy
    if course is None:
        base = None if base_mm is None else np.asarray(base_mm, dtype=float)
        room = scan if base is None else scan.crop(scan.grid.box_around(base, anatomy.length_mm + anatomy.width_mm))
        course = find_course(room, anatomy.width_mm / 2, anatomy.length_mm, base, rng)
    tube = _outer_wall(course, anatomy.width_mm, rng)
    margin_mm = tube.radii_mm[:, 0].max() + (_STRANDING_REACH_MM if anatomy.stranding_hu else 4)
    box = scan.grid.box_around(course.points_mm, margin_mm)
    part = scan.crop(box)
    imaging = imaging or Imaging.of(scan)
    stranding = _stranding(part, tube, anatomy.stranding_hu, rng)
    canvas = Canvas(replace(part, array=part.array + stranding), imaging)
    _paint(canvas, tube, anatomy, rng)
    hu, labels = scan.array.astype(np.int16), np.zeros(scan.grid.shape, np.uint8)
    hu[box] = canvas.develop(rng).array
    labels[box] = np.where(tube.mask(part.grid), 1, 2 * (stranding > 20))
    grown = replace(scan, array=hu, source=f"{scan.source or 'scan'} with a {SIMULATED} appendix")
    return SimulatedAppendix(grown, LabelMap(labels, scan.grid, LABELS), tube, anatomy)


def _waves(curve: Curve, scale_mm: float, rng: np.random.Generator) -> np.ndarray:
    """A value per point, of unit variance, that changes over `scale_mm`."""
    noise = ndimage.gaussian_filter1d(rng.standard_normal(len(curve.points_mm) + 200), scale_mm)
    return noise[100:-100] / noise.std()


def _outer_wall(course: Curve, width_mm: float, rng: np.random.Generator) -> Tube:
    flare_mm = rng.uniform(4, 10)
    short = np.exp(rng.uniform(0.03, 0.12) * _waves(course, 7, rng))
    short *= width_mm / 2 / short[course.along_mm >= min(flare_mm, course.length_mm)].max()
    short += rng.uniform(0.5, 3) * np.maximum(1 - course.along_mm / flare_mm, 0) ** 2
    oval = rng.uniform(0.01, 0.08) * short * np.stack([_waves(course, 10, rng), _waves(course, 10, rng)])
    return Tube(course, np.stack([short + np.hypot(*oval), *oval], axis=1))


def _stranding(scan: Scan, tube: Tube, strength_hu: float, rng: np.random.Generator) -> np.ndarray:
    """A streaky haze in the fat, which fades with the distance from the wall."""
    haze = np.zeros(scan.grid.shape, np.float32)
    if strength_hu:
        near = tube.surroundings(scan.grid, _STRANDING_REACH_MM)
        streaks = np.exp(-3 * smooth_noise(scan.grid, 3.5, rng)[near.voxels] ** 2)
        reach = rng.uniform(4, 7) * np.exp(0.3 * smooth_noise(scan.grid, 9, rng)[near.voxels])
        haze[near.voxels] = strength_hu * (0.6 + 0.7 * streaks) * np.exp(-((np.minimum(near.depth_mm, 0) / reach) ** 2))
        hu = blur(scan.array, scan.grid, 0.8)
        haze = blur(haze, scan.grid, 0.6) * np.clip((25 - hu) / 125, 0, 1) * (hu > -200)
    return haze


def _paint(canvas: Canvas, tube: Tube, anatomy: Anatomy, rng: np.random.Generator) -> None:
    near = tube.surroundings(canvas.grid, 1.5)

    def waves(scale_mm: float) -> np.ndarray:
        return np.interp(near.along_mm, tube.curve.along_mm, _waves(tube.curve, scale_mm, rng))

    def patches(scale_mm: float) -> np.ndarray:
        return smooth_noise(canvas.grid, scale_mm, rng)[near.voxels]

    outer = np.minimum(near.depth_mm, near.along_mm + 2)  # The wall runs on into the caecum's.
    canvas.paint(near.voxels, outer, anatomy.wall_hu + rng.uniform(0, 10) * patches(3))
    lopsided = 0.15 * (waves(6) * near.across_mm[:, 0] + waves(6) * near.across_mm[:, 1]) / (anatomy.width_mm / 2)
    lumen = np.minimum(near.depth_mm - anatomy.wall_mm * np.exp(0.1 * waves(5) + lopsided), near.along_mm + 2)
    if anatomy.content == "empty":
        canvas.paint(near.voxels, lumen, anatomy.wall_hu - rng.uniform(0, 70) * rng.random())
    elif anatomy.content == "faeces":
        canvas.paint(near.voxels, lumen, rng.uniform(-120, 40) + rng.uniform(20, 110) * patches(1.3))
    else:
        canvas.paint(near.voxels, lumen, anatomy.fluid_hu)
    if anatomy.content in ("gas", "contrast"):
        filled = np.minimum(lumen, 2 * (waves(5) + rng.uniform(0.5, 3)))
        canvas.paint(near.voxels, filled, -1000 if anatomy.content == "gas" else rng.uniform(150, 800))
    if anatomy.content in ("bubbles", "faeces"):
        canvas.paint(near.voxels, np.minimum(lumen, 1.3 * (patches(2.2) - rng.uniform(0, 1.1))), -1000)
    if anatomy.calcified:
        plaque = np.minimum(np.minimum(outer, -lumen), 2 * (patches(6) - 0.6))
        canvas.paint(near.voxels, plaque, rng.uniform(400, 900))
    if anatomy.stone:
        canvas.paint(near.voxels, _stone_depth(near, tube, anatomy, rng), rng.uniform(250, 900))


def _stone_depth(near: Surroundings, tube: Tube, anatomy: Anatomy, rng: np.random.Generator) -> np.ndarray:
    place_mm = rng.uniform(0.2, 0.85) * tube.curve.length_mm
    room = np.interp(place_mm, tube.curve.along_mm, tube.short_axis_mm) / 2 - anatomy.wall_mm
    distance = np.hypot(np.linalg.norm(near.across_mm, axis=1), (near.along_mm - place_mm) / rng.uniform(1, 1.6))
    return max(rng.uniform(0.6, 1) * room, 1.2) - distance
