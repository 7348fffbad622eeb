from pathlib import Path
from typing import Annotated

import typer
from typer import Option


def serve(
    workspace: Annotated[
        Path, Option(metavar="DIR", help="The folder that keeps the scans, corrections and studies.")
    ] = Path("~/cavum-workspace"),
    port: Annotated[int, Option(min=0, max=65535, help="The port on this computer. 0 takes a free one.")] = 0,
    browser: Annotated[bool, Option(help="Open the app in the web browser.")] = True,
) -> None:
    """Open the web app: review and correct scans, and run studies, on this computer alone."""
    from cavum.web.server import run

    def announce(address: str) -> None:
        typer.echo(f"Cavum is at {address}")
        typer.echo("The address holds the token, so keep it to yourself.")
        typer.echo(f"Work is saved in {workspace.expanduser().absolute()}. Press Ctrl+C to stop.")

    run(workspace.expanduser(), port, announce, open_browser=browser)
