"""Filling in the settings that a recipe leaves to the data."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cavum.errors import InputError
from cavum.io.masks import label_values
from cavum.training.dataset import Case
from cavum.training.recipe import Recipe

_PATCH_VOXELS = 200_000
_MOST_LABELS = 255


def plan(recipe: Recipe, cases: Sequence[Case]) -> Recipe:
    """Reads one training case at a time. Label n of the result is the value n of the masks."""
    if recipe.labels and recipe.spacing_mm and recipe.patch and recipe.windows_hu:
        return recipe
    spacings, sizes_mm, values_hu = [], [], []
    names: dict[int, str] = {}
    for case in (case for case in cases if case.split == "train"):
        scan, labels = case.read(recipe.corrections)
        spacings.append(scan.grid.spacing_mm)
        sizes_mm.append(scan.grid.spacing_mm * scan.grid.shape)
        inside = scan.array[labels.array > 0]
        values_hu.append(inside[:: inside.size // 2000 + 1])
        names |= {value: labels.names.get(value, f"label_{value}") for value in label_values(labels)}
    if not names or max(names) > _MOST_LABELS:
        raise InputError(f"The masks must hold labels from 1 to {_MOST_LABELS}; they hold {sorted(names) or 'none'}.")
    spacing = np.array(recipe.spacing_mm or np.median(spacings, axis=0))
    low, high = np.percentile(np.concatenate(values_hu), [1, 99]).tolist()
    return replace(
        recipe,
        labels=recipe.labels or tuple(names.get(value, f"label_{value}") for value in range(1, max(names) + 1)),
        spacing_mm=tuple(spacing.tolist()),
        patch=recipe.patch or _patch(spacing, np.median(sizes_mm, axis=0), np.array(recipe.stride)),
        windows_hu=recipe.windows_hu or ((round(low) - 100, round(high) + 100), (-1000, 1000)),
    )


def _patch(spacing_mm: np.ndarray, size_mm: np.ndarray, stride: np.ndarray) -> tuple[int, int, int]:
    """As near to a cube in millimetres as the stride, the scans' size and the budget of voxels allow."""
    patch = np.maximum(np.ceil(size_mm / spacing_mm / stride).astype(int), 2) * stride
    while patch.prod() > _PATCH_VOXELS and (patch > 2 * stride).any():
        axis = np.argmax(patch * spacing_mm * (patch > 2 * stride))
        patch[axis] -= stride[axis]
    return int(patch[0]), int(patch[1]), int(patch[2])


def mirrored_values(names: Sequence[str]) -> list[int]:
    """For 0 and each label, the label that it becomes in a mirror: the one whose name has the other side."""
    other = {"left": "right", "right": "left"}
    lower = [name.lower() for name in names]
    swapped = [re.sub("left|right", lambda side: other[side[0]], name) for name in lower]
    return [0, *(lower.index(twin) + 1 if twin in lower else value for value, twin in enumerate(swapped, start=1))]
