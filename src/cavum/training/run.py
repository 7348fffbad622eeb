"""One training run: plan, cache, fit, export, validate."""

import math
import shutil
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch

from cavum import __version__
from cavum.errors import InputError, SettingsError
from cavum.io.output import write_json, writing
from cavum.io.rows import write_csv
from cavum.segment.model import ATLAS, CARD, COARSE, NETWORK, WEIGHTS, Card, Model
from cavum.training.cache import output_labels
from cavum.training.check import require_sound
from cavum.training.dataset import Case, find_cases
from cavum.training.export import export
from cavum.training.hardware import Worker, working_on
from cavum.training.loop import Clock, Progress, Trainer
from cavum.training.plan import COARSE_SHARE, coarse_recipe
from cavum.training.recipe import Recipe
from cavum.training.validation import mean_dice
from cavum.training.weights import write_weights
from cavum.training.workspace import Workspace

__all__ = ["Progress", "Training", "train", "train_cases"]


@dataclass(frozen=True)
class Training:
    """`seconds` were spent in the loop, over all sittings: preparing the cases and exporting are not in them."""

    folder: Path
    card: Card
    losses: list[float]
    validation_dice: dict[str, float | None]
    seconds: float


def train(
    dataset: Path, recipe: Recipe, folder: Path, device: str | None, progress: Progress, minutes: float | None = None
) -> Training:
    _refuse_finished(folder)
    cases = find_cases(dataset, recipe.validation_share, recipe.seed)
    require_sound(cases, recipe)
    return train_cases(cases, recipe, folder, device, progress, minutes)


def train_cases(
    cases: Sequence[Case],
    recipe: Recipe,
    folder: Path,
    device: str | None,
    progress: Progress,
    minutes: float | None = None,
    clock: Clock = time.monotonic,
) -> Training:
    """Continues an unfinished run in `folder`. The card is written last, so only a finished model has one.

    `minutes` on the `clock` bound the loop. Under torchrun, every process calls this with the same arguments.
    """
    _refuse_finished(folder)
    if minutes is not None and not 0 < minutes < math.inf:
        raise SettingsError(f"The time budget must be a positive number of minutes, not {minutes}.")
    if not any(case.split == "train" for case in cases):
        raise InputError("There is no case to train on.")
    with working_on(device) as worker:
        try:
            return _run(cases, recipe, folder, worker, progress, minutes, clock)
        except torch.OutOfMemoryError as error:
            raise SettingsError(f"{worker.device} has too little memory. Lower batch, patch or size.") from error


def _refuse_finished(folder: Path) -> None:
    if (folder / CARD).exists():
        raise SettingsError(f"{folder} already holds a finished model. Choose another folder, or delete it.")


def _run(
    cases: Sequence[Case],
    asked: Recipe,
    folder: Path,
    worker: Worker,
    progress: Progress,
    minutes: float | None,
    clock: Clock,
) -> Training:
    work = Workspace(folder / "unfinished", cases, asked)
    if worker.leads:
        work.prepare(worker.count)
    worker.wait()
    recipe = work.planned()

    coarse_steps, coarse_seconds = 0, 0.0
    if recipe.coarse_mm:
        if not (folder / COARSE / CARD).exists():

            def first(step: int, steps: int, loss: float) -> None:
                progress(step, steps + min(recipe.steps, round(steps / COARSE_SHARE)), loss)

            _run(
                cases, coarse_recipe(recipe), folder / COARSE, worker, first, minutes and minutes * COARSE_SHARE, clock
            )
        record = Model.load(folder / COARSE).card.training
        coarse_steps, coarse_seconds = record["steps"], record["seconds"]

    trainer = Trainer(recipe, worker, work.checkpoint)
    trainer.fit(
        work.cached("train"),
        work.cached("validation"),
        lambda step, steps, loss: progress(coarse_steps + step, coarse_steps + steps, loss),
        minutes and minutes * (1 - COARSE_SHARE if recipe.coarse_mm else 1),
        clock,
    )
    if worker.leads:
        _write_model(trainer, work, folder, coarse_seconds + trainer.history.seconds)
    worker.wait()
    card = Model.load(folder).card
    return Training(folder, card, trainer.history.losses, card.training["validation_dice"], card.training["seconds"])


def _write_model(trainer: Trainer, work: Workspace, folder: Path, seconds: float) -> None:
    recipe, history = trainer.recipe, trainer.history
    curve = {step: dice for step, dice, _ in history.validations}
    rows = ({"step": n, "loss": loss, "validation_dice": curve.get(n)} for n, loss in enumerate(history.losses, 1))
    write_csv(folder / "loss.csv", rows)
    write_weights(folder / WEIGHTS, trainer.network.state_dict())
    if recipe.locate:
        with writing(folder / ATLAS) as partial:
            shutil.copyfile(work.atlas, partial)
    card = Card(
        name=recipe.name,
        version=export(trainer.network, recipe, folder / NETWORK),
        anatomy=recipe.anatomy,
        spacing_mm=[*recipe.spacing_mm],
        stride=[*recipe.stride],
        outputs={name: list(labels) for name, labels in output_labels(recipe).items()},
        locates=recipe.locate,
        training={},
        architecture=recipe.network,
        size=[*recipe.size],
        slice_axis=recipe.slice_axis,
        has_coarse=bool(recipe.coarse_mm),
    )
    record = {
        "cavum": __version__,
        "training_cases": len(work.split("train")),
        "validation_cases": len(work.split("validation")),
        "steps": len(history.losses),
        "kept_step": history.validations[-1 - history.since_best][0] if trainer.best else len(history.losses),
        "seconds": seconds,
        "validation_dice": mean_dice(Model.of(card, folder), work.split("validation"), recipe),
        "recipe": asdict(recipe),
    }
    write_json(folder / CARD, asdict(replace(card, training=record)))
    shutil.rmtree(work.folder)
