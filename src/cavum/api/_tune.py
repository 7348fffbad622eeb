import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import tomli_w

from cavum.api._extras import require_train_extra
from cavum.errors import SettingsError
from cavum.io.output import write_text
from cavum.io.rows import write_csv
from cavum.training.dataset import find_cases
from cavum.training.experiment import Bench
from cavum.training.recipe import Recipe, load_recipe
from cavum.training.search_space import search_space

if TYPE_CHECKING:
    from cavum.training.tuning import Trial


@dataclass(frozen=True)
class Tuning:
    """`recipe` is the file of the best trial's recipe, and `model` the folder of its model."""

    trials: list["Trial"]
    best: "Trial"
    recipe: Path
    model: Path


def tune(
    dataset: str | Path,
    output: str | Path,
    *,
    recipe: str | Path = "auto",
    vary: Sequence[str] = (),
    search: str = "bayes",
    trials: int | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    seed: int = 0,
    device: str | None = None,
    progress: Callable[[str], None] = lambda line: None,
) -> Tuning:
    """Search for the settings that give the best Dice on the validation cases; write `trials.csv` and `best.toml`.

    `vary` holds texts such as `batch=2,4` and `learning_rate=0.001..0.1`. `search` is `bayes` or `grid`. `steps` and
    `minutes` shorten each trial, and are not written into the best recipe. Calling again continues the search.
    """
    require_train_extra("Tuning", "optuna")
    from cavum.training.tuning import Search, run_trials, trial_folder

    def variant(**changes: object) -> Recipe:
        return load_recipe(recipe, **{"steps": steps, **changes})

    base, folder = variant(), Path(output)
    plan = Search(search_space(vary, base), search, abs(seed))
    if steps is not None and plan.space.keys() & {"steps", "epochs"}:
        raise SettingsError("--steps fixes the length of a trial, so it cannot be varied too.")
    if Path(recipe).resolve() == (folder / "best.toml").resolve():
        raise SettingsError(f"{recipe} would be overwritten. Choose another output.")
    cases = find_cases(Path(dataset), base.validation_share, base.seed)
    done: list[Trial] = []
    best = None
    for trial in run_trials(cases, variant, plan, plan.length(trials), Bench(device, minutes, progress), folder):
        done.append(trial)
        written = ", ".join(f"{name} = {_written(value)}" for name, value in trial.changes.items()) or "unchanged"
        progress(f"Trial {trial.number} ({written}): {trial.error or f'Dice {trial.dice:.3f}'}")
        write_csv(folder / "trials.csv", (_row(one, list(plan.space)) for one in done))
        if trial.dice is not None and (best is None or trial.dice > (best.dice or 0)):
            best = trial
            heading = f"# The best trial so far, number {best.number} ({written}): validation Dice {best.dice:.3f}.\n"
            settings = asdict(load_recipe(recipe, **best.changes)) | {"name": f"{base.name}-tuned"}
            write_text(folder / "best.toml", heading + tomli_w.dumps(settings))
    if best is None:
        raise SettingsError(f"No trial gave a model. The first said: {done[0].error}")
    return Tuning(done, best, folder / "best.toml", trial_folder(folder, best.number))


def _written(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _row(trial: "Trial", names: list[str]) -> dict[str, object]:
    values = {name: trial.changes.get(name) for name in names}
    values = {name: _written(value) if isinstance(value, list | bool) else value for name, value in values.items()}
    return {
        "trial": trial.number,
        **values,
        "validation_dice": trial.dice,
        "seconds": trial.seconds,
        "error": trial.error,
    }
