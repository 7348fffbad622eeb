"""How the sinus recipe learns bony cavities from air labels: fill the air in the image, and keep the cavity."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage, special

from cavum.simulate.fields import blur, smooth_noise
from cavum.simulate.sinus_disease import dense_content, paint, random_shape, random_tissue
from cavum.training.cavity_labels import CAVITIES, ETHMOID, MAXILLARY, NASAL, SPHENOID, UNSURE, air_spaces
from cavum.training.target import Target
from cavum.volume import Grid, LabelMap, Scan
from cavum.volume.transforms import apply, coordinates

Layers = Callable[[str], LabelMap]
"""Gives one of `layers` by name, on the scan's grid."""

_WALL_HU = -400
DEPTH_UNIT_MM = 0.1
_DISEASED_SHARE = 0.6
_FILL_CHANCE = {MAXILLARY: 0.8, ETHMOID: 0.65, SPHENOID: 0.75, NASAL: 0.25}


def layers(scan: Scan, airway: LabelMap, pose: np.ndarray, distrusted: Sequence[str]) -> dict[str, np.ndarray]:
    """What is worked out once per case. `distrusted` names the groups of sinuses whose air is not their cavity."""
    spacing = scan.grid.spacing_mm
    spaces = air_spaces(scan, airway, pose)
    distance_mm, nearest = ndimage.distance_transform_edt(spaces == 0, spacing, return_indices=True)
    owner = spaces[tuple(nearest)]
    is_cavity = (spaces > 0) & (spaces < NASAL)
    unknown = (owner == UNSURE) & (distance_mm < 1.5)
    if distrusted:
        values = [value for value, name in enumerate(CAVITIES, start=1) if name.startswith(tuple(distrusted))]
        doubtful = np.isin(spaces, values)
        near = ndimage.distance_transform_edt(~doubtful, spacing) < 20
        unknown |= near & (doubtful | (spaces == 0) & (scan.array < 400))
    is_air = scan.array < _WALL_HU
    depth_mm = np.maximum(ndimage.distance_transform_edt(is_air, spacing) - spacing.min() / 2, 0)
    return {
        "territory": owner * (distance_mm < 2.5),
        "cavities": spaces * (is_cavity & is_air),
        "unknown": unknown.view(np.uint8),
        "depth": np.minimum(depth_mm / DEPTH_UNIT_MM, 255).astype(np.uint8),
        "orbits": (blanked_orbits(scan, pose) & ~is_cavity).view(np.uint8),
    }


def cavity_target(healthy: Scan, layer: Layers) -> Target:
    territory = layer("territory").array
    label = territory * (territory < NASAL)
    inside = special.expit((_WALL_HU - healthy.array.astype(np.float32)) / 50) * (label > 0)
    return Target(inside, label, healthy.in_view & (layer("unknown").array == 0))


def with_disease(
    scan: Scan, airway: Target, layer: Layers, pose: np.ndarray, rng: np.random.Generator, ending: bool
) -> tuple[Scan, Target]:
    """A patch with simulated disease, and the air that is left.

    Content as dense as bone comes only in the `ending` of a run, once the network knows where the walls are.
    """
    territory = layer("territory").array
    if rng.random() < 0.5:
        scan = with_eyes(scan, layer("orbits").array > 0, pose, rng)
    if rng.random() < _DISEASED_SHARE:
        depth_mm = layer("depth").array * np.float32(DEPTH_UNIT_MM)
        diseased, everywhere = np.zeros(scan.grid.shape, bool), rng.random() < 0.1
        for right, chance in _FILL_CHANCE.items():
            for space in (territory == right, territory == right + 1):
                if space.any() and everywhere and right != NASAL:
                    diseased |= space | (territory == UNSURE)
                elif space.any() and rng.random() < chance + 0.4 * everywhere:
                    # The nose is a tenth as wide as a sinus, and so is its swelling.
                    diseased |= random_shape(space, depth_mm * (2.5 if right == NASAL else 1), scan.grid, rng)
        fill = blur(diseased, scan.grid, rng.uniform(0.4, 0.7))
        wall_hu = np.where(np.isin(territory, (NASAL, NASAL + 1)), -300, rng.uniform(0, 600)).astype(np.float32)
        tissue_hu = random_tissue(depth_mm, scan.grid, rng)
        if ending and rng.random() < 0.2:
            tissue_hu += dense_content(depth_mm, scan.grid, rng) * np.isin(territory, (MAXILLARY, MAXILLARY + 1))
        scan = paint(scan, fill, tissue_hu, wall_hu)
        airway = replace(airway, inside=airway.inside * np.clip(2 - 3 * fill, 0, 1))
    return scan, airway


