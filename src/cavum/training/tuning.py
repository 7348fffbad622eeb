"""Searching for a recipe's best settings, by the Dice of the validation cases."""

import itertools
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import optuna
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from cavum.errors import InputError, SettingsError
from cavum.io.output import write_json
from cavum.training.case import Case
from cavum.training.check import check_cases
from cavum.training.experiment import FORMAT_VERSION, Bench, claim, data_digest, read_record
from cavum.training.recipe import Recipe
from cavum.training.search_space import Range, Space, rounded

SEARCHES = "bayes", "grid"
_BAYES_TRIALS = 20
_RANDOM_TRIALS = 5

Variant = Callable[..., Recipe]
"""The recipe with the changes that it is given as keywords."""


@dataclass(frozen=True)
class Trial:
    """`dice` is the mean over the labels. It is None, and `error` says why, where the settings did not train."""

    number: int
    changes: dict[str, Any]
    dice: float | None
    seconds: float
    error: str = ""


@dataclass(frozen=True)
class Search:
    space: Space
    method: str
    seed: int

    def __post_init__(self) -> None:
        if self.method not in SEARCHES:
            raise SettingsError(f"There is no search {self.method}. Choose {' or '.join(SEARCHES)}.")

    def length(self, asked: int | None) -> int:
        if asked is not None and asked < 1:
            raise SettingsError(f"--trials must be 1 or more, not {asked}.")
        points = math.prod(len(dimension.values) for dimension in self.space.values())
        return min(asked or points, points) if self.method == "grid" else asked or _BAYES_TRIALS

    def propose(self, done: Sequence[Trial]) -> dict[str, Any]:
        """It depends on the earlier trials alone, so a search that is continued goes as an unbroken one would.

        A Bayesian search starts with the recipe as it is, so that the best is never worse than that.
        """
        if self.method == "bayes" and not done:
            return {}
        distributions = {name: self._distribution(name) for name in self.space}
        with _quiet_optuna():
            study = optuna.create_study(direction="maximize", sampler=self._sampler(self.seed + len(done)))
            for trial in (trial for trial in done if trial.changes):
                point = {
                    name: value if self._is_range(name) else self.space[name].values.index(value)
                    for name, value in trial.changes.items()
                }
                value = trial.dice or 0.0
                study.add_trial(optuna.trial.create_trial(params=point, distributions=distributions, value=value))
            point = study.ask(distributions).params
        return {name: self._value(name, drawn) for name, drawn in point.items()}

    def _sampler(self, seed: int) -> Any:
        if self.method == "grid":
            return optuna.samplers.BruteForceSampler(seed)
        return optuna.samplers.TPESampler(n_startup_trials=_RANDOM_TRIALS, multivariate=True, seed=seed)

    def _is_range(self, name: str) -> bool:
        return self.method == "bayes" and isinstance(self.space[name], Range)

    def _distribution(self, name: str) -> Any:
        """Choices go by their places, since Optuna takes no lists."""
        dimension = self.space[name]
        if isinstance(dimension, Range) and self._is_range(name):
            kind = IntDistribution if isinstance(dimension.low, int) else FloatDistribution
            return kind(dimension.low, dimension.high, log=dimension.log)
        return CategoricalDistribution(range(len(dimension.values)))

    def _value(self, name: str, drawn: Any) -> Any:
        values = self.space[name].values
        if not self._is_range(name):
            return values[drawn]
        return drawn if isinstance(drawn, int) else min(max(rounded(drawn), values[0]), values[-1])


@contextmanager
def _quiet_optuna() -> Iterator[None]:
    before = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
            yield
    finally:
        optuna.logging.set_verbosity(before)


def run_trials(
    cases: Sequence[Case], variant: Variant, search: Search, length: int, bench: Bench, folder: Path
) -> Iterator[Trial]:
    """Yield the trials that `folder` holds, and then each new one as it ends. All share one split of the cases."""
    recipe = variant()
    _refuse_impossible(search.space, variant)
    bench.say(f"Checking {len(cases)} cases")
    check = check_cases(cases, recipe)
    check.require_sound()
    if not any(one.structures for one in check.surveys if one.case.split == "validation"):
        raise InputError("No validation case has a label to score trials on. Name some in split.csv.")
    space = {name: asdict(dimension) for name, dimension in search.space.items()}
    request = {"data": data_digest(check), "recipe": asdict(recipe), "minutes": bench.minutes}
    claim(folder / "tuning.json", request | {"search": [search.method, search.seed, space]}, "trial-*")

    done: list[Trial] = []
    for number in itertools.count(1):
        home = trial_folder(folder, number)
        if (record := home / "trial.json").exists():
            done.append(Trial(**read_record(record)["trial"]))
        elif number > length:
            return
        else:
            changes = search.propose(done)
            if same := next((trial for trial in done if trial.changes == changes), None):
                done.append(Trial(number, changes, same.dice, 0.0, same.error))
            else:
                done.append(_trial(number, f"Trial {number} of {length}", changes, cases, variant, bench, home))
            write_json(record, {"format_version": FORMAT_VERSION, "trial": asdict(done[-1])})
        yield done[-1]


def trial_folder(folder: Path, number: int) -> Path:
    return folder / f"trial-{number:03}"


def _trial(
    number: int, title: str, changes: dict[str, Any], cases: Sequence[Case], variant: Variant, bench: Bench, home: Path
) -> Trial:
    try:
        record = bench.model(title, cases, variant(**changes), home).card.training
    except SettingsError as error:
        # Settings that do not go together, or a loss that diverged, are a result. A wrong device is not.
        if not str(error).startswith(("The recipe", "The loss")):
            raise
        return Trial(number, changes, None, 0.0, str(error))
    dice = fmean(value for value in record["validation_dice"].values() if value is not None)
    return Trial(number, changes, dice, record["seconds"])


def _refuse_impossible(space: Space, variant: Variant) -> None:
    """Before any training: a value that no choice of the other settings makes valid is a mistake."""
    values = {name: dimension.values for name, dimension in space.items()}
    for name, value in ((key, one) for key, own in values.items() for one in own):
        for point in itertools.product(*(values | {name: [value]}).values()):
            try:
                variant(**dict(zip(values, point, strict=True)))
                break
            except SettingsError as error:
                problem = error
        else:
            raise SettingsError(f"--vary {name}: no trial could use {value}. {problem}")
