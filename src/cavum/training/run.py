"""One training run: plan, cache, fit, export, validate."""

import json
import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch

from cavum import __version__
from cavum.errors import SettingsError
from cavum.io.output import write_json, writing
from cavum.io.rows import write_csv
from cavum.segment.atlas import Atlas
from cavum.segment.model import ATLAS, CARD, NETWORK, Card, Model
from cavum.training.cache import CachedCase, fill_cache, output_labels
from cavum.training.dataset import Case, find_cases
from cavum.training.export import export
from cavum.training.loop import Trainer
from cavum.training.plan import plan
from cavum.training.recipe import Recipe
from cavum.training.validation import mean_dice

Progress = Callable[[int, int, float], None]
"""Called after each step with its number, the number of steps and the recent loss."""


@dataclass(frozen=True)
class Training:
    folder: Path
    card: Card
    losses: list[float]
    validation_dice: dict[str, float | None]
    seconds: float


def train(
    dataset: Path, recipe: Recipe, folder: Path, device: str | None, progress: Progress, minutes: float | None = None
) -> Training:
    cases = find_cases(dataset, recipe.validation_share, recipe.seed)
    return train_cases(cases, recipe, folder, device, progress, minutes)


def train_cases(
    cases: Sequence[Case],
    recipe: Recipe,
    folder: Path,
    device: str | None,
    progress: Progress,
    minutes: float | None = None,
) -> Training:
    """Continues an unfinished run in `folder`. The card is written last, so only a finished model has one."""
    if (folder / CARD).exists():
        raise SettingsError(f"{folder} already holds a finished model. Choose another folder, or delete it.")
    start = time.monotonic()
    training = [case for case in cases if case.split == "train"]
    recipe = plan(recipe, training)
    work = folder / "unfinished"
    cached = _prepare(training, recipe, work)

    trainer = Trainer(recipe, device or ("cuda" if torch.cuda.is_available() else "cpu"))
    trainer.fit(cached, work / "checkpoint.safetensors", lambda step, loss: progress(step, recipe.steps, loss))
    write_csv(folder / "loss.csv", ({"step": n, "loss": loss} for n, loss in enumerate(trainer.losses, start=1)))

    outputs = {name: list(labels) for name, labels in output_labels(recipe).items()}
    version = export(trainer.network, list(outputs), recipe.stride, folder / NETWORK)
    card = Card(
        recipe.name, version, recipe.anatomy, [*recipe.spacing_mm], [*recipe.stride], outputs, recipe.locate, {}
    )
    atlas = Atlas.load(work / ATLAS) if recipe.locate else None
    if atlas:
        with writing(folder / ATLAS) as partial:
            atlas.save(partial)
    dice = mean_dice(Model(card, folder / NETWORK, atlas), [c for c in cases if c.split == "validation"], recipe)
    record = {"cavum": __version__, "training_cases": len(training), "validation_cases": len(cases) - len(training)}
    card = replace(card, training=record | {"validation_dice": dice, "recipe": asdict(recipe)})
    write_json(folder / CARD, asdict(card))
    shutil.rmtree(work)
    return Training(folder, card, trainer.losses, dice, time.monotonic() - start)


def _prepare(cases: Sequence[Case], recipe: Recipe, work: Path) -> list[CachedCase]:
    """Fill the cache, unless an unfinished run of the same files and settings has. Only `steps` may differ."""
    cached = [CachedCase(work / str(number)) for number in range(len(cases))]
    files = [[path.name, path.stat().st_size, path.stat().st_mtime_ns] for c in cases for path in (c.image, c.mask)]
    run = json.loads(json.dumps({"format_version": 1, "recipe": asdict(replace(recipe, steps=1)), "files": files}))
    if not (work / "run.json").exists():
        if atlas := fill_cache(cases, cached, recipe):
            atlas.save(work / ATLAS)
        write_json(work / "run.json", run)
    elif json.loads((work / "run.json").read_bytes()) != run:
        raise SettingsError(f"{work} is from a run with other files or settings. Choose another folder, or delete it.")
    return cached
