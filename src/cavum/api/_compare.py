from collections.abc import Callable, Sequence
from pathlib import Path

from cavum.api._extras import require_train_extra
from cavum.metrics.scores import Scoring
from cavum.report.training.comparison_folder import write_folder
from cavum.training.comparison import Comparison
from cavum.training.cross_validation import cross_validate
from cavum.training.dataset import find_cases
from cavum.training.experiment import Bench
from cavum.training.recipe import load_recipe


def compare(
    dataset: str | Path,
    output: str | Path,
    *,
    recipes: Sequence[str | Path] = ("auto",),
    folds: int = 5,
    steps: int | None = None,
    minutes: float | None = None,
    seed: int = 0,
    tolerance_mm: float = 1.0,
    labelled_slices: bool = False,
    per_slice: bool = False,
    device: str | None = None,
    progress: Callable[[str], None] = lambda line: None,
) -> Comparison:
    """Cross-validate recipes on the same folds of patients, and write `report.html` and its tables to `output`.

    Test cases stay unopened. `steps` and `minutes` apply to each model. Calling again continues a run that was cut
    short; recipes may be added then, and the scoring may change, without training anything twice.
    """
    require_train_extra("Comparing recipes")
    loaded = [load_recipe(recipe, steps=steps) for recipe in recipes]
    scoring, bench = Scoring(tolerance_mm, labelled_slices, per_slice), Bench(device, minutes, progress)
    result = cross_validate(find_cases(Path(dataset), 0, 0), loaded, folds, abs(seed), scoring, bench, Path(output))
    write_folder(result, Path(output))
    return result
