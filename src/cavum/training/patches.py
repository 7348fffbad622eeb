"""Cutting augmented patches from the cached cases."""

from dataclasses import dataclass, replace

import numpy as np

from cavum.segment.position import position_input
from cavum.simulate import scanner
from cavum.training import sinus_targets
from cavum.training.cache import CENTRES, CachedCase, output_labels
from cavum.training.recipe import Recipe
from cavum.training.sides import mirrored_values
from cavum.training.target import Target
from cavum.volume import PADDING_BELOW_HU, Grid, LabelMap, Scan
from cavum.volume.images import Image
from cavum.volume.resample import resample_labels, resample_scan, resample_values
from cavum.volume.transforms import MIRROR, rotation, translation

_SKULL_BASE_SHARE = 0.2


@dataclass(frozen=True)
class Patch:
    hu: np.ndarray
    position: np.ndarray
    targets: list[Target]


def cut_patch(
    case: CachedCase, recipe: Recipe, rng: np.random.Generator, ending: bool = False, plain: bool = False
) -> Patch:
    """In the `ending` of a run fewer patches are turned or scaled, because interpolation blurs thin structures."""
    whole, augmentation = case.scan, recipe.augmentation
    grid = _place(whole.grid, case["centres"][: CENTRES if plain else None], recipe, rng)
    at_skull_base = ending and recipe.sinus_cavities and rng.random() < _SKULL_BASE_SHARE
    if at_skull_base:
        grid = sinus_targets.skull_base_patch(grid, case["pose"], rng)
    moved = rng.random() < augmentation.move_share / (3 if ending else 1)
    if moved:
        grid = _moved(grid, recipe, rng)
    box = whole.grid.box_around(grid.corners_mm)

    def layer(name: str) -> LabelMap:
        return resample_labels(case.layer(name).crop(box), grid)

    scan, label = resample_scan(whole, grid), layer("labels").array
    soft = moved and recipe.network == "compact"
    inside = resample_values(Image(case["labels"][box] > 0, whole.grid.crop(box)), grid) if soft else label > 0
    targets = [Target(inside.astype(np.float32), label, scan.in_view)]
    pose = case["pose"] if recipe.locate else None
    if recipe.sinus_cavities:
        targets.append(sinus_targets.cavity_target(scan, layer))
        if not plain:
            scan, targets[0] = sinus_targets.with_disease(scan, targets[0], layer, case["pose"], rng, ending)
    if at_skull_base:
        scan, targets = sinus_targets.with_brain(scan, targets, case["pose"], rng)
    if rng.random() < augmentation.scanner_share:
        scan = _from_another_scanner(scan, augmentation.thickest_slice_mm, rng)
    if augmentation.intensity_share and rng.random() < augmentation.intensity_share:
        low, high = recipe.windows_hu[0]
        scan = _brightened(scan, rng.uniform(-1, 1) * augmentation.intensity * (high - low))
    if pose is not None:
        pose = pose @ translation(rng.normal(0, 1.0, 3)) @ rotation(rng.normal(0, 1.5, 3))

    if augmentation.mirror and rng.random() < 0.5:
        flip = (slice(None), slice(None), slice(None, None, -1))
        scan, pose = scan.crop(flip), None if pose is None else pose @ MIRROR
        swaps = [np.array(mirrored_values(names), np.uint8) for names in output_labels(recipe).values()]
        targets = [
            Target(target.inside[flip], swap[target.label[flip]], target.known[flip])
            for target, swap in zip(targets, swaps, strict=True)
        ]
    return Patch(scan.array.astype(np.float32), position_input(scan.grid, pose), targets)


def plain_patch(case: CachedCase, recipe: Recipe, rng: np.random.Generator) -> Patch:
    """A patch around the given labels, as it was scanned. A run ends with one in each batch, to settle fine borders."""
    untouched = replace(recipe.augmentation, move_share=0, scanner_share=0, intensity_share=0)
    return cut_patch(case, replace(recipe, augmentation=untouched, foreground_share=1), rng, plain=True)


def _place(grid: Grid, centres: np.ndarray, recipe: Recipe, rng: np.random.Generator) -> Grid:
    """A block of the scan's own voxels, which may reach a little past its edge as a whole scan's padding does."""
    shape, size = np.array(grid.shape), np.array(recipe.patch)
    if len(centres) and rng.random() < recipe.foreground_share:
        centre = centres[rng.integers(len(centres))] + np.where(size > 1, rng.uniform(-0.3, 0.3, 3) * size, 0.5)
    else:
        centre = rng.uniform(0, shape)
    overhang = rng.integers(0, size // 8 + 1) * (recipe.network == "compact")
    low, high = np.sort([-overhang, shape - size + overhang], axis=0)
    start = np.rint(np.clip(centre - size / 2, low, high))
    return Grid.build(size, grid.spacing_mm, grid.to_points(start), grid.direction)


def _moved(grid: Grid, recipe: Recipe, rng: np.random.Generator) -> Grid:
    """Scaled, turned and shifted about its centre. A slice stays in its plane."""
    augmentation = recipe.augmentation
    zoom, per_axis, angles = np.full(3, rng.uniform(-1, 1)), rng.uniform(-1, 1, 3), rng.uniform(-1, 1, 3)
    angles = angles * augmentation.rotation_degrees
    if recipe.network == "compact":
        zoom, angles = 0.7 * zoom + 0.3 * per_axis, angles * (1, 0.7, 0.7)
    stretch = np.diag([*(1 + augmentation.scale * zoom), 1])
    turn = rotation(angles)
    if recipe.slice_axis is not None:
        # About the slice's own normal, which in a tilted scan is no axis of the patient.
        frame = np.eye(4)
        frame[:3, :3] = grid.direction
        turn = frame @ rotation(angles * (np.arange(3) == recipe.slice_axis)) @ np.linalg.inv(frame)
    centre = grid.centre_mm
    if augmentation.shift:
        centre = centre + grid.affine[:3, :3] @ (
            rng.uniform(-1, 1, 3) * augmentation.shift * np.subtract(grid.shape, 1)
        )
    return grid.moved(translation(centre) @ turn @ stretch @ translation(-grid.centre_mm))


def _brightened(scan: Scan, change_hu: float) -> Scan:
    hu = np.maximum(scan.array + np.float32(change_hu), np.float32(PADDING_BELOW_HU + 1))
    return replace(scan, array=np.where(scan.in_view, hu, scan.array))


def _from_another_scanner(scan: Scan, thickest_mm: float, rng: np.random.Generator) -> Scan:
    scan = replace(scan, array=scan.array.astype(np.float32))
    scan = scanner.scale_bone(scan, rng.uniform(0.7, 1.3))
    if rng.random() < 0.15:
        scan = scanner.add_streaks(scan, rng.uniform(100, 600), rng)
    if rng.random() < 0.55:
        scan = scanner.sharpen(scan, rng.uniform(0.5, 3), rng.uniform(0.6, 1.0) * np.array([rng.random(), 1, 1]))
    elif rng.random() < 0.3:
        scan = scanner.soften(scan, rng.uniform(0.3, 0.8))
    axis = rng.choice(3, p=[0.8, 0.17, 0.03])
    if rng.random() < 0.3 and thickest_mm > 1.3 * scan.grid.spacing_mm[axis]:
        scan = scanner.thicken(scan, rng.uniform(1.3 * scan.grid.spacing_mm[axis], thickest_mm), axis, rng.random())
    if rng.random() < 0.8:
        scan = scanner.add_noise(scan, 80 * rng.random() ** 1.5, rng.uniform(0, 0.6), rng)
    return scan
