"""Filling in the settings that a recipe leaves to the data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cavum.errors import InputError, UnsuitableError
from cavum.io.masks import label_values
from cavum.segment.model import COARSE, Model
from cavum.segment.work_grid import for_network
from cavum.training.cache import read_case
from cavum.training.dataset import Case
from cavum.training.recipe import Recipe, recipe_of
from cavum.volume import Grid
from cavum.volume.images import bounding_box

_PATCH_VOXELS = 200_000
_MOST_LABELS = 255
_LARGE_VOXELS = 8_000_000
"""A scan with more than this is searched coarsely first, if the labels' box is at most `_SMALL_SHARE` of it."""

_SMALL_SHARE = 0.1
_COARSE_VOXELS = 1_500_000
COARSE_SHARE = 0.25
"""Of the time, for the coarse network. It has this share of the recipe's steps too, on top of them."""


@dataclass(frozen=True)
class _Survey:
    """One training case. `labelled` is, per axis, the share of its slices that hold a label."""

    grid: Grid
    labelled: np.ndarray
    box_share: float
    values_hu: np.ndarray
    names: dict[int, str]

    @classmethod
    def of(cls, case: Case, recipe: Recipe) -> "_Survey":
        scan, labels = read_case(case, recipe)
        box = bounding_box(labels.array) or (slice(0, 0),) * 3
        inside = labels.array[box] > 0
        values = scan.array[box][inside]
        slices = [inside.any(axis=others).sum() for others in ((1, 2), (0, 2), (0, 1))]
        names = {value: labels.names.get(value, f"label_{value}") for value in label_values(labels)}
        sample = values[:: values.size // 2000 + 1].copy()
        return cls(scan.grid, np.divide(slices, scan.grid.shape), inside.size / scan.array.size, sample, names)


def plan(recipe: Recipe, cases: Sequence[Case], processes: int = 1) -> Recipe:
    """Reads one training case at a time. Label n of the result is the value n of the masks."""
    recipe = _for_boxes(_as_its_start(recipe), cases)
    if recipe.coarse_mm == "auto" and (recipe.locate or recipe.size):
        recipe = replace(recipe, coarse_mm=0)
    if recipe.size and not recipe.patch:
        recipe = replace(recipe, patch=_as_patch(np.array(recipe.size), recipe))
    given = recipe.labels and (recipe.spacing_mm or recipe.size) and recipe.patch and recipe.windows_hu
    if given and not recipe.epochs and recipe.coarse_mm != "auto":
        return recipe
    surveys = [_Survey.of(case, recipe) for case in cases if case.split == "train"]
    names = {value: name for survey in surveys for value, name in survey.names.items()}
    if not names or max(names) > _MOST_LABELS:
        raise InputError(f"The masks must hold labels from 1 to {_MOST_LABELS}; they hold {sorted(names) or 'none'}.")
    spacing = np.array(recipe.spacing_mm or np.median([survey.grid.spacing_mm for survey in surveys], axis=0))
    size_mm = np.median([survey.grid.spacing_mm * survey.grid.shape for survey in surveys], axis=0)
    low, high = np.percentile(np.concatenate([survey.values_hu for survey in surveys]), [1, 99]).tolist()
    windows = ((round(low) - 100, round(high) + 100), (-1000, 1000))
    recipe = replace(
        recipe,
        labels=recipe.labels or tuple(names.get(value, f"label_{value}") for value in range(1, max(names) + 1)),
        spacing_mm=() if recipe.size else tuple(spacing.tolist()),
        patch=recipe.patch or _patch(recipe, spacing, size_mm),
        windows_hu=recipe.windows_hu or windows[: 1 if recipe.network == "mask-rcnn" else 2],
        coarse_mm=_coarse_mm(surveys, spacing, size_mm) if recipe.coarse_mm == "auto" else recipe.coarse_mm,
    )
    if not recipe.epochs:
        return recipe
    epoch = math.ceil(sum(_samples(survey, recipe) for survey in surveys) / (recipe.batch * processes))
    return replace(recipe, steps=recipe.epochs * epoch, validation_steps=recipe.validation_steps or epoch)


def coarse_recipe(recipe: Recipe) -> Recipe:
    """For the network that only finds the structure. Its label is grown, so that coarse voxels cannot lose it."""
    coarse_mm = float(recipe.coarse_mm)
    start = Model.load(recipe.start_from) if recipe.start_from else None
    z, y, x = (max(coarse_mm, side) for side in recipe.spacing_mm)
    coarse = Recipe(
        format_version=1,
        name=f"{recipe.name} (coarse)",
        merge_labels=True,
        grow_mm=coarse_mm,
        spacing_mm=(z, y, x),
        steps=math.ceil(recipe.steps * COARSE_SHARE),
        start_from=str(start.folder / COARSE) if start and start.coarse else "",
        mixed_precision=recipe.mixed_precision,
        seed=recipe.seed,
        augmentation=replace(recipe.augmentation, scanner_share=0),
        corrections=recipe.corrections,
    )
    if recipe.network == "compact" and recipe.optimiser == "muon":
        return replace(coarse, channels=recipe.channels, patch=recipe.patch, learning_rate=recipe.learning_rate)
    return coarse


def _as_its_start(recipe: Recipe) -> Recipe:
    """A network that is fine-tuned should see scans as it did before."""
    if not recipe.start_from:
        return recipe
    before = recipe_of(Model.load(recipe.start_from))
    spacing = () if recipe.size else recipe.spacing_mm or before.spacing_mm
    return replace(recipe, spacing_mm=spacing, windows_hu=recipe.windows_hu or before.windows_hu)


def _for_boxes(recipe: Recipe, cases: Sequence[Case]) -> Recipe:
    if not any(case.boxes_only for case in cases):
        return recipe
    if recipe.network != "mask-rcnn":
        raise UnsuitableError(
            f"This data set has boxes and no outlines, and {recipe.name} would learn the boxes as the structure's "
            "shape. Use mask-rcnn-r50 or mask-rcnn-r101, which then learn to detect."
        )
    return replace(recipe, detector=replace(recipe.detector, boxes_only=True))


def _patch(recipe: Recipe, spacing_mm: np.ndarray, size_mm: np.ndarray) -> tuple[int, int, int]:
    """A whole slice; or as near to a cube in millimetres as the stride, the scans' size and the budget allow."""
    stride = np.array(recipe.stride)
    patch = np.maximum(np.ceil(size_mm / spacing_mm / stride - 1e-6).astype(int), 2) * stride
    while recipe.slice_axis is None and patch.prod() > _PATCH_VOXELS and (patch > 2 * stride).any():
        axis = np.argmax(patch * spacing_mm * (patch > 2 * stride))
        patch[axis] -= stride[axis]
    return _as_patch(patch, recipe)


def _as_patch(shape: np.ndarray, recipe: Recipe) -> tuple[int, int, int]:
    """For a two-dimensional network, one slice of the shape."""
    z, y, x = (1 if axis == recipe.slice_axis else int(side) for axis, side in enumerate(shape))
    return z, y, x


def _coarse_mm(surveys: Sequence[_Survey], spacing_mm: np.ndarray, size_mm: np.ndarray) -> float:
    large = (size_mm / spacing_mm).prod() > _LARGE_VOXELS
    small = max(survey.box_share for survey in surveys) <= _SMALL_SHARE
    return round(float(size_mm.prod() / _COARSE_VOXELS) ** (1 / 3), 1) if large and small else 0


def _samples(survey: _Survey, recipe: Recipe) -> float:
    """What one case adds to an epoch: its labelled slices, or all slices, or the patches that would cover it."""
    shape, axis = for_network(survey.grid, recipe.spacing_mm, recipe.size).shape, recipe.slice_axis
    if axis is None:
        return max(math.prod(shape) / math.prod(recipe.patch), 1)
    if recipe.foreground_share:
        return min(survey.labelled[axis] / recipe.foreground_share, 1) * shape[axis]
    return shape[axis]
