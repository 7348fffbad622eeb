"""A cohort as numbers: what the models are fitted on and applied to."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from cavum.stats.folds import stratified_folds
from cavum.study.predictors import Predictor
from cavum.study.roles import Group


@dataclass(frozen=True, eq=False)
class Cases(Mapping[str, np.ndarray]):
    """Maps each predictor's name to its values, as a `Formula` expects."""

    predictors: Mapping[str, Predictor]
    index: Mapping[str, int]
    matrix: np.ndarray
    """Predictors x cases. The radiomics features come first."""
    y: np.ndarray
    patients: np.ndarray
    folds: np.ndarray | None
    """The user's."""
    repeats: np.ndarray
    """Cases x repeated readings x radiomics features; NaN where a case was not read again."""

    def __getitem__(self, name: str) -> np.ndarray:
        return self.matrix[self.index[name]]

    def __iter__(self) -> Iterator[str]:
        return iter(self.index)

    def __len__(self) -> int:
        return len(self.index)

    def names(self, *groups: Group) -> list[str]:
        return [name for name, predictor in self.predictors.items() if predictor.group in groups]

    @property
    def rarer_count(self) -> int:
        return int(min(self.y.sum(), len(self.y) - self.y.sum()))

    def take(self, rows: np.ndarray) -> Self:
        """`rows` is a mask."""
        return replace(
            self,
            matrix=self.matrix.compress(rows, axis=1),
            y=self.y[rows],
            patients=self.patients[rows],
            folds=None if self.folds is None else self.folds[rows],
            repeats=self.repeats[rows],
        )

    def fold_numbers(self, count: int, seed: int) -> np.ndarray:
        """The user's folds while three remain that each leave enough to train on; otherwise drawn by outcome."""
        if self.folds is not None:
            fold = np.unique(self.folds, return_inverse=True)[1]
            sizes = np.array([np.bincount(fold, self.y == outcome) for outcome in (0, 1)])
            if sizes.shape[1] >= 3 and (sizes.sum(axis=1, keepdims=True) - sizes).min() >= 3:
                return fold
        return stratified_folds(self.y, self.patients, count, np.random.default_rng(seed))
