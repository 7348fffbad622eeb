from pathlib import Path
from typing import Annotated

import typer

from cavum import api
from cavum.cli.datasets import Dataset, Device, LabelledSlices, Minutes, PerSlice, Steps, Tolerance, say, shown_warnings


def compare(
    dataset: Dataset,
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the report and the models.")],
    recipe: Annotated[list[str], typer.Option(help="A recipe's name or TOML file. Repeat it for each recipe.")],
    folds: Annotated[int, typer.Option(help="Into how many parts the patients are divided.")] = 5,
    steps: Steps = None,
    minutes: Minutes = None,
    seed: Annotated[int, typer.Option(min=0, help="For the division into folds.")] = 0,
    tolerance: Tolerance = 1.0,
    labelled_slices: LabelledSlices = False,
    per_slice: PerSlice = False,
    device: Device = None,
) -> None:
    """Cross-validate recipes on the same folds of patients. Run it again to continue after an interruption."""
    with shown_warnings():
        result = api.compare(
            dataset,
            output,
            recipes=recipe,
            folds=folds,
            steps=steps,
            minutes=minutes,
            seed=seed,
            tolerance_mm=tolerance,
            labelled_slices=labelled_slices,
            per_slice=per_slice,
            device=device,
            progress=say,
        )
    for entry in result.entries:
        dice, counts = entry.over_cases("dice"), entry.summary.counts
        typer.echo(
            f"{entry.name}: Dice {dice.mean:.3f} (SD {dice.sd:.3f}); "
            f"{counts['missed']} missed, {counts['spurious']} spurious."
        )
    typer.echo(f"Report: {output / 'report.html'}")
