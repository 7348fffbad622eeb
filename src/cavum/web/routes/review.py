"""An open case: its result, its pictures, and the edits to it."""

import gzip
from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Response
from pydantic import FiniteFloat

from cavum.api.review.edits import Edits
from cavum.io.output import write_text
from cavum.stats.risk_model import read_risk_model
from cavum.web import display
from cavum.web.cases import Cases
from cavum.web.jobs import JOBS

Around = Annotated[list[FiniteFloat] | None, Query(min_length=3, max_length=3)]


def router(cases: Cases) -> APIRouter:
    routes = APIRouter()

    @routes.get("/{id}/review")
    def state(id: str) -> dict[str, Any]:
        with cases.opened(id) as opened:
            case, job = opened.case, JOBS[opened.review.job]
            return {
                **case.model_dump(include={"title", "job", "revision", "simulated"}),
                "series": opened.review.scan.source,
                "is_dicom": any(series["uid"] for series in cases.inventory(id)["series"]),
                "edits": asdict(case.edits),
                "result": opened.reviewed.document,
                "labels": job.LABELS,
                **job.page_data(opened.review, opened.reviewed),
            }

    @routes.put("/{id}/edits")
    def edit(id: str, revision: Annotated[int, Body()], edits: Edits) -> dict[str, Any]:
        with cases.held(id):
            cases.edit(id, revision, edits)
            return state(id)

    @routes.put("/{id}/risk-model")
    def risk_model(id: str, text: Annotated[str, Body(embed=True)]) -> dict[str, Any]:
        with cases.workspace.temporary() as scratch:
            write_text(scratch / "source", text)
            model = read_risk_model(scratch / "source")
        with cases.held(id):
            cases.set_risk_model(id, model)
            return state(id)

    @routes.get("/{id}/geometry")
    def geometry(id: str, around: Around = None) -> dict[str, Any]:
        with cases.opened(id) as opened:
            return display.geometry(display.shown(opened.review.scan, around), opened.review.scan)

    @routes.get("/{id}/voxels")
    def voxels(id: str, around: Around = None) -> Response:
        with cases.opened(id) as opened:
            part = display.shown(opened.review.scan, around)
        return Response(display.voxels(part), media_type="application/octet-stream")

    @routes.get("/{id}/overlay")
    def overlay(id: str, around: Around = None) -> Response:
        with cases.opened(id) as opened:
            review, reviewed = opened.review, opened.reviewed
        labels = JOBS[review.job].overlay(reviewed, display.shown(review.scan, around).grid)
        packed = gzip.compress(labels.astype("u1", copy=False).tobytes(), compresslevel=1)
        return Response(packed, media_type="application/octet-stream", headers={"Content-Encoding": "gzip"})

    @routes.get("/{id}/surfaces")
    def surfaces(id: str) -> list[dict[str, Any]]:
        with cases.opened(id) as opened:
            job, reviewed = JOBS[opened.review.job], opened.reviewed
        return [display.packed(surface) for surface in job.surfaces(reviewed)]

    return routes
