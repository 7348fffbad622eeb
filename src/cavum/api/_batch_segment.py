"""The job `segment` of a batch."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

from cavum import api
from cavum.api._batch_model import SharedModel
from cavum.api._batch_plan import Plan, Request
from cavum.cohort.task import Findings, Job
from cavum.radiomics.batch import Case

_SHOWN = 6  # Labels on a case's card.


def plan(request: Request) -> Plan:
    model = SharedModel.of(request.model or "sinus")
    return Plan(Job("segment", partial(_run, request, model), [model.digests, asdict(request.options)]), model.files)


def _run(request: Request, shared: SharedModel, lines: list[Case], folder: Path) -> Findings:
    from cavum.io.scans import read_scan
    from cavum.report.cohort.thumbnail import outlines, regions_of, write_thumbnail

    model = shared.load()
    scan = read_scan(lines[0].image, request.options_for(lines[0]), job=model.card.name)
    mask = api.segment(scan, folder / "mask.nii.gz", model=model)
    regions = regions_of(mask)
    write_thumbnail(folder, scan, outlines(list(regions.values())))
    volumes_ml = dict.fromkeys(mask.names.values(), 0.0)
    volumes_ml |= {name: float(region.array.sum() * mask.grid.voxel_ml) for name, region in regions.items()}
    doubts = [*scan.warnings, *(f"Nothing was labelled as {name}." for name in volumes_ml if name not in regions)]
    row = {"diagnostics_model": f"{model.card.name} {model.card.version}", "diagnostics_warnings": " ".join(doubts)}
    return Findings(
        [[row | {f"{name}_volume_ml": volume for name, volume in volumes_ml.items()}]],
        figures={f"{name.replace('_', ' ')} (mL)": volume for name, volume in list(volumes_ml.items())[:_SHOWN]},
        doubts=doubts,
    )
