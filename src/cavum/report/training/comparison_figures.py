"""The box plots and the training curves of a comparison."""

from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from cavum.report.canvas import FULL_WIDTH, Drawing, panels, shortened
from cavum.report.training.comparison_tables import TITLES
from cavum.training.comparison import Comparison

_COLOURS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"  # Okabe and Ito's.
_CURVE_POINTS = 100
_LONGEST_NAME = 30


def _colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]


def boxes(result: Comparison) -> Drawing:
    count = len(result.entries)
    figure, axes = panels(list(TITLES.values()), height=0.65 + 0.27 * count, width=FULL_WIDTH / 2)
    scatter = np.random.default_rng(0)
    for place, (metric, panel) in enumerate(zip(TITLES, axes, strict=True)):
        for row, entry in enumerate(result.entries):
            if values := list(entry.summary.by_case(metric).values()):
                heights = row + scatter.uniform(-0.2, 0.2, len(values))
                panel.plot(values, heights, ".", color=_colour(row), markersize=6, alpha=0.6, markeredgewidth=0)
                line = {"color": "#222222", "linewidth": 0.7}
                parts: dict[str, Any] = dict.fromkeys(("boxprops", "whiskerprops", "capprops"), line)
                median = {"color": "#222222", "linewidth": 1.5}
                panel.boxplot(
                    values,
                    positions=[row],
                    widths=0.6,
                    orientation="horizontal",
                    showfliers=False,
                    medianprops=median,
                    **parts,
                )
        names = [shortened(entry.name, _LONGEST_NAME) for entry in result.entries]
        panel.set_yticks(range(count), [""] * count if place % 2 else names)
        panel.xaxis.set_major_locator(MaxNLocator(5))
        panel.set_ylim(count - 0.5, -0.5)
    return Drawing(figure, "A dot is a held-out case. Boxes show the median and the quartiles; whiskers reach 1.5 IQR.")


def curves(result: Comparison) -> Drawing:
    """A row per recipe, since their losses and numbers of steps are not comparable."""
    titles = [f"{shortened(e.name, _LONGEST_NAME)}: {what}" for e in result.entries for what in ("loss", "Dice")]
    figure, axes = panels(titles, height=1.7, width=FULL_WIDTH / 2)
    for row, entry in enumerate(result.entries):
        loss, dice = axes[2 * row : 2 * row + 2]
        style: dict[str, Any] = {"color": _colour(row), "linewidth": 0.9, "alpha": 0.7}
        for fold in entry.folds:
            parts = np.array_split(np.arange(len(fold.losses)), min(len(fold.losses), _CURVE_POINTS))
            values = np.array(fold.losses)
            loss.plot([part.mean() + 1 for part in parts], [values[part].mean() for part in parts], **style)
            dice.plot(list(fold.validation_dice), list(fold.validation_dice.values()), ".-", markersize=2.5, **style)
        if not any(fold.validation_dice for fold in entry.folds):
            dice.text(0.5, 0.5, "No validation cases", ha="center", transform=dice.transAxes)
        dice.set(ylim=(0, 1), xlim=loss.get_xlim())
        for panel in (loss, dice):
            panel.set_xlabel("Step")
            panel.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return Drawing(
        figure,
        "A line is a fold. The training loss is averaged over neighbouring steps. Dice is on patches of validation "
        "patients, who come from the training folds, never from the held-out one.",
    )
