import json
from pathlib import Path
from typing import Annotated

import typer

from cavum import api
from cavum.cli.scan_options import ScanOptions, with_scan_options
from cavum.errors import InputError


@with_scan_options
def info(
    scan: Annotated[Path, typer.Argument(help="A DICOM folder or zip, a NIfTI, NRRD or MHA file, or pictures.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    *,
    options: ScanOptions,
) -> None:
    """List the series in a scan, and say which one would be used and why."""
    found = api.info(scan, options)
    if as_json:
        typer.echo(json.dumps(found.to_json(), indent=2, allow_nan=False))
        return
    for series in found.series:
        images = f"{series.images} image{'s' * (series.images != 1)}" if series.images else None
        kernel = series.kernel and f"kernel {series.kernel}"
        slices = f"slices up to {series.slice_mm:g} mm" if series.slice_mm else None
        facts = filter(None, (series.description, series.modality, images, slices, kernel))
        typer.echo(f"Series {series.id}: {', '.join(facts)}")
        typer.echo(f"  {series.grid.describe()}" if series.grid else f"  Not a scan: {series.unusable}.")
        if series.not_hu:
            typer.echo(f"  Not in Hounsfield units: {series.not_hu}.")
        for warning in series.warnings:
            typer.echo(f"  Warning: {warning}")
    for warning in found.warnings:
        typer.echo(f"Warning: {warning}")
    if found.refusal:
        raise InputError(found.refusal)
    typer.echo(f"\nSeries {found.chosen.series} would be used: {found.chosen.reason}.")
    if found.chosen_for_sinus.series != found.chosen.series:
        typer.echo(f"For the sinuses, series {found.chosen_for_sinus.series}: {found.chosen_for_sinus.reason}.")
