from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cavum import api
from cavum.cli.export_options import Dicom, Slicer
from cavum.cli.scan_options import ScanOptions, with_scan_options


def _numbers(text: str, count: int, option: str) -> list[float]:
    try:
        numbers = [float(part) for part in text.strip("()[] ").split(",")]
    except ValueError:
        numbers = []
    if len(numbers) != count:
        raise typer.BadParameter(f"{text!r} is not {count} numbers with commas between them", param_hint=option)
    return numbers


def _pairs(entries: list[str] | None, option: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for entry in entries or []:
        name, equals, value = (part.strip() for part in entry.partition("="))
        if not equals or name in pairs:
            raise typer.BadParameter(f"write {name}=VALUE, once", param_hint=option)
        pairs[name] = value
    return pairs


@with_scan_options
def appendix(
    scan: Annotated[Path, Argument(help="A DICOM folder or zip, or a NIfTI, NRRD or MHA file.")],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder for the report and the results.")],
    point: Annotated[
        list[str] | None,
        Option(
            metavar="X,Y,Z", help="LPS mm. Repeat it: base first, tip last. With a mask or a model, the base alone."
        ),
    ] = None,
    mask: Annotated[Path | None, Option(metavar="FILE", help="A mask of the appendix, in place of points.")] = None,
    model: Annotated[Path | None, Option(metavar="DIR", help="A model from `cavum train`, in place of points.")] = None,
    label: Annotated[str | None, Option(help="The appendix's value or name in the mask or the model.")] = None,
    align_by_index: Annotated[bool, Option("--align-by-index", help="Ignore the mask's header.")] = False,
    box: Annotated[str | None, Option(metavar="X,Y,Z,X,Y,Z", help="Two opposite corners of the box, LPS mm.")] = None,
    sign: Annotated[list[str] | None, Option(metavar="NAME=yes|no", help="A sign as the reader sees it.")] = None,
    region: Annotated[str | None, Option(help="box, fluid or appendix: the region that --params is for.")] = None,
    params: Annotated[Path | None, Option(metavar="FILE", help="A PyRadiomics parameter file.")] = None,
    risk: Annotated[Path | None, Option(metavar="MODEL.json", help="A model from `cavum study` to apply.")] = None,
    value: Annotated[list[str] | None, Option(metavar="NAME=VALUE", help="A patient's value, such as age=64.")] = None,
    mucinous: Annotated[bool, Option("--mucinous", help="Add the published, unvalidated mucinous rad-score.")] = False,
    unenhanced: Annotated[bool, Option("--unenhanced", help="The CT is known to be without contrast.")] = False,
    simulated: Annotated[bool, Option("--simulated", help="Label the results as those of a simulated scan.")] = False,
    case: Annotated[str, Option(metavar="ID", help="The case's id in the feature tables.")] = "scan",
    dicom: Dicom = False,
    slicer: Slicer = False,
    *,
    options: ScanOptions,
) -> None:
    """Measure the appendix from clicks, a mask or a model: width, signs, features and risk."""
    result = api.appendix(
        scan,
        output,
        points=[_numbers(text, 3, "--point") for text in point or []],
        mask=mask,
        model=model,
        label=label,
        align_by_index=align_by_index,
        box=None if box is None else _numbers(box, 6, "--box"),
        signs=_pairs(sign, "--sign"),
        region=region,
        params=params,
        risk=risk,
        values=_pairs(value, "--value"),
        mucinous=mucinous,
        unenhanced=unenhanced,
        simulated=simulated,
        case=case,
        dicom=dicom,
        slicer=slicer,
        options=options,
    )
    typer.echo(f"Status: {result.status}" + " (simulated)" * result.simulated)
    if result.width_mm is not None:
        typer.echo(f"Width: {result.width_mm:.1f} +/- {result.width_uncertainty_mm:.1f} mm")
        typer.echo(f"Length: {result.length_mm:.0f} mm")
    if found := result.risk:
        probability = "none" if found.probability is None else f"{found.probability:.2f}"
        typer.echo(" ".join([f"Probability that {found.outcome} is {found.event}: {probability}.", *found.flags]))
    if score := result.mucinous:
        shown = "withheld." if score.rad_score is None else f"{score.rad_score:.2f}"
        typer.echo(" ".join([f"Mucinous rad-score (unvalidated): {shown}", *score.withheld]))
    for warning in result.warnings:
        typer.echo(f"Warning: {warning}", err=True)
    typer.echo(f"Report: {output / 'report.html'}")
