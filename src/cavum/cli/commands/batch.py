import os
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from cavum import api
from cavum.cli.scan_options import ScanOptions, with_scan_options

if TYPE_CHECKING:
    from cavum.cohort.run import Progress

_EVERY_S = 5


def _summary(counts: "Progress") -> str:
    kept = f" {counts.kept} were kept from an earlier run." if counts.kept else ""
    statuses = f"{counts.ok} ok, {counts.unsuitable} unsuitable, {counts.failed} failed"
    return f"{counts.done} of {counts.total} cases: {statuses}.{kept}"


@with_scan_options
def batch(
    job: Annotated[Literal["sinus", "appendix", "segment", "features"], Argument(help="What to do with each case.")],
    manifest: Annotated[Path, Argument(help="A table with the columns case, Image and Mask, or a folder of scans.")],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder for all results.")],
    model: Annotated[str | None, Option(metavar="DIR", help="A model from `cavum train`. Default: sinus.")] = None,
    params: Annotated[Path | None, Option("--params", "-p", help="A PyRadiomics parameter file.")] = None,
    label: Annotated[
        list[str] | None, Option(metavar="N", help="A label's value or name. For features: repeated, or 'all'.")
    ] = None,
    convention: Annotated[Literal["pyradiomics", "ibsi"] | None, Option(help="As in `cavum features`.")] = None,
    perturb: Annotated[bool, Option("--perturb", help="As in `cavum features`.")] = False,
    reading: Annotated[list[str] | None, Option(metavar="NAME", help="As in `cavum features`.")] = None,
    align_by_index: Annotated[bool, Option("--align-by-index", help="Ignore the masks' headers.")] = False,
    region: Annotated[str | None, Option(help="box, fluid or appendix: whose features the table gets.")] = None,
    dicom: Annotated[bool, Option("--dicom", help="Also write each result as DICOM SEG and SR.")] = False,
    slicer: Annotated[bool, Option("--slicer", help="Also write the masks for 3D Slicer.")] = False,
    workers: Annotated[int | None, Option(metavar="N", help="Cases at once. Default: one per core.")] = None,
    threads: Annotated[int | None, Option(metavar="N", help="For each case. Default: its share of the cores.")] = None,
    timeout: Annotated[float, Option(metavar="SECONDS", help="A case that takes longer is stopped.")] = 1800,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler's address or file, in place of local workers.")
    ] = None,
    *,
    options: ScanOptions,
) -> None:
    """Run a job on many scans: a folder per case, results.csv and an index page. Run it again to resume."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # This process computes nothing.
    from cavum.radiomics.batch import parse_label

    readings = list(reading or ())
    if perturb:
        from cavum.radiomics.readings import PERTURBATIONS

        readings[:0] = PERTURBATIONS
    shown = time.monotonic()

    # Only counts are printed: a case may be named after its patient, and this output ends up in logs.
    def show(counts: "Progress") -> None:
        nonlocal shown
        if not counts.done:
            doing = f"{counts.workers} at a time" if counts.workers else "waiting for the cluster's first worker"
            typer.echo(f"{counts.total} cases, {doing}.", err=True)
        elif time.monotonic() - shown > _EVERY_S and counts.done < counts.total:
            shown = time.monotonic()
            typer.echo(_summary(counts), err=True)

    result = api.batch(
        job,
        manifest,
        output,
        model=model,
        params=params,
        labels="all" if label == ["all"] else [parse_label(text) or text for text in label or ()],
        convention=convention,
        perturbations=readings,
        align_by_index=align_by_index,
        region=region,
        dicom=dicom,
        slicer=slicer,
        options=options,
        workers=workers,
        threads=threads,
        timeout_s=timeout,
        scheduler=scheduler,
        progress=show,
    )
    if result.notes:
        typer.echo("Warning: Some of the folder's files are no case. The index page lists them.", err=True)
    typer.echo(_summary(result.counts))
    typer.echo(f"Table: {result.table}")
    typer.echo(f"Index: {result.index}")
    if result.counts.ok < result.counts.total:
        typer.echo("Warning: Some cases have no result. The table and the index name them, and say why.", err=True)
    if not result.counts.ok:
        raise typer.Exit(1)
