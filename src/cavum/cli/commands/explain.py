from pathlib import Path
from typing import Annotated

import typer

from cavum import api
from cavum.cli.datasets import shown_warnings
from cavum.cli.scan_options import ScanOptions, with_scan_options


@with_scan_options
def explain(
    scan: Annotated[Path, typer.Argument(help="A DICOM folder or zip, or a NIfTI, NRRD or MHA file.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for grad_cam.png and grad_cam.nii.gz.")],
    model: Annotated[str, typer.Option(help="sinus, or a folder that `cavum train` wrote.")] = "sinus",
    label: Annotated[str | None, typer.Option(help="A label's name or value. Default: all together.")] = None,
    *,
    options: ScanOptions,
) -> None:
    """Show with Grad-CAM where in a scan a model finds its evidence."""
    with shown_warnings():
        share = api.explain(scan, output, model=model, label=label, options=options).share_in_mask
    typer.echo("The model finds no evidence." if share is None else f"{share:.0%} of the heat is on the model's mask.")
    typer.echo(f"Picture and volume: {output}")
