"""The nomogram. Lengths are in points of the top scale, which runs from 0 to 100."""

import re
from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cavum.report.canvas import FULL_WIDTH, Drawing, shortened
from cavum.report.study.wording import outcome_titles
from cavum.stats.nomogram import round_ticks
from cavum.study.result import StudyResult

_LEFT, _RIGHT = -43, 108
_ROW_INCHES = 0.46
_CHARACTER = 1.3  # The width of one, at the size of a tick's label.
_ABOVE, _BELOW = -1, 1
_TICK, _NEAR = 0.1, 0.27  # In rows.


def nomogram(study: StudyResult) -> Drawing | None:
    scales = study.nomogram
    if scales is None:
        return None
    total_row = len(scales.axes) + 1.5
    figure = Figure((FULL_WIDTH, _ROW_INCHES * (total_row + 2.1)))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(_LEFT, _RIGHT), ylim=(total_row + 1.45, -0.65))
    axes.set_axis_off()
    axes.vlines(range(0, 101, 10), 0, len(scales.axes) + 0.1, "#e6e6e6", linewidth=0.5, zorder=0)
    _line(axes, 0, "Points", [0, 100], "bold")
    _even_ticks(axes, 0, range(0, 101, 10), range(0, 101, 10), _ABOVE)
    _minor_ticks(axes, 0, range(0, 101, 2), _ABOVE)
    for row, axis in enumerate(scales.axes, 1):
        _line(axes, row, axis.name, axis.points)
        if isinstance(axis.ticks[0], str):
            _categories(axes, row, axis.points, [shortened(str(level), 26) for level in axis.ticks])
        else:
            _even_ticks(axes, row, axis.points, axis.ticks, _BELOW)

    totals, at_risks = np.array(scales.total_ticks), np.array(scales.points_at_risks)
    if zoomed := len(at_risks) > 2 and np.ptp(at_risks) < 0.45 * totals[-1]:
        totals = np.array(round_ticks(at_risks[0], at_risks[-1]))
    places, risk_places = ((points - totals[0]) * 100 / np.ptp(totals) for points in (totals, at_risks))
    _line(axes, total_row, "Total points", [0, 100], "bold")
    _even_ticks(axes, total_row, places, totals, _ABOVE)
    _minor_ticks(axes, total_row, np.linspace(0, 100, 5 * len(totals) - 4), _ABOVE)
    _line(axes, total_row + 0.8, f"Risk of {outcome_titles(study)[1]}", risk_places, "bold")
    _risks(axes, total_row + 0.8, risk_places, scales.risks)
    return Drawing(
        figure,
        f"Nomogram of the {study.models[study.model.name].label} model. Read each value's points on the top scale, add "
        "them up, and read the risk below the total."
        + (" The scale of totals is enlarged; beyond its ends the risk is more extreme still." if zoomed else ""),
    )


def _line(axes: Axes, row: float, title: str, places: Iterable[float], weight: str = "normal") -> None:
    axes.text(_LEFT + 1.5, row, _folded(shortened(title, 58)), va="center", size=7.5, weight=weight)
    axes.plot([min(places), max(places)], [row, row], color="black", linewidth=0.9, solid_capstyle="projecting")


def _label(axes: Axes, row: float, place: float, text: str, side: int, aside: float = 0) -> None:
    axes.text(place + aside, row + side * _NEAR, text, size=6.8, va="center", ha="center")
    foot = place if abs(aside) < _half_width(text) else place + aside
    axes.plot([place, place, foot], [row, row + side * _TICK * 0.6, row + side * _TICK], "k", linewidth=0.7)


def _minor_ticks(axes: Axes, row: float, places: Iterable[float], side: int) -> None:
    axes.vlines(list(places), row, row + side * _TICK / 2, "black", linewidth=0.5)


def _half_width(text: str) -> float:
    return _CHARACTER * (len(text) + 0.7) / 2


def _even_ticks(axes: Axes, row: float, places: Iterable[float], ticks: Iterable[float | str], side: int) -> None:
    marks = sorted(zip(places, (f"{tick:.8g}" for tick in ticks), strict=True))
    step, room = (marks[-1][0] - marks[0][0]) / (len(marks) - 1), 2 * max(_half_width(text) for _, text in marks)
    stride = next((stride for stride in range(1, len(marks)) if stride * step >= room), None)
    if stride is None:  # Too short for a row of labels: its two ends are named.
        for (place, text), outwards in ((marks[0], -1), (marks[-1], 1)):
            _label(axes, row, place, text, side, 0.95 * outwards * _half_width(text))
        return
    for place, text in marks[::stride]:
        _label(axes, row, place, text, side)
    _minor_ticks(axes, row, [place for place, _ in marks if step > 0.6], side)


def _categories(axes: Axes, row: float, places: Iterable[float], levels: list[str]) -> None:
    """Every level is named. A label that would touch its neighbour goes above the line, or is led aside."""
    taken = {_BELOW: -9.0, _ABOVE: -9.0}
    for place, text in sorted(zip(places, levels, strict=True)):
        half = _half_width(text)
        wanted = min(max(place, half - 9), _RIGHT - half)
        side = _BELOW if wanted - half >= taken[_BELOW] - 1e-9 else min(taken, key=taken.__getitem__)
        centre = max(wanted, taken[side] + half)
        taken[side] = centre + half
        _label(axes, row, place, text, side, centre - place)


def _risks(axes: Axes, row: float, places: np.ndarray, risks: tuple[float, ...]) -> None:
    """From the middle outwards, each risk is named if there is room for it."""
    named: dict[float, float] = {}
    for risk, place in sorted(zip(risks, places, strict=True), key=lambda mark: abs(mark[0] - 0.5)):
        half = _half_width(f"{risk:g}")
        if all(abs(place - other) >= half + width for other, width in named.items()):
            named[place] = half
            _label(axes, row, place, f"{risk:g}", _BELOW)
    _minor_ticks(axes, row, places, _BELOW)


def _folded(title: str, width: int = 24) -> str:
    """Feature names have no spaces, so they break after an underscore too."""
    lines = [""]
    for word in re.findall(rf"[^_ ]{{1,{width}}}[_ ]*|[_ ]+", title):
        if lines[-1] and len(lines[-1] + word.rstrip()) > width:
            lines.append("")
        lines[-1] += word
    return "\n".join(lines)
