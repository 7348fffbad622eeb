from pathlib import Path
from typing import Annotated

import typer

from cavum import api
from cavum.cli.datasets import Dataset, Device, Minutes, Steps, say, shown_warnings


def tune(
    dataset: Dataset,
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the trials and best.toml.")],
    recipe: Annotated[str, typer.Option(help="The recipe to start from: a name or a TOML file.")] = "auto",
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUES",
            help="Like batch=2,4 or learning_rate=0.001..0.1; repeat it. Default: learning_rate and move_share.",
        ),
    ] = None,
    search: Annotated[str, typer.Option(help="bayes or grid.")] = "bayes",
    trials: Annotated[int | None, typer.Option(help="Default: 20, or the whole grid.")] = None,
    steps: Steps = None,
    minutes: Minutes = None,
    seed: Annotated[int, typer.Option(min=0, help="For the order of the search.")] = 0,
    device: Device = None,
) -> None:
    """Search for a recipe's best settings on the validation cases. Run it again to continue, or for more trials."""
    with shown_warnings():
        result = api.tune(
            dataset,
            output,
            recipe=recipe,
            vary=vary or (),
            search=search,
            trials=trials,
            steps=steps,
            minutes=minutes,
            seed=seed,
            device=device,
            progress=say,
        )
    typer.echo(f"Best of {len(result.trials)}: trial {result.best.number}, validation Dice {result.best.dice:.3f}.")
    typer.echo("That figure chose the settings, so it is optimistic. Report the test cases' instead.")
    typer.echo(f"Recipe: {result.recipe}\nModel: {result.model}")