def skull_base_patch(grid: Grid, pose: np.ndarray, rng: np.random.Generator) -> Grid:
    """The patch moved, by whole voxels, to where the scans end and a whole head goes on."""
    centre_mm = apply(pose, rng.uniform((-22, -20, 28), (22, 35, 48)))
    start = np.rint(grid.to_indices(centre_mm) - np.array(grid.shape) / 2)
    return Grid.build(grid.shape, grid.spacing_mm, grid.to_points(start), grid.direction)


def with_brain(
    scan: Scan, targets: list[Target], pose: np.ndarray, rng: np.random.Generator
) -> tuple[Scan, list[Target]]:
    """Continue the scan upwards with brain. Having seen little of it, the network would take it for a filled sinus."""
    in_view = scan.in_view
    last = len(in_view) - 1 - in_view[::-1].argmax(axis=0)
    top_hu = np.take_along_axis(scan.array, last[None], axis=0).clip(-1000, None)
    height_mm = (np.arange(len(in_view))[:, None, None] - last) * scan.grid.spacing_mm[0]
    _, y, z = coordinates(scan.grid, pose)
    added = (height_mm > 0) & (z > 30) & (y > -32)
    brain_hu = rng.uniform(25, 45) + 5 * smooth_noise(scan.grid, 6, rng) + 4 * smooth_noise(scan.grid, 1.3, rng)
    fading = np.exp(-((np.maximum(height_mm, 0) / rng.uniform(1.5, 3)) ** 2))
    roof_hu = rng.uniform(200, 900) * blur(top_hu < -300, scan.grid, 1.5) * np.exp(-(((height_mm - 3) / 1.3) ** 2))
    hu = np.where(added, brain_hu + (top_hu - brain_hu) * fading + roof_hu, scan.array).astype(np.float32)
    outside = added & (height_mm > 2)
    targets = [Target(target.inside * ~added, target.label, target.known | outside) for target in targets]
    return replace(scan, array=hu), targets


def at_its_worst(scan: Scan, layer: Layers, pose: np.ndarray, rng: np.random.Generator) -> Scan:
    """The scan with eyes and, every other time, with all sinuses and the nose filled."""
    scan = with_eyes(scan, layer("orbits").array > 0, pose, rng)
    territory = layer("territory").array
    return paint(scan, (territory > 0) & (territory <= NASAL + 1), 40, 300) if rng.random() < 0.5 else scan


def blanked_orbits(scan: Scan, pose: np.ndarray) -> np.ndarray:
    """NasalSeg sets a block around each eye to -1024."""
    x, _, z = coordinates(scan.grid, pose)
    return ndimage.binary_opening(scan.array == -1024, np.ones((1, 5, 5))) & (np.abs(x) > 10) & (z > 6)


def with_eyes(scan: Scan, orbits: np.ndarray, pose: np.ndarray, rng: np.random.Generator) -> Scan:
    """Put back fat, a globe and lids, roughly where they were."""
    if not orbits.any():
        return scan
    x, y, z = coordinates(scan.grid, pose)
    from_globe = np.sqrt((np.abs(x) - rng.normal(31, 1.5)) ** 2 + (y - rng.normal(-24, 2)) ** 2 + (z - 29) ** 2)
    fat = rng.uniform(-90, -20) + 45 * smooth_noise(scan.grid, 3, rng)
    tissue = np.where(from_globe < 12, rng.uniform(5, 40), fat)
    behind_lids = np.clip((y - rng.uniform(-40, -33)) / 1.5, 0, 1)
    return replace(scan, array=np.where(orbits, -1000 + behind_lids * (1000 + tissue), scan.array).astype(np.float32))
