"""The settings that `cavum tune` varies, written as `name=a,b,c` or `name=low..high`."""

import math
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import reduce
from typing import Any

from cavum.errors import SettingsError
from cavum.io.typed_values import typed_value
from cavum.training.recipe import Recipe

_FIXED = "format_version", "name", "labels", "merge_labels", "grow_mm", "corrections", "validation_share", "seed"


@dataclass(frozen=True)
class Choices:
    values: list[Any]


@dataclass(frozen=True)
class Range:
    """Of whole numbers if its ends are. One that spans a factor of ten is searched on a logarithmic scale."""

    low: float
    high: float

    @property
    def log(self) -> bool:
        return self.low > 0 and self.high >= 10 * self.low * (1 - 1e-9)

    @property
    def values(self) -> list[float]:
        """For a grid: the ends and the middle."""
        middle = math.sqrt(self.low * self.high) if self.log else (self.low + self.high) / 2
        middle = round(middle) if isinstance(self.low, int) else rounded(middle)
        return list(dict.fromkeys([self.low, middle, self.high]))


Space = dict[str, Choices | Range]


def rounded(value: float) -> float:
    """More digits would only look like knowledge."""
    return float(f"{value:.3g}")


def search_space(written: Sequence[str], recipe: Recipe) -> Space:
    """By default, the learning rate from a fifth to five times the recipe's, and how often patches are moved."""
    if not written:
        rate = Range(rounded(recipe.learning_rate / 5), rounded(recipe.learning_rate * 5))
        return {"learning_rate": rate, "augmentation.move_share": Range(0.0, 0.8)}
    space: Space = {}
    for text in written:
        name, _, values = (part.strip() for part in text.partition("="))
        if name.partition(".")[0] in _FIXED:
            raise SettingsError(
                f"{name} cannot be varied, since all trials must be scored on the same truth and cases."
            )
        if name in space:
            raise SettingsError(f"--vary names {name} twice. Give all its values at once.")
        try:
            own = reduce(dict.__getitem__, name.split("."), asdict(recipe))
        except (KeyError, TypeError) as error:
            raise SettingsError(f"--vary {text}: a recipe has no setting {name}.") from error
        space[name] = _dimension(text, values, whole=type(own) is int)
    return space


def _dimension(text: str, values: str, whole: bool) -> Choices | Range:
    wrong = SettingsError(f"--vary {text} is not understood. Write it like batch=2,4 or learning_rate=0.001..0.1.")
    if ends := re.fullmatch(r"([-+.\deE]+?)\s*\.\.\s*([-+.\deE]+)", values):
        try:
            low, high = map(int if whole else float, ends.groups())
        except ValueError as error:
            raise wrong from error
        if not -math.inf < low < high < math.inf:
            raise wrong
        return Range(low, high)
    # A shell takes the quotation marks off words.
    words = [word.strip() for word in values.split(",")]
    choices = [typed_value(word) for word in words] if "[" not in values else typed_value(f"[{values}]")
    if not all(words) or not isinstance(choices, list):
        raise wrong
    return Choices([value for n, value in enumerate(choices) if value not in choices[:n]])
