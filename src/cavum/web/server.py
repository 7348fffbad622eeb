"""Running the app on the loopback interface."""

import logging
import secrets
import socket
import warnings
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import uvicorn

from cavum.errors import SettingsError
from cavum.io.output import write_text
from cavum.web.app import create_app
from cavum.web.workspace import Workspace

LOOPBACK = "127.0.0.1"


def run(folder: Path, port: int, announce: Callable[[str], None], *, open_browser: bool) -> None:
    """Serve until interrupted. `announce` gets the address, with its token, once connections are accepted."""
    _log_only_our_own()
    with Workspace(folder) as workspace, _listen(port) as listener:
        port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
        app = create_app(workspace, token, port)
        address = f"http://{LOOPBACK}:{port}/{token}/"
        announce(address)
        if open_browser:
            # Other users of the computer can read a command line, so the token goes to the browser in a file.
            page = workspace.scratch() / "open.html"
            write_text(page, f'<!DOCTYPE html><meta http-equiv="refresh" content="0;url={address}">')
            webbrowser.open(page.as_uri())
        # An access log would hold the token and the names of uploaded files.
        config = uvicorn.Config(app, access_log=False, log_level="warning", ws="none", proxy_headers=False)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _log_only_our_own() -> None:
    """Libraries quote what they find odd in a file, which can be the patient's name."""
    warnings.simplefilter("ignore")
    logging.getLogger().addHandler(logging.NullHandler())
    logging.getLogger("cavum.web").addHandler(logging.StreamHandler())


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise SettingsError(f"Port {port} is taken or not allowed. Choose another, or leave --port out.") from error
