"""The look that all figures share, and turning one into SVG and PNG. Sizes are for print: 180 mm is a full page."""

import io
import logging
import math
import warnings
from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cavum.io.output import write_text, writing

Result = TypeVar("Result")

FULL_WIDTH, PANEL = 7.1, 3.5  # Inches.
DPI = 300

_STYLE = {
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.labelsize": 7.5,
    "ytick.labelsize": 7.5,
    "xtick.major.width": 0.7,
    "ytick.major.width": 0.7,
    "legend.fontsize": 7,
    "legend.title_fontsize": 7,
    "legend.frameon": False,
    "figure.constrained_layout.hspace": 0.06,
    "figure.constrained_layout.wspace": 0.05,
    "lines.linewidth": 1.3,
    "text.parse_math": False,  # A dollar sign in a column's name stays one.
    "svg.fonttype": "none",  # Text stays editable.
    "svg.hashsalt": "cavum",
}


@dataclass(frozen=True)
class Drawing:
    figure: Figure
    caption: str


@dataclass(frozen=True)
class Picture:
    svg: str
    png: bytes
    caption: str
    width_inches: float

    @property
    def uri(self) -> str:
        return f"data:image/svg+xml;base64,{b64encode(self.svg.encode()).decode()}"


def pictures_of(result: Result, figures: Iterable[Callable[[Result], Drawing | None]]) -> dict[str, Picture]:
    """By the name of the function that draws each. One that has nothing to show is left out."""
    return {draw.__name__: drawn for draw in figures if (drawn := _picture(draw, result))}


def write_pictures(pictures: Mapping[str, Picture], folder: Path) -> None:
    for name, drawn in pictures.items():
        write_text(folder / f"{name}.svg", drawn.svg)
        with writing(folder / f"{name}.png") as partial:
            partial.write_bytes(drawn.png)


def _picture(draw: Callable[[Result], Drawing | None], result: Result) -> Picture | None:
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")  # The SVG shows it in the viewer's font.
        drawing = draw(result)
        if drawing is None:
            return None
        figure, svg, png = drawing.figure, io.StringIO(), io.BytesIO()
        if engine := figure.get_layout_engine():  # Lay out once, not again for each format.
            engine.execute(figure)
            figure.set_layout_engine(None)
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
        figure.savefig(png, format="png", dpi=DPI, pil_kwargs={"compress_level": 3})
    return Picture(svg.getvalue(), png.getvalue(), drawing.caption, figure.get_figwidth())


def panels(titles: list[str], height: float = 3.3, columns: int = 2, width: float = PANEL) -> tuple[Figure, list[Axes]]:
    """A grid of axes, lettered if there are several."""
    columns = min(columns, len(titles))
    rows = math.ceil(len(titles) / columns)
    figure = Figure((width * columns, height * rows), layout="constrained")
    axes = [figure.add_subplot(rows, columns, index + 1) for index in range(len(titles))]
    for index, (panel, title) in enumerate(zip(axes, titles, strict=True)):
        panel.set_title(f"({chr(ord('A') + index % 26)}) {title}" if len(titles) > 1 else title)
    return figure, axes


def shortened(name: str, longest: int = 54) -> str:
    return name if len(name) <= longest else f"{name[: longest // 2]}\N{HORIZONTAL ELLIPSIS}{name[1 - longest // 2 :]}"
