"""Figures of how well the models do: ROC, precision-recall, calibration, decision curves and confusion matrices."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cavum.report.canvas import Drawing, panels, shortened
from cavum.report.numbers import number
from cavum.report.study.lines import GUIDE, MODEL_LINES, model_line
from cavum.report.study.wording import judged_title, outcome_titles
from cavum.study.evaluation import CohortResult
from cavum.study.result import StudyResult

_UNIT = -0.02, 1.02
_BOXED = {"frameon": True, "framealpha": 0.85, "edgecolor": "none", "alignment": "left"}


def roc(study: StudyResult) -> Drawing:
    figure, cohorts = _cohort_panels(study)
    for axes, cohort in cohorts:
        axes.plot([0, 1], [0, 1], **GUIDE)
        for name, found in cohort.performance.items():
            limits = "\N{EN DASH}".join(number(limit, 2) for limit in found.auc.bounded_limits)
            label = f"{study.models[name].label} {found.auc.value:.3f} ({limits})"
            axes.plot(1 - found.roc.specificity, found.roc.sensitivity, label=label, **model_line(name, study))
        axes.set(xlim=_UNIT, ylim=_UNIT, xlabel="1 \N{MINUS SIGN} specificity", ylabel="Sensitivity")
        axes.legend(loc="lower right", title="AUC (95% CI)", **_BOXED)
    return Drawing(figure, "ROC curves, with the AUC and DeLong's 95% limits.")


def precision_recall(study: StudyResult) -> Drawing:
    figure, cohorts = _cohort_panels(study)
    for axes, cohort in cohorts:
        axes.axhline(cohort.prevalence, **GUIDE)
        for name, found in cohort.performance.items():
            curve = found.precision_recall
            label = f"{study.models[name].label} {curve.average_precision:.3f}"
            points = np.append(0, curve.recall), np.append(curve.precision[0], curve.precision)
            axes.step(*points, where="pre", label=label, **model_line(name, study))
        axes.set(xlim=_UNIT, ylim=_UNIT, xlabel="Recall (sensitivity)", ylabel="Precision (PPV)")
        axes.legend(loc="best", title="Average precision", **_BOXED)
    return Drawing(figure, "Precision-recall curves. The dotted line is the cohort's prevalence.")


def calibration(study: StudyResult) -> Drawing:
    figure, cohorts = _cohort_panels(study)
    for axes, cohort in cohorts:
        axes.plot([0, 1], [0, 1], **GUIDE)
        for (name, found), marker in zip(cohort.performance.items(), "s^o"[-len(study.models) :], strict=True):
            fit, line = found.calibration, model_line(name, study)
            groups = fit.hosmer_lemeshow
            label = f"{study.models[name].label} {fit.brier:.3f}, {number(fit.slope, 2)}"
            axes.plot(fit.smooth[0], fit.smooth[1].clip(0, 1), label=label, **line)
            points = groups.expected / groups.cases, groups.observed / groups.cases
            axes.plot(*points, marker, markersize=3.2, color=line["color"], alpha=0.75, markeredgewidth=0)
        axes.set(xlim=_UNIT, ylim=_UNIT, xlabel="Predicted risk", ylabel="Observed frequency")
        axes.legend(loc="best", title="Brier score, slope", **_BOXED)
    return Drawing(
        figure,
        "Calibration. Points are tenths of predicted risk, lines are lowess smooths; the diagonal is ideal.",
    )


def decision_curve(study: StudyResult) -> Drawing:
    figure, cohorts = _cohort_panels(study)
    for axes, cohort in cohorts:
        for name, found in cohort.performance.items():
            curve, line = found.decision, model_line(name, study)
            axes.fill_between(curve.thresholds, curve.low, curve.high, color=line["color"], alpha=0.13, linewidth=0)
            axes.plot(curve.thresholds, curve.standardised, label=study.models[name].label, **line)
        axes.plot(curve.thresholds, curve.treat_all_standardised, color="#8a8a8a", linewidth=0.9, label="Treat all")
        axes.axhline(0, color="black", linewidth=0.9, label="Treat none")
        axes.set(xlim=(0, 1), ylim=(-0.2, 1.05), xlabel="Risk threshold", ylabel="Standardised net benefit")
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=len(labels))
    return Drawing(figure, f"Decision curves, with 95% bands from {study.protocol.bootstraps:,} bootstrap samples.")


def confusion(study: StudyResult) -> Drawing | None:
    judged = [cohort for cohort in study.cohorts.values() if any(p.confusion for p in cohort.performance.values())]
    shown = [
        (f"{study.models[name].label}\n{shortened(judged_title(cohort.name), 24)}", found.confusion)
        for cohort in judged
        for name, found in cohort.performance.items()
        if found.confusion
    ]
    if not shown:
        return None
    per_cohort = len(shown) // len(judged)
    figure, each = panels([title for title, _ in shown], 2.4, max(per_cohort, 2), 2.35)
    labels = [shortened(title, 14) for title in outcome_titles(study)]
    for axes, (_, counts) in zip(each, shown, strict=True):
        table = np.array([[counts.tn, counts.fp], [counts.fn, counts.tp]])
        shares = table / table.sum(axis=1, keepdims=True)
        axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=1.5)
        for (row, column), count in np.ndenumerate(table):
            colour = "white" if shares[row, column] > 0.6 else "black"
            axes.text(
                column + 0.5, row + 0.5, f"{count}\n{shares[row, column]:.0%}", ha="center", va="center", c=colour
            )
        axes.set(xlabel="Predicted", ylabel="Observed", ylim=(2, 0))
        axes.set_xticks([0.5, 1.5], labels, fontsize=7)
        axes.set_yticks([0.5, 1.5], labels, rotation=90, va="center", fontsize=7)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    return Drawing(
        figure,
        "Confusion matrices at the training cohort's Youden threshold. Percentages are of each observed outcome.",
    )


def nested_auc(study: StudyResult) -> Drawing:
    figure, (axes,) = panels([""], 3.0)
    for position, model in enumerate(study.models.values()):
        areas = model.nested.fold_aucs
        spread = position + np.linspace(-0.22, 0.22, len(areas))
        dots = {"markersize": 3, "alpha": 0.55, "markeredgewidth": 0, "color": MODEL_LINES[model.name]["color"]}
        axes.plot(spread, areas, "o", **dots)
        axes.hlines(model.auc_cv, position - 0.28, position + 0.28, color="black", linewidth=1.4)
    axes.axhline(0.5, **GUIDE)
    axes.set_xticks(range(len(study.models)), [f"{m.label}\nmean {m.auc_cv:.3f}" for m in study.models.values()])
    axes.set(xlim=(-0.6, len(study.models) - 0.4), ylabel="AUC in the held-out fold")
    axes.set_ylim(min(0.45, axes.get_ylim()[0]), 1.01)
    return Drawing(
        figure, "Nested cross-validation in the training cohort. Each point is one fold; the bar is their mean."
    )


def _cohort_panels(study: StudyResult) -> tuple[Figure, list[tuple[Axes, CohortResult]]]:
    cohorts = [cohort for cohort in study.cohorts.values() if cohort.performance]
    figure, axes = panels(
        [f"{shortened(judged_title(cohort.name), 28)}, n = {len(cohort.y)}" for cohort in cohorts], 3.5
    )
    return figure, list(zip(axes, cohorts, strict=True))
