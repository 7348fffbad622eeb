"""An upload is announced, and then each of its files is the body of one request."""

from typing import Annotated

from fastapi import APIRouter, Body, Header, Request

from cavum.web.uploads import Uploads


def router(uploads: Uploads) -> APIRouter:
    routes = APIRouter()

    @routes.post("")
    def begin(files: Annotated[int, Body(gt=0)], size: Annotated[int, Body(ge=0, lt=2**63)]) -> dict[str, str]:
        return {"id": uploads.begin(files, size)}

    @routes.put("/{id}")
    async def receive(id: str, name: str, request: Request, content_length: Annotated[int, Header()] = 0) -> None:
        await uploads.receive(id, name, content_length, request.stream())

    @routes.delete("/{id}")
    def cancel(id: str) -> None:
        uploads.cancel(id)

    return routes
