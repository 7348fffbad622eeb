from pathlib import Path
from typing import Annotated

import typer

from cavum import api
from cavum.cli.scorecard import print_scorecard


def demo(
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")] = Path("cavum-demo"),
) -> None:
    """Make a sinus report of the built-in sample: an average head with simulated disease."""
    print_scorecard(api.demo(output).findings, output)
