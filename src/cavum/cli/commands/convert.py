from pathlib import Path
from typing import Annotated

import typer

from cavum import api
from cavum.cli.scan_options import ScanOptions, with_scan_options


@with_scan_options
def convert(
    scan: Annotated[Path, typer.Argument(help="A DICOM folder or zip, a NIfTI, NRRD or MHA file, or pictures.")],
    output: Annotated[Path, typer.Argument(help="The file to write: .nii.gz, .nii, .nrrd or .mha.")],
    *,
    options: ScanOptions,
) -> None:
    """Write a scan as one volume on a regular grid, right in patient space."""
    image = api.convert(scan, output, options)
    for warning in image.warnings:
        typer.echo(f"Warning: {warning}", err=True)
    if image.not_hu:
        typer.echo(f"Warning: The values are not Hounsfield units: {image.not_hu}.", err=True)
    typer.echo(f"Wrote {output} from {image.source}: {image.grid.describe()}")
