import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from cavum import api
from cavum.cli.scan_options import ScanOptions, with_scan_options

if TYPE_CHECKING:
    from cavum.api._features import CaseFeatures


@with_scan_options
def features(
    scan: Annotated[Path, typer.Argument(help="A scan, or a table of cases with the columns Image, Mask and Label.")],
    mask: Annotated[Path | None, typer.Argument(help="The scan's mask. None for a table.")] = None,
    *,
    output: Annotated[Path, typer.Option("--output", "-o", help="The CSV file to write.")],
    params: Annotated[Path | None, typer.Option("--params", "-p", help="A PyRadiomics parameter file.")] = None,
    label: Annotated[
        list[str] | None,
        typer.Option(
            metavar="N", help="A label's value or name, or 'all'. May be repeated. Default for one mask: all."
        ),
    ] = None,
    convention: Annotated[
        Literal["pyradiomics", "ibsi"] | None, typer.Option(help="Whose definitions to use. Default: pyradiomics.")
    ] = None,
    perturb: Annotated[
        bool, typer.Option("--perturb", help="Add rows for the mask shifted, eroded and dilated by one voxel.")
    ] = False,
    reading: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Add just this perturbation, such as eroded or shift_x_plus. May be repeated."
        ),
    ] = None,
    case: Annotated[str | None, typer.Option(metavar="ID", help="The case's id. Default: the scan's name.")] = None,
    align_by_index: Annotated[
        bool, typer.Option("--align-by-index", help="Match the mask voxel for voxel, whatever its header says.")
    ] = False,
    threads: Annotated[int | None, typer.Option(metavar="N", help="Default: one per core.")] = None,
    options: ScanOptions,
) -> None:
    """Write radiomics features: a row per case and label, with columns named as PyRadiomics names them."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its threads would spin at start-up and never get work.
    from cavum.radiomics.batch import parse_label
    from cavum.radiomics.readings import PERTURBATIONS

    finished = 0

    def show(done: "CaseFeatures", total: int) -> None:
        nonlocal finished
        finished += 1
        typer.echo(f"{finished}/{total} {done.case}", err=True)

    table = api.features(
        scan,
        mask,
        output,
        params=params,
        labels="all" if label == ["all"] else [parse_label(text) or text for text in label or ()],
        convention=convention,
        perturbations=[*(PERTURBATIONS if perturb else ()), *(reading or ())],
        case=case,
        options=options,
        align_by_index=align_by_index,
        threads=threads,
        progress=show,
    )
    rows = [(done.case, one) for done in table.cases for one in done.measurements]
    notes = [f"{name}: {warning}" for name, one in rows for warning in one.warnings]
    notes += [f"{name}, {one.region or 'mask'}, {one.reading}: {one.error}" for name, one in rows if one.error]
    for note in dict.fromkeys(notes):
        typer.echo(f"Warning: {note}", err=True)
    measured = [one for _, one in rows if not one.error]
    typer.echo(
        f"Wrote {output}: {len(measured)} of {len(rows)} rows measured, "
        f"{max(len(one.features) for one in measured)} features, {table.settings.convention} convention."
    )
