"""What the commands that read a data set share."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

Dataset = Annotated[Path, typer.Argument(help="A folder of labelled scans, or a table that lists them.")]
Steps = Annotated[int | None, typer.Option(help="Replaces the recipe's number of steps.")]
Minutes = Annotated[float | None, typer.Option(help="The time that each training may take.")]
Device = Annotated[str | None, typer.Option(help="A torch device. Default: a GPU if there is one.")]
Tolerance = Annotated[float, typer.Option(metavar="MM", help="The tolerance of surface Dice.")]
LabelledSlices = Annotated[
    bool, typer.Option("--labelled-slices", help="Pass over the axial slices on which the truth has no label.")
]
PerSlice = Annotated[bool, typer.Option("--per-slice", help="Score each labelled axial slice by itself, in 2D.")]


@contextmanager
def shown_warnings() -> Iterator[None]:
    """Print each warning as it is raised, since the command may run for hours."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: typer.echo(f"Warning: {message}", err=True)
        yield


def say(message: str) -> None:
    typer.echo(message, err=True)
