from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from cavum import api


def _columns(text: str) -> Any:
    return Option(metavar="COLUMNS", help=f"{text} Repeat it, or use commas or patterns such as 'CT_*'.")


def _show_protocol(name: str | None) -> None:
    if name:
        from cavum.study.protocol import protocol_text

        typer.echo(protocol_text(name), nl=False)
        raise typer.Exit


def study(
    table: Annotated[Path, Argument(help="A CSV, TSV or xlsx table with a row for each case.")],
    outcome: Annotated[str, Option(metavar="COLUMN", help="The column to predict. It has two values.")],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder for the report and the model.")],
    event: Annotated[str | None, Option(metavar="VALUE", help="The outcome's value that is the event.")] = None,
    clinical: Annotated[Path | None, Option(metavar="TABLE", help="A second table, joined on the case id.")] = None,
    id: Annotated[str | None, Option(metavar="COLUMN", help="The case id, if its name is unusual.")] = None,
    patient: Annotated[str | None, Option(metavar="COLUMN", help="Rows that share it are never split.")] = None,
    split: Annotated[str | None, Option(metavar="COLUMN", help="Says train or test. Default: a random split.")] = None,
    external: Annotated[
        list[str] | None, Option(metavar="VALUE", help="A value of the split column that marks an external cohort.")
    ] = None,
    folds: Annotated[str | None, Option(metavar="COLUMN", help="Fold numbers for the training rows.")] = None,
    label: Annotated[str | None, Option(metavar="VALUE", help="The mask label to study, if there are several.")] = None,
    ct: Annotated[list[str] | None, _columns("CT signs.")] = None,
    radiomics: Annotated[list[str] | None, _columns("Features that lack PyRadiomics' names.")] = None,
    categorical: Annotated[list[str] | None, _columns("Numbers that stand for categories.")] = None,
    include: Annotated[list[str] | None, _columns("Use these although they were held out.")] = None,
    exclude: Annotated[list[str] | None, _columns("Never use these.")] = None,
    protocol: Annotated[str | None, Option(metavar="NAME", help="appendicitis, mucinous or a YAML file.")] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change one setting of the protocol.")
    ] = None,
    balanced: Annotated[bool | None, Option(help="Train on equal numbers of both outcomes.")] = None,
    prevalence: Annotated[float | None, Option(help="Correct the risks to this prevalence, such as 0.2.")] = None,
    seed: Annotated[int | None, Option(help="For the random split and folds. Default: 0.")] = None,
    show_protocol: Annotated[
        str | None,
        Option(metavar="NAME", callback=_show_protocol, is_eager=True, help="Print a protocol to copy, and exit."),
    ] = None,
) -> None:
    """From a table to a paper's models, tables, figures and nomogram."""
    changes: dict[str, object] = {}
    for entry in settings or []:
        key, equals, value = entry.partition("=")
        if not equals:
            raise typer.BadParameter(f"write {entry}=VALUE", param_hint="--set")
        changes[key.strip()] = value
    shortcuts = {"balanced": balanced, "prevalence": prevalence, "seed": seed}
    result = api.study(
        table,
        outcome,
        output,
        clinical=clinical,
        protocol=protocol,
        settings=changes | {key: value for key, value in shortcuts.items() if value is not None},
        event=event,
        id=id,
        patient=patient,
        split=split,
        folds=folds,
        external=external or (),
        label=label,
        ct=ct or (),
        radiomics=radiomics or (),
        categorical=categorical or (),
        include=include or (),
        exclude=exclude or (),
    )
    from cavum.io.tables_cells import listing

    typer.echo(f"Event: {outcome} = {result.model.event} (against {result.model.non_event})")
    for name in result.dataset.cohort_names:
        typer.echo(f"Cohort {name}: {len(result.cohorts[name].y)} cases, {result.cohorts[name].events} events")
    for model in result.models.values():
        test = "" if model.auc_test is None else f"test {model.auc_test:.3f}, "
        typer.echo(
            f"{model.label} model, {len(model.fit.formula.terms)} predictors. AUC: {test}nested cross-validation "
            f"{model.auc_cv:.3f}, training {model.auc_train:.3f} (optimistic)"
        )
    for reason, ids in result.dataset.rows.left_out.items():
        typer.echo(f"Left out ({reason}): {listing(ids, 20)}")
    if result.dataset.rows.shared_ids:
        typer.echo(f"Duplicate ids: {listing(result.dataset.rows.shared_ids, 20)}")
    for note in result.notes:
        typer.echo(f"Note: {note}")
    for warning in result.warnings:
        typer.echo(f"Warning: {warning}", err=True)
    typer.echo(f"Report: {output / 'report.html'}")
