"""What every request passes first: the checks of host, origin, token and size, and a log that names nobody."""

import logging
import secrets
import traceback

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cavum.web.limits import MAX_REQUEST_BYTES

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    # Nothing of a patient stays in the browser's cache, and the token goes to no other site.
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """The token is the first part of every path. A cookie would also go to any other program's port."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token
        # Any other name that leads here is a web site's trick (DNS rebinding).
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self._refusal(scope) or self._app
        try:
            await app({**scope, "root_path": f"/{self._token}"}, receive, send_with_headers)
        except ClientDisconnect:
            pass
        except Exception as error:
            # The app has answered with 500. The error's own text is left out: it may quote a file or a header.
            frames = "".join(traceback.format_tb(error.__traceback__))
            logging.getLogger(__name__).error("Unexpected %s in\n%s", type(error).__name__, frames)

    def _refusal(self, scope: Scope) -> PlainTextResponse | None:
        headers = Headers(scope=scope)
        host = headers.get("host")
        token, _, path = scope["path"].removeprefix("/").partition("/")
        if host not in self._hosts:
            return PlainTextResponse("Cavum answers only at 127.0.0.1 and localhost.", 403)
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("Cavum does not answer other web sites.", 403)
        if not secrets.compare_digest(token.encode(), self._token.encode()):
            return PlainTextResponse("Open the address that `cavum serve` printed. It is new at every start.", 401)
        if "transfer-encoding" in headers:
            return PlainTextResponse("A request must state its length.", 411)
        is_upload = scope["method"] == "PUT" and path.startswith("api/uploads/")
        if not is_upload and int(headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
            return PlainTextResponse(f"A request may hold {MAX_REQUEST_BYTES // 2**20} MiB at most.", 413)
        return None
