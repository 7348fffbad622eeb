from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cavum import api


def predict(
    model: Annotated[Path, Argument(help="The model.json of a study.")],
    table: Annotated[Path, Argument(help="A CSV, TSV or xlsx table with the model's columns.")],
    output: Annotated[Path, Option("--output", "-o", metavar="OUT.csv", help="The ids, each with a probability.")],
    clinical: Annotated[Path | None, Option(metavar="TABLE", help="A second table, joined on the case id.")] = None,
    id: Annotated[str | None, Option(metavar="COLUMN", help="The case id, if its name is unusual.")] = None,
    unseen_as_missing: Annotated[
        bool, Option("--unseen-as-missing", help="Impute and flag a category that the model has not seen.")
    ] = False,
) -> None:
    """Apply a study's model to new cases."""
    result = api.predict(model, table, output, clinical=clinical, id=id, unseen_as_missing=unseen_as_missing)
    from cavum.io.tables_cells import listing

    fitted, flags = result.model, result.risks.flags
    typer.echo(f"Probability of {fitted.outcome} = {fitted.event}, at a prevalence of {fitted.prevalence:.1%}")
    for reason, ids in result.unmatched.items():
        typer.echo(f"Warning: left out ({reason}): {listing(ids, len(ids))}", err=True)
    if flagged := [row for row in flags if row]:
        typer.echo(f"Warning: {len(flagged)} rows have flags. The first: {flagged[0][0]}.", err=True)
    typer.echo(f"{len(flags)} rows: {output}")
