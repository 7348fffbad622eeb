import math
import os
import time
from pathlib import Path
from typing import Annotated

import typer

from cavum import api
from cavum.cli.datasets import Dataset, Device, Minutes, Steps, say, shown_warnings
from cavum.cli.settings import SetOption, parse_settings

_SECONDS_BETWEEN_LINES = 15
_RECIPES = (
    "auto (the default), sinus, appendix-unet, appendix-densenet, appendix-resunet, mask-rcnn-r50, mask-rcnn-r101, "
    "sinus-unet-2d, sinus-unet-3d, or a TOML file. Add +flip, +intensity or +affine to a name to augment."
)


def train(
    dataset: Dataset,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model folder to write.")],
    recipe: Annotated[str | None, typer.Option(help=_RECIPES)] = None,
    start_from: Annotated[
        str | None, typer.Option("--from", metavar="MODEL", help="Fine-tune this model: sinus, or a folder.")
    ] = None,
    settings: SetOption = None,
    steps: Steps = None,
    minutes: Minutes = None,
    device: Device = None,
) -> None:
    """Train a segmentation model on labelled CT scans. Run it again to continue after an interruption."""
    shown: list[tuple[int, float]] = []

    def progress(step: int, total: int, loss: float) -> None:
        now = time.monotonic()
        if not shown:
            shown.append((step, now))
        elif now - shown[-1][1] > _SECONDS_BETWEEN_LINES or step == total:
            since_step, since = shown[-10:][0]
            left = math.ceil((now - since) / (step - since_step) * (total - step) / 60)
            duration = f"{left // 60} h {left % 60} min" if left >= 60 else f"{left} min"
            say(f"Step {step} of {total}: loss {loss:.3f}, about {duration} left")
            shown.append((step, now))

    speaks = os.environ.get("RANK", "0") == "0"
    if speaks:
        say("Preparing the data set.")
    with shown_warnings():
        result = api.train(
            dataset,
            output,
            recipe=recipe,
            start_from=start_from,
            settings=parse_settings(settings),
            steps=steps,
            minutes=minutes,
            device=device,
            progress=progress,
        )
    if speaks:
        for label, dice in result.validation_dice.items():
            typer.echo(f"Validation Dice, {label}: {'no validation case has it' if dice is None else f'{dice:.3f}'}")
        typer.echo(f"Model: {result.folder}")
