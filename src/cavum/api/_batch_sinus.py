"""The job `sinus` of a batch."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cavum import api
from cavum.api._batch_model import SharedModel
from cavum.api._batch_plan import Plan, Request
from cavum.cohort.task import Findings, Job
from cavum.radiomics.batch import Case

if TYPE_CHECKING:
    from cavum.sinus import result


def plan(request: Request) -> Plan:
    model = SharedModel.of(request.model or "sinus")
    settings = [model.digests, request.dicom, request.slicer, asdict(request.options)]
    return Plan(Job("sinus", partial(_run, request, model), settings), model.files)


def _run(request: Request, model: SharedModel, lines: list[Case], folder: Path) -> Findings:
    from cavum.report.cohort.thumbnail import regions_of, write_thumbnail
    from cavum.report.sinus.palette import OPACIFIED, air_colour
    from cavum.report.sinus.pictures import WINDOW_HU
    from cavum.report.slices import Overlay
    from cavum.volume import LabelMap

    found = api.sinus(
        lines[0].image, folder, model=model.load(), dicom=request.dicom, slicer=request.slicer,
        options=request.options_for(lines[0]),
    )  # fmt: skip
    overlays = [Overlay(mask, air_colour(name)) for name, mask in regions_of(found.cavities).items()]
    opacified = LabelMap(found.opacified.array > 0, found.opacified.grid, {1: "opacified"})
    overlays += [Overlay(mask, OPACIFIED, "fill") for mask in regions_of(opacified).values()]
    write_thumbnail(folder, found.scan, overlays, "coronal", WINDOW_HU)
    findings, total = found.findings, found.findings.lund_mackay_total
    # As text, because a score that is high for the cohort is a finding and not a doubt.
    figures = {"Lund-Mackay": str(total.min) if total.min == total.max else f"{total.min} to {total.max}"}
    if findings.opacification_pct is not None:
        figures["Opacification"] = f"{findings.opacification_pct:.0f}%"
    return Findings([[_row(findings)]], figures=figures, doubts=findings.warnings, uncertainty=total.max - total.min)


def _row(findings: "result.Findings") -> dict[str, Any]:
    """The volume of a part that is cut off depends on the field of view, so it must not enter a study."""
    row: dict[str, Any] = {
        "diagnostics_model": f"{findings.model['name']} {findings.model['version']}",
        "diagnostics_warnings": " ".join(findings.warnings),
        "opacification_pct": findings.opacification_pct,
    }
    for scale, total in (("lund_mackay", findings.lund_mackay_total), ("kennedy", findings.kennedy_total)):
        row |= {f"{scale}_total_min": total.min, f"{scale}_total_max": total.max}
    for name, region in findings.regions.items():
        row |= {f"diagnostics_{name}_status": region.status, f"{name}_lund_mackay": region.lund_mackay}
        if not name.startswith("ostiomeatal"):
            row |= {
                f"{name}_kennedy": region.kennedy,
                f"{name}_opacification_pct": region.opacification_pct,
                f"{name}_volume_ml": None if region.status == "cut_off" else region.volume_ml,
            }
    for name, air in findings.airway.items():
        row[f"{name}_air_ml"] = None if air.status == "cut_off" else air.volume_ml
    septum = findings.septal_deviation
    return row | {"septal_deviation_mm": septum and septum.deviation_mm}
