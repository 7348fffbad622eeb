import json
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from cavum import api
from cavum.cli.datasets import Dataset, shown_warnings


def check(
    dataset: Dataset,
    recipe: Annotated[str, typer.Option(help="The recipe whose labels and corrections apply.")] = "auto",
) -> None:
    """Look for duplicates, misaligned or empty masks, stray values, scans not in HU and swapped sides."""

    def progress(done: int, total: int) -> None:
        if done % 50 == 0:
            typer.echo(f"Read {done} of {total} cases.", err=True)

    with shown_warnings():
        result = api.check(dataset, recipe=recipe, progress=progress)
    cases = [survey.case for survey in result.surveys]
    splits = ", ".join(f"{count} {split}" for split, count in Counter(case.split for case in cases).most_common())
    typer.echo(f"{len(cases)} cases of {len({case.group for case in cases})} patients: {splits}.")
    for value, count in sorted(result.cases_by_label.items()):
        name = f" ({result.names[value]})" if value in result.names else ""
        typer.echo(f"Label {value}{name}: in {count} of {len(cases)}")
    for title, stops in (("Error", True), ("Warning", False)):
        for message in result.messages(stops, most_cases=len(cases) if stops else 30):
            typer.echo(f"{title}: {message}")
    if corrections := result.corrections():
        base = json.dumps(Path(recipe).resolve().as_posix() if Path(recipe).is_file() else recipe, ensure_ascii=False)
        typer.echo("\nLook at these cases, save what is right of this as corrected.toml, and pass it as --recipe:")
        typer.echo(f"\nformat_version = 1\nextends = {base}\n\n{corrections}")
    typer.echo("Nothing stops training." if result.sound else "Mend the errors before training.")
    raise typer.Exit(0 if result.sound else 1)
