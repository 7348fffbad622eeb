"""The result of cross-validating recipes on the same folds."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from cavum.metrics.scores import Score, Scoring
from cavum.metrics.summary import Spread, Summary
from cavum.stats.paired import PairedDifference, holm
from cavum.training.case import Case
from cavum.training.recipe import Recipe
from cavum.volume import LabelMap, Scan


@dataclass(frozen=True)
class Fold:
    """One model. `validation_dice` is by step, on patients from the other folds; `refused` are this fold's cases."""

    number: int
    losses: list[float]
    validation_dice: dict[int, float]
    train_seconds: float
    scan_seconds: list[float]
    refused: list[str]


@dataclass(frozen=True)
class Entry:
    """One recipe. Every case is scored by the model that did not see it."""

    name: str
    recipe: Recipe
    folds: list[Fold]
    scores: list[Score]

    @property
    def summary(self) -> Summary:
        return Summary(self.scores)

    def over_cases(self, metric: str) -> Spread:
        return Spread.of(self.summary.by_case(metric).values())


@dataclass(frozen=True)
class PairedTest:
    """`first` minus `second`, by patient. `p_holm` is adjusted over the pairs of recipes."""

    metric: str
    first: str
    second: str
    difference: PairedDifference
    p_holm: float


@dataclass(frozen=True)
class Example:
    """One axial slice of a case, with the truth and each recipe's mask."""

    rank: str
    case: str
    scan: Scan
    truth: LabelMap
    predicted: dict[str, LabelMap]


@dataclass(frozen=True)
class Comparison:
    cases: Sequence[Case]
    fold_of: dict[str, int]
    label_names: dict[int, str]
    scoring: Scoring
    seed: int
    minutes: float | None
    entries: list[Entry]
    tests: list[PairedTest]
    examples: list[Example]
    warnings: list[str]

    @property
    def fold_count(self) -> int:
        return max(self.fold_of.values())

    def fold_dice(self, entry: Entry) -> list[float]:
        """The mean over each fold's cases."""
        dice, numbers = entry.summary.by_case("dice"), range(1, self.fold_count + 1)
        return [fmean(value for case, value in dice.items() if self.fold_of[case] == number) for number in numbers]


def paired_tests(entries: Sequence[Entry], labelled: Sequence[Case], metrics: Sequence[str]) -> Iterator[PairedTest]:
    """On patients whose truth has a label, and for whom both recipes have a value. A patient's scans are averaged."""
    pairs = list(itertools.combinations(range(len(entries)), 2))
    for metric in metrics:
        values, found = [entry.summary.by_case(metric) for entry in entries], []
        for first, second in pairs:
            by_patient: dict[str, list[float]] = {}
            for case in labelled:
                if case.name in values[first] and case.name in values[second]:
                    by_patient.setdefault(case.group, []).append(values[first][case.name] - values[second][case.name])
            found.append(PairedDifference.of(np.array([fmean(own) for own in by_patient.values()])))
        for (first, second), difference, p in zip(pairs, found, holm(np.array([d.p for d in found])), strict=True):
            yield PairedTest(metric, entries[first].name, entries[second].name, difference, float(p))
