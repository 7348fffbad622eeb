"""The list of all work, and the export of several cases."""

from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from cavum import __version__
from cavum.api.review.dataset import export_dataset
from cavum.errors import SettingsError
from cavum.volume import LabelMap, Scan
from cavum.web.cases import Cases
from cavum.web.downloads import zipped
from cavum.web.limits import MAX_UPLOAD_BYTES, MAX_UPLOAD_FILES
from cavum.web.studies import Studies
from cavum.web.workspace import Workspace


def router(workspace: Workspace, cases: Cases, studies: Studies) -> APIRouter:
    routes = APIRouter()

    @routes.get("/workspace")
    def overview() -> dict[str, Any]:
        return {
            "version": __version__,
            "folder": str(workspace.folder),
            "limits": {"bytes": MAX_UPLOAD_BYTES, "files": MAX_UPLOAD_FILES},
            "cases": cases.listing("job", "has_mask", "corrected"),
            "studies": studies.listing(),
        }

    @routes.get("/dataset")
    def dataset(case: Annotated[list[str], Query()]) -> Response:
        def labelled() -> Iterator[tuple[str, Scan, LabelMap]]:
            for id in dict.fromkeys(case):
                with cases.opened(id) as opened:
                    if not opened.case.has_mask:
                        raise SettingsError(f"{opened.case.title} has no mask yet. Trace it, or leave it out.")
                    one = id, opened.review.scan, opened.reviewed.mask
                yield one

        with workspace.temporary() as scratch:
            export_dataset(labelled(), scratch / "cavum-dataset")
            return zipped(workspace, scratch, "cavum-dataset")

    return routes
