"""A case from its upload to its deletion."""

from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Body, Response

from cavum.api.review.edits import Edits
from cavum.io.volumes import write_image
from cavum.report.slices import PLANE_AXES, Plane, data_uri, slice_picture
from cavum.sinus.sample import sample_scan
from cavum.web.cases import Case, Cases, JobName
from cavum.web.downloads import one_file, zipped
from cavum.web.shelf import Title
from cavum.web.uploads import Uploads

_PREVIEW_PLANES: tuple[Plane, ...] = ("axial", "coronal")
_PREVIEW_HU = (-500, 900)


def router(cases: Cases, uploads: Uploads) -> APIRouter:
    routes = APIRouter()

    @routes.post("")
    def create(upload: Annotated[str, Body()], title: Annotated[Title, Body()]) -> dict[str, str]:
        return {"id": cases.create(uploads.take(upload), Case(title=title))}

    @routes.post("/sample")
    def sample() -> dict[str, str]:
        folder = cases.workspace.scratch()
        write_image(sample_scan(), folder / "source" / "average-head.nii.gz")
        id = cases.create(folder, Case(title="Sample head", simulated=True))
        cases.start(id, "sinus", "1")
        return {"id": id}

    @routes.get("/{id}")
    def describe(id: str) -> dict[str, Any]:
        case = cases.read(id)
        shown = case.model_dump(include={"title", "job", "series"})
        return shown | {"has_edits": case.edits != Edits(), "inventory": cases.inventory(id)}

    @routes.get("/{id}/preview")
    def preview(id: str, series: str) -> dict[Plane, str]:
        scan = cases.scan(id, series)
        extent_mm, pictures = np.ptp(scan.grid.corners_mm, axis=0), {}
        for plane in _PREVIEW_PLANES:
            side_mm = max(float((np.abs(PLANE_AXES[plane]) @ extent_mm).max()), 1)
            picture = slice_picture(
                scan, plane, scan.grid.centre_mm, (side_mm, side_mm), window_hu=_PREVIEW_HU, pixel_mm=side_mm / 360
            )
            pictures[plane] = data_uri(picture)
        return pictures

    @routes.post("/{id}/start")
    def start(id: str, job: Annotated[JobName, Body()], series: Annotated[str, Body()]) -> None:
        cases.start(id, job, series)

    @routes.get("/{id}/stage")
    async def stage(id: str) -> str | None:
        return cases.stages.get(id)

    @routes.put("/{id}/title")
    def rename(id: str, title: Annotated[Title, Body(embed=True)]) -> None:
        cases.rename(id, title)

    @routes.get("/{id}/files/{name:path}")
    def file(id: str, name: str, inline: bool = False) -> Response:
        with cases.output(id) as folder:
            return one_file(folder, name, f"cavum-{id}", inline=inline)

    @routes.get("/{id}/archive")
    def archive(id: str) -> Response:
        with cases.output(id) as folder:
            return zipped(cases.workspace, folder, f"cavum-{id}")

    @routes.get("/{id}/dicom")
    def dicom(id: str) -> Response:
        with cases.workspace.temporary() as folder:
            cases.write_dicom(id, folder)
            return zipped(cases.workspace, folder, f"cavum-{id}-dicom")

    @routes.delete("/{id}")
    def delete(id: str) -> None:
        cases.delete(id)

    return routes
