import time
from pathlib import Path
from typing import Annotated

import typer

from cavum import api


def train(
    dataset: Annotated[Path, typer.Argument(help="A folder with images/, labels/ and, optionally, split.csv.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model folder to write.")],
    recipe: Annotated[str, typer.Option(help="auto, sinus, or a TOML file.")] = "auto",
    steps: Annotated[int | None, typer.Option(help="Replaces the recipe's number of steps.")] = None,
    device: Annotated[str | None, typer.Option(help="A torch device. Default: cuda if present, else cpu.")] = None,
) -> None:
    """Train a segmentation model on labelled CT scans. Run it again to continue after an interruption."""
    first: list[tuple[int, float]] = []

    def progress(step: int, total: int, loss: float) -> None:
        if not first:
            first.append((step, time.monotonic()))
        elif step % 50 == 0 or step == total:
            left_s = (time.monotonic() - first[0][1]) / (step - first[0][0]) * (total - step)
            typer.echo(f"Step {step} of {total}: loss {loss:.3f}, about {left_s / 60:.0f} min left", err=True)

    typer.echo("Preparing the data set.", err=True)
    result = api.train(dataset, output, recipe=recipe, steps=steps, device=device, progress=progress)
    for label, dice in result.validation_dice.items():
        typer.echo(f"Validation Dice, {label}: {'not in any case' if dice is None else f'{dice:.3f}'}")
    typer.echo(f"Model: {result.folder}")
