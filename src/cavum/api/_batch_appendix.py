"""The job `appendix` of a batch."""

import re
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from cavum import api
from cavum.api._batch_model import SharedModel
from cavum.api._batch_plan import Plan, Request
from cavum.api._features import CaseFeatures, FeatureTable
from cavum.appendix.features import REGIONS
from cavum.cohort.task import Findings, Job
from cavum.errors import InputError, SettingsError
from cavum.radiomics.batch import Case
from cavum.radiomics.parameter_file import read_settings

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_FIGURES = {"width_mm": "Width (mm)", "length_mm": "Length (mm)"}


def plan(request: Request) -> Plan:
    if request.labels == "all" or len(request.labels) > 1:
        raise SettingsError("The job appendix takes one --label: the appendix's value or name.")
    if request.region not in (*REGIONS, None) or (request.params is not None and not request.region):
        raise SettingsError(
            f"--region says whose features the table gets, and --params needs it: {', '.join(REGIONS)}."
        )
    model = SharedModel.of(request.model) if request.model else None
    own = None if request.params is None else read_settings(request.params)

    def prepared(case: Case) -> Case:
        points = case.cell("points")
        _points(points)
        label = request.labels[0] if request.labels else case.label
        mask = None if model else case.mask
        return replace(case, mask=mask, label=label if mask or model else None, columns={"points": points})

    settings = [
        model and model.digests, own and own.to_document(), request.region, request.align_by_index, request.dicom,
        request.slicer, asdict(request.options),
    ]  # fmt: skip
    run = partial(_run, replace(request, params=own), model)
    return Plan(Job("appendix", run, settings), model.files if model else (), prepared=prepared)


def _points(text: str) -> list[list[float]]:
    """`(1.5, 2, 3) (4, 5, 6)` or `1.5 2 3; 4 5 6`. A decimal comma would be taken for a separator, so it is refused."""
    parts = (part.replace("\N{MINUS SIGN}", "-").replace(",", " ").split() for part in re.split(r"[][();|\n]", text))
    points = [numbers for numbers in parts if numbers]
    if not all(len(numbers) == 3 and all(map(_NUMBER.fullmatch, numbers)) for numbers in points):
        raise InputError(
            f"Points is '{text}'. Write (x, y, z) for each, in LPS mm with decimal points, the base first."
        )
    return [list(map(float, numbers)) for numbers in points]


def _run(request: Request, model: SharedModel | None, lines: list[Case], folder: Path) -> Findings:
    from cavum.appendix.result import NOT_EXCLUDED
    from cavum.report.appendix.pictures import WINDOW_HU
    from cavum.report.cohort.thumbnail import outlines, regions_of, write_thumbnail

    [case] = lines
    points = _points(case.cell("points"))
    if not (model or case.mask or len(points) > 1):
        raise InputError("Nothing says where the appendix is. Give this case a Mask or two Points, or use --model.")
    result = api.appendix(
        case.image, folder, points=points, mask=case.mask, model=model.load() if model else None, label=case.label,
        align_by_index=request.align_by_index, region=request.region, params=request.params, case=case.name,
        dicom=request.dicom, slicer=request.slicer, options=request.options_for(case),
    )  # fmt: skip
    if result.images is None:
        return Findings(status="unsuitable", message=" ".join(dict.fromkeys([NOT_EXCLUDED, *result.warnings])))
    regions = regions_of(replace(result.images.mask, names={1: "appendix"}))
    write_thumbnail(folder, result.images.scan, outlines(list(regions.values())), "coronal", WINDOW_HU)
    columns, doubts = result.columns(), list(result.warnings)
    features: dict[str, object] = {}
    if found := result.features.get(request.region or "box"):
        [features] = FeatureTable((CaseFeatures(case.name, (found.measurement,)),), found.settings).rows()
        doubts += [f"No features: {features['message']}"] if found.measurement.error else []
    row = {name: cell for name, cell in features.items() if name not in ("label", "status", "message")}
    row = {"diagnostics_finding": result.status, **columns, **row, "diagnostics_warnings": " ".join(doubts)}
    figures = {title: value for name, title in _FIGURES.items() if (value := columns[name]) is not None}
    return Findings([[row]], figures=figures, doubts=doubts, uncertainty=result.width_uncertainty_mm or 0)
