"""Puts the routes, the page's files and the guard together."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import ASGIApp

from cavum import report
from cavum.errors import CavumError
from cavum.web.cases import Cases
from cavum.web.guard import Guard
from cavum.web.refusals import Refusal
from cavum.web.routes import cases, overview, review, studies, uploads
from cavum.web.studies import Studies
from cavum.web.uploads import Uploads
from cavum.web.workspace import Workspace


def create_app(workspace: Workspace, token: str, port: int) -> ASGIApp:
    # The pages that FastAPI would add load scripts from the internet, and its traces would hold paths and errors.
    app = FastAPI(openapi_url=None, telemetry={"tracing": False, "metrics": False, "logs": False})
    incoming, all_cases, all_studies = Uploads(workspace), Cases(workspace), Studies(workspace)
    app.include_router(overview.router(workspace, all_cases, all_studies), prefix="/api")
    app.include_router(uploads.router(incoming), prefix="/api/uploads")
    app.include_router(cases.router(all_cases, incoming), prefix="/api/cases")
    app.include_router(review.router(all_cases), prefix="/api/cases")
    app.include_router(studies.router(all_studies, incoming), prefix="/api/studies")
    # Windows' registry may call scripts plain text, which a browser will not run.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/vendor", StaticFiles(directory=Path(report.__file__).with_name("vendor")))
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))

    @app.exception_handler(CavumError)
    def refused(request: Request, error: CavumError) -> PlainTextResponse:
        return PlainTextResponse(workspace.shortened(str(error)), error.status if isinstance(error, Refusal) else 400)

    @app.exception_handler(RequestValidationError)
    def malformed(request: Request, error: RequestValidationError) -> PlainTextResponse:
        first = error.errors()[0]
        return PlainTextResponse(f"{'.'.join(map(str, first['loc']))}: {first['msg']}.", 422)

    @app.exception_handler(Exception)
    def failed(request: Request, error: Exception) -> PlainTextResponse:
        return PlainTextResponse(f"Cavum failed unexpectedly ({type(error).__name__}). Your saved work is safe.", 500)

    return Guard(app, token, port)
