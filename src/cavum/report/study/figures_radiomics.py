"""Figures of the rad-score: the LASSO's curves, the features' correlations, and the score by outcome."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from cavum.report.canvas import FULL_WIDTH, Drawing, panels, shortened
from cavum.report.numbers import p_value
from cavum.report.study.lines import OUTCOME_COLOURS
from cavum.report.study.wording import cohort_title, outcome_titles
from cavum.stats.estimators import LassoCV
from cavum.study.result import StudyResult

_MOST_CORRELATED = 25


def lasso_cv(study: StudyResult) -> Drawing | None:
    if not study.radiomics or not (lasso := study.radiomics.lasso):
        return None
    curve = lasso.curve_
    figure, axes, log_lambda = _lambda_axes(lasso)
    axes.vlines(log_lambda, curve.mean - curve.standard_error, curve.mean + curve.standard_error, "#b8b8b8", lw=0.7)
    axes.plot(log_lambda, curve.mean, "o", markersize=2, color=OUTCOME_COLOURS[1])
    for rule, index, dashes in (("min", curve.index_min, "--"), ("1se", curve.index_1se, ":")):
        label = f"\N{GREEK SMALL LETTER LAMDA}.{rule} = {curve.path.lambdas[index]:.3g}"
        axes.axvline(log_lambda[index], color="black", linewidth=0.8, linestyle=dashes, label=label)
    axes.set_ylabel("AUC" if curve.measure == "auc" else "Binomial deviance")
    figure.legend(loc="outside lower center", ncols=2)
    return Drawing(
        figure, f"Cross-validation of the LASSO, with one standard error either way. lambda.{lasso.rule} was used."
    )


def lasso_path(study: StudyResult) -> Drawing | None:
    if not study.radiomics or not (lasso := study.radiomics.lasso):
        return None
    figure, axes, log_lambda = _lambda_axes(lasso)
    coefficients = lasso.curve_.path.coefficients
    axes.plot(log_lambda, coefficients[:, coefficients.any(axis=0) & (lasso.coef_ == 0)], color="#cccccc", lw=0.5)
    for order, feature in enumerate(lasso.selected_):
        axes.plot(log_lambda, coefficients[:, feature], color=colormaps["tab10"](order % 10), linewidth=0.9)
    label = f"\N{GREEK SMALL LETTER LAMDA}.{lasso.rule} = {lasso.lambda_:.3g}, {len(lasso.selected_)} features"
    axes.axvline(log_lambda[lasso.index_], color="black", linewidth=0.8, linestyle="--", label=label)
    axes.set_ylabel("Coefficient per SD")
    figure.legend(loc="outside lower center")
    return Drawing(figure, "LASSO coefficient paths. The features selected at the dashed line are in colour.")


def spearman(study: StudyResult) -> Drawing | None:
    if not study.signature or len(study.signature.spearman) < 2:
        return None
    names = study.models["radiomics"].features
    shown = np.sort(np.argsort(-np.abs(study.signature.weights_per_sd))[:_MOST_CORRELATED])
    rho, count = study.signature.spearman[np.ix_(shown, shown)], len(shown)
    labels, size = [f"{shortened(names[j])} ({i + 1})" for i, j in enumerate(shown)], 7 if count <= 14 else 6
    # Placed by hand, in inches: a layout engine clips long labels beside a square axes.
    font = FontProperties(size=size)
    left = 0.2 + max(text_to_path.get_text_width_height_descent(label, font, False)[0] for label in labels) / 72
    side = min(0.5 + 0.33 * count, 3.3, FULL_WIDTH - left - 0.85)
    width, height = left + side + 0.85, side + 0.4
    figure = Figure((width, height))
    axes = figure.add_axes((left / width, 0.3 / height, side / width, side / height))
    bar = figure.add_axes(((left + side + 0.1) / width, 0.3 / height, 0.11 / width, side / height))
    mesh = axes.pcolormesh(rho, cmap="RdBu_r", vmin=-1, vmax=1, edgecolors="white", linewidth=0.3)
    axes.set_xticks(np.arange(count) + 0.5, [str(i + 1) for i in range(count)], size=size, rotation=90 * (count > 16))
    axes.set_yticks(np.arange(count) + 0.5, labels, size=size)
    for (row, column), value in np.ndenumerate(rho) if count <= 9 else ():
        colour = "white" if abs(value) > 0.6 else "black"
        axes.text(column + 0.5, row + 0.5, f"{value:z.2f}", ha="center", va="center", size=6, color=colour)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    figure.colorbar(mesh, bar, label="Spearman's rho", ticks=[-1, -0.5, 0, 0.5, 1])
    which = "selected features" if count == len(names) else f"{count} selected features of greatest weight"
    return Drawing(figure, f"Correlations between the {which}, in the training cohort.")


def waterfall(study: StudyResult) -> Drawing | None:
    if not study.signature:
        return None
    cohorts = study.signature.cohorts
    figure, each = panels([cohort_title(cohort.cohort) for cohort in cohorts], 2.1, 1, FULL_WIDTH)
    base = 0.5 if study.protocol.rad_score == "probability" else 0.0
    for axes, cohort in zip(each, cohorts, strict=True):
        order = np.argsort(cohort.scores, kind="stable")
        width = 0.75 * 72 * (FULL_WIDTH - 0.7) / len(order)  # Points: lines draw far faster than thousands of bars.
        for outcome, (title, colour) in enumerate(zip(outcome_titles(study), OUTCOME_COLOURS, strict=True)):
            ranks = np.flatnonzero(cohort.y[order] == outcome)
            axes.vlines(ranks + 1, base, cohort.scores[order][ranks], colour, linewidth=width)
            axes.fill_between([], [], color=colour, label=" " + shortened(title, 40))
        axes.axhline(base, color="black", linewidth=0.6)
        axes.set(xlim=(0.3, len(order) + 0.7), xlabel="Cases, in order of rad-score", ylabel="Rad-score")
        axes.legend(loc="upper left")
    return Drawing(figure, "The rad-score of every case, coloured by outcome.")


def rad_score_boxes(study: StudyResult) -> Drawing | None:
    if not study.signature:
        return None
    cohorts = study.signature.cohorts
    figure, each = panels([shortened(cohort_title(cohort.cohort), 22) for cohort in cohorts], 3.0, 3, 2.35)
    for axes, cohort in zip(each, cohorts, strict=True):
        groups = [cohort.scores[cohort.y == outcome] for outcome in (0, 1)]
        for position, (scores, colour) in enumerate(zip(groups, OUTCOME_COLOURS, strict=True)):
            spread = position + np.random.default_rng(0).uniform(-0.2, 0.2, len(scores))
            axes.plot(spread, scores, "o", markersize=2.6, color=colour, alpha=0.6, markeredgewidth=0)
        axes.boxplot(groups, positions=[0, 1], widths=0.55, showfliers=False, medianprops={"color": "black"})
        titles = outcome_titles(study)
        axes.set_xticks([0, 1], [f"{shortened(t, 15)}\nn = {len(g)}" for t, g in zip(titles, groups, strict=True)])
        axes.set_ylabel("Rad-score")
        if cohort.finding:
            axes.text(0.5, 0.99, p_value(cohort.finding.p, True), transform=axes.transAxes, ha="center", va="top")
    low, high = min(axes.get_ylim()[0] for axes in each), max(axes.get_ylim()[1] for axes in each)
    for axes in each:
        axes.set_ylim(low, high + 0.08 * (high - low))
    return Drawing(
        figure,
        "The rad-score by outcome, with the Mann-Whitney test. In training, the difference is inflated by the fitting.",
    )


def _lambda_axes(lasso: LassoCV) -> tuple[Figure, Axes, np.ndarray]:
    figure, (axes,) = panels([""])
    path = lasso.curve_.path
    log_lambda = np.log(path.lambdas)
    marks = np.unique(np.linspace(0, len(log_lambda) - 1, 8).round().astype(int))
    top = axes.secondary_xaxis("top")
    top.set_xticks(log_lambda[marks], [str(size) for size in path.sizes[marks]])
    top.set_xlabel("Number of features")
    axes.set_xlabel("ln \N{GREEK SMALL LETTER LAMDA}")
    return figure, axes, log_lambda
