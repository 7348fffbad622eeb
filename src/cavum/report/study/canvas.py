"""The look that all figures share, and turning one into SVG and PNG. Sizes are for print: 180 mm is a full page."""

import io
import logging
import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cavum.study.result import StudyResult

FULL_WIDTH, PANEL = 7.1, 3.5  # Inches.
DPI = 300
# Okabe and Ito's colours, and dashes, so that colour-blind readers and grey print both tell the models apart.
MODEL_LINES: dict[str, dict[str, Any]] = {
    "clinical": {"color": "#009E73", "linestyle": (0, (4, 1.5))},
    "ct": {"color": "#009E73", "linestyle": (0, (4, 1.5))},
    "radiomics": {"color": "#0072B2", "linestyle": (0, (6, 1, 1, 1))},
    "combined": {"color": "#D55E00", "linestyle": "-"},
}
OUTCOME_COLOURS = "#56B4E9", "#D55E00"
GUIDE: dict[str, Any] = {"color": "#666666", "linewidth": 0.8, "linestyle": ":"}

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


def picture(draw: Callable[[StudyResult], Drawing | None], study: StudyResult) -> Picture | None:
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")  # The SVG shows it in the viewer's font.
        drawing = draw(study)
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


def model_line(name: str, study: StudyResult) -> dict[str, Any]:
    return MODEL_LINES[name] | ({"linestyle": "-"} if len(study.models) == 1 else {})


def shortened(name: str, longest: int = 54) -> str:
    return name if len(name) <= longest else f"{name[: longest // 2]}\N{HORIZONTAL ELLIPSIS}{name[1 - longest // 2 :]}"
