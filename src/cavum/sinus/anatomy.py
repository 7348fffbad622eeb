"""The ten cavities and the airway: the network's outputs, tidied and completed by rules of anatomy."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from cavum.errors import SettingsError
from cavum.segment import work_grid
from cavum.segment.model import Model
from cavum.segment.output import OUTSIDE, Output
from cavum.segment.predict import predict
from cavum.simulate.fields import blur
from cavum.sinus.chambers import chambers
from cavum.sinus.frontal import find_frontal
from cavum.sinus.regions import ANTERIOR_ETHMOID, MAXILLARY, POSTERIOR_ETHMOID, SPHENOID
from cavum.volume import Grid, Scan
from cavum.volume.images import bounding_box
from cavum.volume.orientation import reorient
from cavum.volume.resample import resample_scan
from cavum.volume.transforms import coordinates

_WALL_HU = 300
_FROM_NETWORK = np.array([0, MAXILLARY, MAXILLARY + 1, ANTERIOR_ETHMOID, ANTERIOR_ETHMOID + 1, SPHENOID, SPHENOID + 1])


@dataclass(frozen=True)
class Anatomy:
    """`scan` is on the model's spacing, whatever the original's, so that one set of thresholds serves every scan.

    `cavities` and `air` are `cavity_output` and `air_output` on its grid. `resolution_mm` is the original's coarseness
    along each axis of that grid.
    """

    original: Scan
    scan: Scan
    pose: np.ndarray
    resolution_mm: np.ndarray
    cavity_output: Output
    air_output: Output
    cavities: np.ndarray
    air: np.ndarray


def find_anatomy(original: Scan, model: Model) -> Anatomy:
    if "cavities" not in model.card.outputs:
        raise SettingsError(f"The model {model.card.name} has no sinus cavities. Train it with the recipe `sinus`.")
    prediction = predict(original, model)
    scan, pose = prediction.scan, prediction.pose
    assert pose is not None
    frontal = find_frontal(original, pose)
    if frontal is not None:
        points = np.concatenate([scan.grid.corners_mm, frontal.grid.corners_mm])
        scan = resample_scan(original, work_grid.around(reorient(original).grid, model.card.spacing_mm, pose, points))
    grid = scan.grid

    found = prediction.outputs["cavities"].moved_to(grid)
    inside, label = found.inside, _FROM_NETWORK.astype(np.uint8)[found.label]
    _drop_wall(inside, scan)
    _drop_strays(inside, [label == MAXILLARY, label == MAXILLARY + 1, label >= ANTERIOR_ETHMOID], grid)
    _one_name_per_chamber(inside, label, scan)
    is_ethmoid = (label == ANTERIOR_ETHMOID) | (label == ANTERIOR_ETHMOID + 1)
    _, y, z = coordinates(grid, pose)
    label[is_ethmoid & _behind_basal_lamella(y, z)] += POSTERIOR_ETHMOID - ANTERIOR_ETHMOID
    # In front of the brain and above the frontal recess, only the rules for the frontal sinus apply.
    inside[is_ethmoid & (z > 44) & (y < -12)] = OUTSIDE
    # Soft tissue above the highest roof of the ethmoid is brain.
    inside[(z > 42) & (scan.array > -200)] = OUTSIDE
    if frontal is not None:
        frontal = frontal.moved_to(grid)
        wins = (frontal.inside > 0) | (frontal.inside > np.maximum(inside, -4.5)) & (inside <= 0)
        inside, label = np.where(wins, frontal.inside, inside), np.where(wins, frontal.label, label)
    inside[~scan.in_view] = OUTSIDE
    cavities = Output(inside, label, grid)

    air = prediction.outputs["labels"].moved_to(grid)
    return Anatomy(
        original,
        scan,
        pose,
        _resolution_mm(original, grid),
        cavities,
        air,
        label * (inside > 0),
        air.label * (air.inside > 0),
    )


def _behind_basal_lamella(y: np.ndarray, z: np.ndarray) -> np.ndarray:
    """An approximation: the plane in which the lamella lies on the average head."""
    return y > -8 + 0.3 * (30 - z)


def _drop_wall(inside: np.ndarray, scan: Scan) -> None:
    """Bone at the edge of a cavity is its wall. Deeper inside, it is calcified content and stays."""
    if box := bounding_box(inside > 0, margin=1):
        cavity = inside[box] > 0
        deep = ndimage.minimum_filter(cavity, np.rint(4.5 / scan.grid.spacing_mm).astype(int) | 1)
        inside[box][cavity & ~deep & (scan.array[box] > _WALL_HU)] = -1


def _drop_strays(inside: np.ndarray, groups: list[np.ndarray], grid: Grid) -> None:
    """Within each group, drop what is small beside its largest part and lies apart from it."""
    for group in groups:
        mask = group & (inside > 0)
        if box := bounding_box(mask):
            bridged = ndimage.maximum_filter(mask[box], np.rint(2.5 / grid.spacing_mm).astype(int) | 1)
            parts, _ = ndimage.label(bridged)
            voxels = np.bincount(parts[mask[box]])
            inside[box][mask[box] & (voxels < 0.15 * voxels.max())[np.minimum(parts, len(voxels) - 1)]] = OUTSIDE


def _one_name_per_chamber(inside: np.ndarray, label: np.ndarray, scan: Scan) -> None:
    """The network wavers near a septum. A chamber behind the nose takes the name that most of it has."""
    grid = scan.grid
    if box := bounding_box((inside > 0) & (label >= SPHENOID), margin=np.ceil(5 / grid.spacing_mm).astype(int)):
        cavity, names, hu = inside[box] > 0, label[box], blur(scan.array[box], grid, 0.4)
        # A thin septum shows only as values that are neither air nor mucus.
        numbers = chambers(cavity & ((hu < -800) | (np.abs(hu - 20) < 100)), grid.crop(box), narrowing_mm=1.0)
        votes = np.zeros((numbers.max() + 1, SPHENOID + 2))
        np.add.at(votes, (numbers[cavity], names[cavity]), 1)
        winners = np.where(votes.max(axis=1) > 0.7 * votes.sum(axis=1), votes.argmax(axis=1), 0)
        renamed = cavity & (winners[numbers] > 0) & ((winners[numbers] >= SPHENOID) | (names >= SPHENOID))
        tidied = np.where(renamed, winners[numbers], names)
        before, after = (np.bincount(found[cavity], minlength=SPHENOID + 2)[SPHENOID:] for found in (names, tidied))
        # If that all but wipes out one side, the septum is too thin to see, and the network's guess is the better one.
        if (after >= 0.2 * before).all() or before.min() < 0.1 * before.sum():
            names[...] = tidied


def _resolution_mm(original: Scan, grid: Grid) -> np.ndarray:
    acquired = original.grid.spacing_mm
    acquired[0] = max(acquired[0], original.slice_mm or 0)
    return np.linalg.norm(grid.direction.T @ original.grid.direction * acquired, axis=1)
