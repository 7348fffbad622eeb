from pathlib import Path
from typing import Annotated

import typer

from cavum import api
from cavum.cli.export_options import Dicom, Slicer
from cavum.cli.scan_options import ScanOptions, with_scan_options
from cavum.cli.scorecard import print_scorecard


@with_scan_options
def sinus(
    scan: Annotated[
        Path, typer.Argument(help="A DICOM folder or zip; a NIfTI, NRRD or MHA file; a folder of pictures.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")],
    previous: Annotated[
        Path | None, typer.Option(help="An earlier scan of this patient, or its output folder: adds the change.")
    ] = None,
    model: Annotated[str, typer.Option(help="sinus, or a model trained with that recipe.")] = "sinus",
    dicom: Dicom = False,
    slicer: Slicer = False,
    *,
    options: ScanOptions,
) -> None:
    """Score the paranasal sinuses of a head CT: report, masks and meshes."""
    result = api.sinus(scan, output, previous=previous, model=model, dicom=dicom, slicer=slicer, options=options)
    print_scorecard(result.findings, output)
