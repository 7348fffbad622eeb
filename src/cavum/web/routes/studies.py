"""A study from its upload to its deletion."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Response

from cavum.web.downloads import one_file, zipped
from cavum.web.shelf import Title
from cavum.web.studies import Choices, Studies
from cavum.web.uploads import Uploads


def router(studies: Studies, uploads: Uploads) -> APIRouter:
    routes = APIRouter()

    @routes.post("")
    def create(upload: Annotated[str, Body()], title: Annotated[Title, Body()]) -> dict[str, str]:
        return {"id": studies.create(uploads.take(upload), title)}

    @routes.get("/{id}")
    def describe(id: str) -> dict[str, Any]:
        return studies.describe(id)

    @routes.post("/{id}/run")
    def run(id: str, choices: Choices) -> dict[str, Any]:
        studies.run(id, choices)
        return studies.describe(id)

    @routes.put("/{id}/title")
    def rename(id: str, title: Annotated[Title, Body(embed=True)]) -> None:
        studies.rename(id, title)

    @routes.get("/{id}/files/{name:path}")
    def file(id: str, name: str, inline: bool = False) -> Response:
        with studies.held(id):
            return one_file(studies.output(id), name, f"cavum-{id}", inline=inline)

    @routes.get("/{id}/archive")
    def archive(id: str) -> Response:
        with studies.held(id):
            return zipped(studies.workspace, studies.output(id), f"cavum-{id}")

    @routes.delete("/{id}")
    def delete(id: str) -> None:
        studies.delete(id)

    return routes
