"""The options of every command that reads a scan.

Decorate the command with `@with_scan_options` and give it a keyword-only parameter `options: ScanOptions`.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from cavum.io.options import Plane, ScanOptions, Side, Towards, Transform

__all__ = ["ScanOptions", "TransformOption", "with_scan_options"]

TransformOption = Annotated[
    Transform | None, typer.Option("--transform", help="NIfTI: the transform to trust if the two disagree.")
]
_FLAGS = {
    "series": Annotated[
        str | None, typer.Option("--series", metavar="ID", help="DICOM: the series to use, as `cavum info` lists it.")
    ],
    "transform": TransformOption,
    "plane": Annotated[Plane | None, typer.Option("--plane", help="Pictures: the plane of the slices.")],
    "spacing_mm": Annotated[
        tuple[float, float, float] | None,
        typer.Option("--spacing", metavar="COLUMN ROW SLICE", help="Pictures: the spacing in mm."),
    ],
    "towards": Annotated[
        Towards | None, typer.Option("--towards", help="Pictures: where in the patient later slices lie.")
    ],
    "picture_left": Annotated[
        Side | None, typer.Option("--picture-left", help="Pictures: the patient's side that is on their left.")
    ],
    "window": Annotated[
        tuple[float, float] | None,
        typer.Option("--window", metavar="LEVEL WIDTH", help="Pictures: the window in HU they were exported with."),
    ],
}


def with_scan_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer one flag per field of `ScanOptions` in place of the command's `options` parameter."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        options = ScanOptions(**{field: arguments.pop(f"scan_{field}") for field in _FLAGS})
        command(**arguments, options=options)

    parameters = [p for p in inspect.signature(command, eval_str=True).parameters.values() if p.name != "options"]
    parameters += [
        inspect.Parameter(f"scan_{field}", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for field, annotation in _FLAGS.items()
    ]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
