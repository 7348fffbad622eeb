from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from cavum.api._extras import require_train_extra

if TYPE_CHECKING:
    from cavum.training.run import Progress, Training


def train(
    dataset: str | Path,
    output: str | Path,
    *,
    recipe: str | Path | None = None,
    start_from: str | Path | None = None,
    settings: Mapping[str, object] | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    device: str | None = None,
    progress: Progress = lambda step, steps, loss: None,
) -> Training:
    """Train a model on a folder of labelled scans and write it to the folder `output`.

    `recipe` is a built-in name or a TOML file; by default `auto`, or the recipe of the model to `start_from`.
    `settings` replace the recipe's, nested ones by dotted keys. `minutes` shorten the run to fit. `device` is `cpu`,
    `cuda`, `cuda:N` or `mps`; a GPU is used if there is one. Calling again continues a run that was cut short.
    """
    require_train_extra("Training")
    from cavum.training import run
    from cavum.training.recipe import fine_tuning_recipe, load_recipe

    given = {"steps": steps, "start_from": start_from and str(start_from)}
    changes = {**(settings or {}), **{key: value for key, value in given.items() if value is not None}}
    if start_from and not recipe:
        chosen = fine_tuning_recipe(start_from, **changes)
    else:
        chosen = load_recipe(recipe or "auto", **changes)
    return run.train(Path(dataset), chosen, Path(output), device, progress, minutes)
