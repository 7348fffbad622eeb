"""Gathers the commands and turns a user's error into a message."""

import atexit
import gc
import io
import os
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from cavum import __version__
from cavum.cli import commands
from cavum.errors import CavumError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

for module in pkgutil.iter_modules(commands.__path__):
    app.command()(getattr(import_module(f"{commands.__name__}.{module.name}"), module.name))


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"cavum {__version__}")
        raise typer.Exit


@app.callback()
def _cavum(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """From a CT scan to a segmentation, measurements, radiomics, a risk model and a report. For research only."""


def main() -> None:
    # The scientific libraries load many objects that never die. Searching them for garbage, as they load and
    # again on exit, would take a tenth of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # OpenBLAS's idle threads spin for 2 ** 26 cycles by default, on cores that the network and the report need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    # On Windows, output that goes to a file or a pipe has a code page that lacks most letters.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    run()


def run(arguments: Sequence[str] | None = None) -> None:
    """Run one command in this process. Always ends by raising `SystemExit`."""
    try:
        app(arguments, prog_name="cavum")
    except CavumError as error:
        message = str(error)
    except MemoryError:
        message = "This computer has too little free memory for the input. Close other programs, or crop the scan."
    typer.echo(f"Error: {message}", err=True)
    sys.exit(1)
