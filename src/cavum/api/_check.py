from collections.abc import Callable
from pathlib import Path

from cavum.training.check import Check, check_cases
from cavum.training.dataset import all_cases
from cavum.training.recipe import load_recipe


def check(
    dataset: str | Path, *, recipe: str | Path = "auto", progress: Callable[[int, int], None] | None = None
) -> Check:
    """Look for the faults of a data set, with the labels and corrections of a recipe.

    Unlike training, this opens the test cases too, since a copy of a training scan may be among them.
    """
    loaded = load_recipe(recipe)
    return check_cases(all_cases(Path(dataset), loaded.validation_share, loaded.seed), loaded, progress)
