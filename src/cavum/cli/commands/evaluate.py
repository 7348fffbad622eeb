from collections import Counter
from pathlib import Path
from statistics import mean
from typing import Annotated

import typer

from cavum import api


def evaluate(
    predicted: Annotated[Path, typer.Argument(help="A mask, or a folder of masks.")],
    truth: Annotated[Path, typer.Argument(help="The true mask, or a folder of them with the same case names.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The CSV file to write.")],
    align_by_index: Annotated[
        bool, typer.Option("--align-by-index", help="Pair voxels by index, on the prediction's geometry.")
    ] = False,
) -> None:
    """Score masks against the truth: Dice, Jaccard, precision, recall and surface distances."""
    rows = api.evaluate(predicted, truth, output, align_by_index=align_by_index)
    scores = [score for score in rows if score.status != "empty"]
    counts = Counter(score.status for score in scores)
    dice = mean(score.overlap.dice or 0 for score in scores)
    typer.echo(
        f"Mean Dice {dice:.3f} over {len(scores)} rows; {counts['missed']} missed, {counts['spurious']} spurious."
    )
