"""The training cases on disk, resampled once and read through memory maps, so that a data set may exceed memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy import ndimage

from cavum.errors import InputError
from cavum.segment.atlas import Atlas, Tissues
from cavum.segment.locate import locate
from cavum.segment.model import Model
from cavum.segment.work_grid import for_network
from cavum.training import build_atlas, sinus_targets
from cavum.training.dataset import Case
from cavum.training.recipe import Recipe
from cavum.training.sides import mirrored_values
from cavum.volume import Grid, LabelMap, Scan
from cavum.volume.images import bounding_box
from cavum.volume.resample import resample_labels, resample_scan

CENTRES = 4000
"""How many centres of patches lie in the given labels. Those that a recipe adds follow them."""


@dataclass(frozen=True)
class CachedCase:
    """A folder of arrays: `affine`, `hu`, `labels`, `centres` of patches, and what the recipe adds."""

    folder: Path

    def __getitem__(self, name: str) -> np.ndarray:
        return np.asarray(np.load(self.folder / f"{name}.npy", mmap_mode="r", allow_pickle=False))

    def store(self, **arrays: np.ndarray) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        for name, array in arrays.items():
            np.save(self.folder / f"{name}.npy", np.ascontiguousarray(array))

    @cached_property
    def grid(self) -> Grid:
        return Grid(self["hu"].shape, self["affine"])

    @property
    def scan(self) -> Scan:
        return Scan(self["hu"], self.grid)

    def layer(self, name: str) -> LabelMap:
        return LabelMap(self[name], self.grid)


def output_labels(recipe: Recipe) -> dict[str, tuple[str, ...]]:
    """The network's outputs, and the names of their labels."""
    return {"labels": recipe.labels} | ({"cavities": sinus_targets.CAVITIES} if recipe.sinus_cavities else {})


def read_case(case: Case, recipe: Recipe) -> tuple[Scan, LabelMap]:
    """The scan, and the labels that the recipe learns from it."""
    scan, labels = case.read(recipe.corrections)
    if not recipe.merge_labels:
        return scan, labels
    inside = labels.array > 0
    reach = np.ceil(recipe.grow_mm / labels.grid.spacing_mm).astype(int)
    if recipe.grow_mm and (box := bounding_box(inside, reach)):
        inside[box] = ndimage.maximum_filter(inside[box], 2 * reach + 1)
    return scan, LabelMap(inside.view(np.uint8), labels.grid, {1: "structure"})


def _resample(case: Case, store: CachedCase, recipe: Recipe) -> None:
    scan, labels = read_case(case, recipe)
    if labels.array.max() > len(recipe.labels):
        raise InputError(f"{case.mask} holds the value {labels.array.max()}; the labels end at {len(recipe.labels)}.")
    grid = for_network(scan.grid, recipe.spacing_mm, recipe.size)
    values = resample_labels(labels, grid).array.astype(np.uint8)
    hu = np.rint(resample_scan(scan, grid).array).astype(np.int16)
    centres = _centres(values) if recipe.slice_axis is None else _slice_centres(values, recipe.slice_axis)
    store.store(affine=grid.affine, hu=hu, labels=values, centres=centres)


def fill_validation_cache(
    cases: Sequence[Case], cached: Sequence[CachedCase], recipe: Recipe, atlas: Atlas | None
) -> None:
    for case, store in zip(cases, cached, strict=True):
        _resample(case, store, recipe)
        if atlas:
            store.store(pose=locate(store.scan, atlas).pose)


def fill_cache(cases: Sequence[Case], cached: Sequence[CachedCase], recipe: Recipe) -> Atlas | None:
    """Resample the cases, and build the atlas from them if the recipe locates.

    A model that is fine-tuned keeps its atlas, because its network knows positions in that one.
    """
    for case, store in zip(cases, cached, strict=True):
        _resample(case, store, recipe)
        if recipe.locate and not store["labels"].any():
            raise InputError(f"{case.mask} is empty. A recipe that locates its anatomy needs it in every scan.")
    if not recipe.locate:
        return None

    mirror = recipe.augmentation.mirror
    known = Model.load(recipe.start_from).atlas if recipe.start_from else None
    if known:
        grid, poses = known.grid, [locate(store.scan, known).pose for store in cached]
    else:
        tissues = [Tissues.of(store.scan) for store in cached]
        corners = [store.scan.grid.crop(bounding_box(store["labels"]) or ()).corners_mm for store in cached]
        grid, poses = build_atlas.align(tissues, corners, mirror)
    for case, store, pose in zip(cases, cached, poses, strict=True):
        store.store(pose=pose)
        if recipe.sinus_cavities:
            distrusted = [group for group, names in recipe.corrections.no_cavity.items() if case.name in names]
            layers = sinus_targets.layers(store.scan, store.layer("labels"), pose, distrusted)
            store.store(**layers, centres=np.concatenate([store["centres"], _centres(layers["cavities"])]))

    atlas = known or build_atlas.average(_appearances(cached, recipe), grid, mirror)
    reach = {
        name: build_atlas.reach(
            ((store.layer(name), store["pose"]) for store in cached),
            grid,
            len(names),
            mirrored_values(names) if mirror else None,
        )
        for name, names in output_labels(recipe).items()
    }
    for name, earlier in atlas.reach.items():
        if name in reach and earlier.shape == reach[name].shape:
            reach[name] |= earlier
    return replace(atlas, reach=reach)


def _centres(labels: np.ndarray) -> np.ndarray:
    """Voxel indices to cut patches around: as many for a small label as for a large one."""
    found = np.flatnonzero(labels)
    values = labels.ravel()[found]
    chosen = [found[values == value] for value in np.unique(values)]
    spread = [voxels[np.linspace(0, len(voxels) - 1, CENTRES // len(chosen)).astype(int)] for voxels in chosen]
    return np.transpose(np.unravel_index(np.concatenate([*spread, found[:0]]), labels.shape))


def _slice_centres(labels: np.ndarray, axis: int) -> np.ndarray:
    """One labelled voxel of each slice that has any, so that all such slices are chosen equally often."""
    found = np.argwhere(np.moveaxis(labels, axis, 0))
    _, first, counts = np.unique(found[:, 0], return_index=True, return_counts=True)
    middles = found[first + counts // 2]
    return np.insert(middles[:, 1:], axis, middles[:, 0], axis=1)


def _appearances(cached: Sequence[CachedCase], recipe: Recipe) -> Iterator[tuple[Tissues, np.ndarray]]:
    """The scans as they are and as they might have been, so that the atlas learns what not to rely on."""
    rng = np.random.default_rng(recipe.seed)
    for store in cached:
        yield Tissues.of(store.scan), store["pose"]
        if recipe.sinus_cavities:
            yield Tissues.of(sinus_targets.at_its_worst(store.scan, store.layer, store["pose"], rng)), store["pose"]
