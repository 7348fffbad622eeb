"""Figures of the models' terms: their odds ratios, and how often each was selected."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, PercentFormatter

from cavum.report.canvas import FULL_WIDTH, Drawing, shortened
from cavum.report.numbers import significant
from cavum.report.study.lines import GUIDE, MODEL_LINES
from cavum.study.result import StudyResult

_MOST_FREQUENT = 15
_WIDEST_ODDS_RATIO = 1e4


def odds_ratios(study: StudyResult) -> Drawing | None:
    shown = [
        (model, rows)
        for model in study.models.values()
        if (rows := [(row, row.together.odds_ratio) for row in model.effects if row.together])
    ]
    if not shown:
        return None
    figure, each = _stacked([(model.label, len(rows)) for model, rows in shown])
    for axes, (model, rows) in zip(each, shown, strict=True):
        estimate, low, high = np.clip([ratio for _, ratio in rows], 1 / _WIDEST_ODDS_RATIO, _WIDEST_ODDS_RATIO).T
        places, colour = np.arange(len(rows)), MODEL_LINES[model.name]["color"]
        axes.axvline(1, **GUIDE)
        axes.hlines(places, low, high, colour, linewidth=1.1)
        axes.plot(estimate, places, "s", markersize=3.8, color=colour)
        axes.set_yticks(
            places, [f"{shortened(row.term, 28)}, {shortened(row.contrast, 36)}" for row, _ in rows], size=7
        )
        right = axes.secondary_yaxis("right")
        right.set_yticks(places, ["{} ({}\N{EN DASH}{})".format(*map(significant, r)) for _, r in rows], size=7)
        right.tick_params(length=0)
        right.spines[:].set_visible(False)
        axes.set_xscale("log")
    axes.set_xlabel("Odds ratio (95% CI)")
    low, high = axes.set_xlim(min(axes.get_xlim()[0], 0.45), max(axes.get_xlim()[1], 2.2))
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 150 else (1,), numticks=7))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    return Drawing(
        figure,
        "Adjusted odds ratios with profile-likelihood limits, which do not allow for the selection of the terms.",
    )


def selection_frequency(study: StudyResult) -> Drawing | None:
    shown = [(model, list(model.nested.frequency.items())[:_MOST_FREQUENT]) for model in study.models.values()]
    shown = [(model, rows) for model, rows in shown if rows]
    if not shown:
        return None
    figure, each = _stacked([(model.label, len(rows)) for model, rows in shown], 0.16)
    for axes, (model, rows) in zip(each, shown, strict=True):
        final, colour = {term.name for term in model.fit.formula.terms}, MODEL_LINES[model.name]["color"]
        fills = [colour if name in final else "white" for name, _ in rows]
        axes.barh(range(len(rows)), [share for _, share in rows], 0.68, color=fills, edgecolor=colour, linewidth=0.7)
        axes.set_yticks(range(len(rows)), [shortened(name) for name, _ in rows], size=7)
    axes.set(xlim=(0, 1.01), xlabel="Folds in which the term was selected")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return Drawing(
        figure,
        "The terms most often selected in nested cross-validation. Filled bars are in the reported model.",
    )


def _stacked(lists: list[tuple[str, int]], row_inches: float = 0.2) -> tuple[Figure, list[Axes]]:
    """A panel for each title, with a row for each of so many entries, above one shared axis."""
    counts = [count for _, count in lists]
    figure = Figure((FULL_WIDTH, 0.55 + sum(0.35 + row_inches * count for count in counts)), layout="constrained")
    each = list(figure.subplots(len(lists), sharex=True, squeeze=False, height_ratios=counts)[:, 0])
    for axes, (title, count) in zip(each, lists, strict=True):
        axes.set(title=f"{title} model", ylim=(count - 0.4, -0.6))
        axes.tick_params(axis="y", length=0)
    return figure, each
