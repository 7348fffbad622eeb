import warnings
from pathlib import Path
from typing import Annotated

import typer

from cavum import api
from cavum.cli.scan_options import ScanOptions, with_scan_options


@with_scan_options
def segment(
    scan: Annotated[Path, typer.Argument(help="A DICOM folder or zip, or a NIfTI, NRRD or MHA file.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The mask to write: .nii.gz, .nrrd or .mha.")],
    model: Annotated[str, typer.Option(help="sinus, or a folder that `cavum train` wrote.")] = "sinus",
    *,
    options: ScanOptions,
) -> None:
    """Label a scan with a trained model, on the scan's own grid."""
    with warnings.catch_warnings(record=True) as raised:
        mask = api.segment(scan, output, model=model, options=options)
    for warning in raised:
        typer.echo(f"Warning: {warning.message}", err=True)
    for value, name in mask.names.items():
        typer.echo(f"{value} {name}: {(mask.array == value).sum() * mask.grid.voxel_ml:.1f} mL")
