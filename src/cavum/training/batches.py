"""Batches of patches. Each follows from the seed and its number, so a resumed run equals an unbroken one."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from cavum.training.cache import CachedCase
from cavum.training.patches import Patch, cut_patch, plain_patch
from cavum.training.recipe import Augmentation, Recipe
from cavum.training.target import Target

_LEAST_VALIDATION_PATCHES = 8
_VALIDATION_SLICES = 8
"""As many slices as this stand for one patch of a volume."""


@dataclass(frozen=True)
class Batch:
    """`targets` has, for each output of the network, one per sample."""

    hu: Tensor
    position: Tensor
    targets: list[Sequence[Target]]

    @classmethod
    def of(cls, patches: Sequence[Patch]) -> "Batch":
        hu = torch.from_numpy(np.stack([patch.hu for patch in patches]))
        position = torch.from_numpy(np.stack([patch.position for patch in patches]))
        return cls(hu, position, list(zip(*(patch.targets for patch in patches), strict=True)))

    def to(self, device: torch.device) -> "Batch":
        return replace(self, hu=self.hu.to(device), position=self.position.to(device))


def training_batch(cases: Sequence[CachedCase], recipe: Recipe, number: int, ending: bool, rank: int = 0) -> Batch:
    rng = np.random.default_rng([recipe.seed, number, rank])
    patches = [cut_patch(cases[int(rng.integers(len(cases)))], recipe, rng, ending) for _ in range(recipe.batch)]
    if ending:
        patches.append(plain_patch(cases[int(rng.integers(len(cases)))], recipe, rng))
    return Batch.of(patches)


class BatchesAhead:
    """Cuts the next batches on other threads while the network works on this one."""

    def __init__(self, cases: Sequence[CachedCase], recipe: Recipe, rank: int, pool: Executor, ahead: int) -> None:
        self.cases, self.recipe, self.rank, self.pool, self.ahead = cases, recipe, rank, pool, ahead
        self.coming: dict[tuple[int, bool], Future[Batch]] = {}

    def take(self, number: int, ending: bool) -> Batch:
        self.coming = {
            (n, ending): self.coming.get((n, ending))
            or self.pool.submit(training_batch, self.cases, self.recipe, n, ending, self.rank)
            for n in range(number, number + self.ahead + 1)
        }
        return self.coming.pop((number, ending)).result()


def validation_batches(cases: Sequence[CachedCase], recipe: Recipe) -> Iterator[Batch]:
    """The same patches every time, as they were scanned, and as many from each case."""
    rng = np.random.default_rng(recipe.seed)
    plain = replace(recipe, sinus_cavities=False, augmentation=Augmentation(move_share=0, scanner_share=0))
    each = 1 if recipe.size == recipe.patch else math.ceil(_LEAST_VALIDATION_PATCHES / len(cases))
    chosen = list(cases) * (each if recipe.slice_axis is None else each * _VALIDATION_SLICES)
    for start in range(0, len(chosen), recipe.batch):
        yield Batch.of([cut_patch(case, plain, rng) for case in chosen[start : start + recipe.batch]])
