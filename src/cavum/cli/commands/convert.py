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
    from cavum.io.hounsfield import why_not_hounsfield

    if reason := why_not_hounsfield(image):
        typer.echo(f"Warning: The values are not Hounsfield units: {reason}.", err=True)
    typer.echo(f"Wrote {output} from {image.source}: {image.grid.describe()}")
