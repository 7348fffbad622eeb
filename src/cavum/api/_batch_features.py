"""The job `features` of a batch."""

from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cavum.api._batch_plan import Plan, Request
from cavum.cohort.task import Findings, Job, Row
from cavum.io.status import Status, message_of, status_of
from cavum.radiomics.batch import Case
from cavum.radiomics.parameter_file import read_settings
from cavum.radiomics.settings import Settings

if TYPE_CHECKING:
    from cavum.radiomics.regions import Choice
    from cavum.volume import Scan

_SHOWN = 6  # Regions on a case's card.


def plan(request: Request) -> Plan:
    settings = read_settings(request.params)
    if request.convention:
        settings = settings.updated(convention=request.convention)
    reading = {}
    if request.perturbations:
        from cavum.radiomics.extract import check_request
        from cavum.radiomics.readings import AS_DRAWN

        check_request(request.perturbations, None)
        reading = {"reading": AS_DRAWN}

    def unmeasured(case: Case) -> list[Row]:
        labels = case.labels(request.labels, settings.label)
        return [{"label": label, **reading} for label in (labels if labels and labels != "all" else [None])]

    stated = [settings.to_document(), request.labels, request.perturbations, request.align_by_index]
    run = partial(_run, replace(request, params=None), settings)
    return Plan(
        Job("features", run, [*stated, asdict(request.options)]),
        inputs=[request.params] if isinstance(request.params, Path) else [],
        needs_masks=True,
        several_lines=True,
        prepared=lambda case: replace(case, columns={}),
        unmeasured=unmeasured,
    )


def _run(request: Request, settings: Settings, lines: list[Case], folder: Path) -> Findings:
    from cavum.api._features import CaseFeatures, FeatureTable
    from cavum.radiomics.extraction import Extraction
    from cavum.radiomics.readings import AS_DRAWN

    seen: dict[Choice, Scan] = {}
    extraction = Extraction(
        settings, request.labels, request.perturbations, request.options, request.align_by_index,
        observe=lambda scan, choice: seen.update({choice: scan} if len(seen) < _SHOWN else {}),
    )  # fmt: skip
    measured = list(extraction.of_lines(lines))
    perturbed = bool(request.perturbations)
    rows = [FeatureTable((CaseFeatures(lines[0].name, one),), settings, perturbed).rows() for one in measured]
    every = [one for measurements in measured for one in measurements]
    errors = {
        (f"{one.region}: " if one.region else "")
        + f"{one.reading}: " * (one.reading != AS_DRAWN)
        + message_of(one.error)
        for one in every
        if one.error
    }
    statuses = {status_of(one.error) for one in every}
    status: Status = "failed" if "failed" in statuses else "ok" if "ok" in statuses else "unsuitable"
    if status != "ok":
        return Findings(rows, status, " ".join(dict.fromkeys(message_of(one.error) for one in every if one.error)))
    doubts = [*sorted(errors), *(warning for one in every for warning in one.warnings)]
    return Findings(rows, figures=_show(seen, folder), doubts=doubts)


def _show(seen: dict["Choice", "Scan"], folder: Path) -> dict[str, float]:
    """Writes the thumbnail, and gives each region's volume as it was drawn."""
    from cavum.radiomics.regions import Region
    from cavum.report.cohort.thumbnail import outlines, write_thumbnail
    from cavum.volume.images import Image

    masks = {
        choice.name or f"label {choice.label}": Image(region.inside, region.grid.crop(region.box))
        for choice in seen
        if isinstance(region := choice.region, Region)
    }
    write_thumbnail(folder, next(iter(seen.values())), outlines(list(masks.values())))
    return {f"{name} (mL)": float(mask.array.sum() * mask.grid.voxel_ml) for name, mask in masks.items()}
