"""The nomogram. Lengths are in points of the top scale, which runs from 0 to 100."""

import re
from collections.abc import Sequence
from itertools import pairwise

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cavum.report.study.canvas import FULL_WIDTH, Drawing, shortened
from cavum.report.study.wording import outcome_titles
from cavum.study.result import StudyResult

_LEFT, _RIGHT = -43, 108
_ROW_INCHES = 0.46
_CHARACTER = 1.3  # The width of one, at the size of a tick's label.
_LABEL = {"size": 6.8, "va": "center", "ha": "center"}
_TICK, _NEAR = 0.1, 0.27  # In rows.


def nomogram(study: StudyResult) -> Drawing | None:
    scales = study.nomogram
    if scales is None:
        return None
    rows = len(scales.axes) + 3
    figure = Figure((FULL_WIDTH, _ROW_INCHES * (rows + 0.3)))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(_LEFT, _RIGHT), ylim=(rows - 0.35, -0.65))
    axes.set_axis_off()
    axes.vlines(range(0, 101, 10), 0, rows - 2.6, "#e6e6e6", linewidth=0.5, zorder=0)
    _scale(axes, 0, "Points", range(0, 101, 10), range(0, 101, 10), above=True, bold=True)
    axes.vlines(range(0, 101, 2), 0, -_TICK / 2, "black", linewidth=0.5)
    for row, axis in enumerate(scales.axes, 1):
        _scale(axes, row, axis.name, axis.points, axis.ticks)
    shrink = 100 / scales.total_ticks[-1]
    _scale(axes, rows - 2, "Total points", [shrink * t for t in scales.total_ticks], scales.total_ticks, True, True)
    halves = [shrink * (a + b) / 2 for a, b in pairwise(scales.total_ticks)]
    axes.vlines(halves, rows - 2, rows - 2 - _TICK / 2, "black", linewidth=0.5)
    risks = [f"{risk:g}" for risk in scales.risks]
    title = f"Risk of {outcome_titles(study)[1]}"
    _scale(axes, rows - 1, title, [shrink * points for points in scales.points_at_risks], risks, bold=True)
    return Drawing(
        figure,
        f"Nomogram of the {study.models[study.model.name].label.lower().replace('ct', 'CT')} model. Read each value's "
        "points on the top scale, add them up, and read the risk below the total.",
    )


def _scale(
    axes: Axes,
    row: int,
    title: str,
    places: Sequence[float],
    ticks: Sequence[float] | Sequence[str],
    above: bool = False,
    bold: bool = False,
) -> None:
    axes.text(_LEFT + 1.5, row, _folded(shortened(title, 58)), va="center", size=7.5, weight="bold" if bold else None)
    axes.plot([min(places), max(places)], [row, row], color="black", linewidth=0.9, solid_capstyle="projecting")
    labels = [shortened(tick, 26) if isinstance(tick, str) else f"{tick:.8g}" for tick in ticks]
    marks = sorted(zip(places, labels, strict=True))
    side = -1 if above else 1
    if isinstance(ticks[0], str):
        _every_label(axes, row, marks)
        return
    step, room = (marks[-1][0] - marks[0][0]) / (len(marks) - 1), _CHARACTER * (max(map(len, labels)) + 0.8)
    stride = next((stride for stride in range(1, len(marks)) if stride * step >= room), None)
    if stride is None:  # Too short for labels below it: its two ends are named beside it.
        marks = [marks[0], marks[-1]]
        axes.text(marks[0][0] + 0.4, row + _NEAR, marks[0][1], **_LABEL | {"ha": "right"})
        axes.text(marks[1][0] + 0.6, row + _NEAR, marks[1][1], **_LABEL | {"ha": "left"})
    for place, label in marks[::stride] if stride else []:
        axes.text(place, row + side * _NEAR, label, **_LABEL)
    for index, (place, _) in enumerate(marks):
        labelled = not stride or index % stride == 0
        if labelled or step > 0.6:
            axes.plot([place] * 2, [row, row + side * _TICK / (1 if labelled else 2)], color="black", linewidth=0.7)


def _every_label(axes: Axes, row: int, marks: list[tuple[float, str]]) -> None:
    """Categories and risks must all be named. A label that would touch its neighbour goes above, or is led aside."""
    taken = {1: -1e9, -1: -1e9}
    for place, label in marks:
        half = _CHARACTER * (len(label) + 0.6) / 2
        wanted = min(max(place, half - 9), _RIGHT - half)
        side = 1 if wanted - half >= taken[1] else min(taken, key=taken.__getitem__)
        centre = max(wanted, taken[side] + half)
        taken[side] = centre + half
        axes.text(centre, row + side * _NEAR, label, **_LABEL)
        foot = place if abs(centre - place) < half - 1 else centre
        axes.plot([place, place, foot], [row, row + side * _TICK * 0.6, row + side * _TICK * 1.2], "k", linewidth=0.7)


def _folded(title: str, width: int = 24) -> str:
    """Feature names have no spaces, so they break after an underscore too."""
    lines = [""]
    for word in re.findall(rf"[^_ ]{{1,{width}}}[_ ]*|[_ ]+", title):
        if lines[-1] and len(lines[-1] + word.rstrip()) > width:
            lines.append("")
        lines[-1] += word
    return "\n".join(lines)
