"""Tables of how well the models do, and of every case's risk."""

from collections.abc import Iterator
from functools import partial

from cavum.report.numbers import number
from cavum.report.sheet import Row, Sheet, Shown, shown_p
from cavum.report.study.wording import cohort_title, judged_title
from cavum.study.evaluation import Performance
from cavum.study.result import ModelResult, StudyResult
from cavum.study.rows import TRAIN

_PROPORTIONS = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "accuracy": "Accuracy",
}
_two_decimals = partial(number, decimals=2)


def performance_tables(study: StudyResult) -> Iterator[tuple[str, Sheet]]:
    note = (
        "Quote the test or the nested AUC. The training AUC is optimistic, because the model was chosen and fitted on "
        "those cases. Brackets hold DeLong's 95% limits."
    )
    yield "auc", Sheet("Area under the ROC curve", [_headline(model, study) for model in study.models.values()], note)
    each: list[tuple[Row, ModelResult, Performance]] = [
        ({"Cohort": judged_title(cohort.name), "Model": study.models[name].label}, study.models[name], found)
        for cohort in study.cohorts.values()
        for name, found in cohort.performance.items()
    ]
    rows = [key | _classification(model, found) for key, model, found in each if found.confusion]
    note = "The threshold is Youden's, from the training cohort only. Brackets hold Wilson's 95% limits."
    yield "classification", Sheet("Classification", rows, note, ("TP", "FP", "TN", "FN"))
    rows = [key | _calibration(found) for key, _, found in each]
    note = "The intercept is fitted with the slope held at 1. Ideal are an intercept of 0 and a slope of 1."
    hidden = ("Intercept with free slope", "HL statistic", "HL df", "Unreliability p", "E90", "Emax", "Nagelkerke R2")
    yield "calibration", Sheet("Calibration", rows, note, hidden)
    yield "delong", Sheet("DeLong tests", list(_delong(study)), "p values are not corrected for multiple comparisons.")
    rows = [
        key
        | {
            "Threshold": Shown(threshold),
            "Net benefit": Shown(curve.net_benefit[i]),
            "Standardised": Shown(curve.standardised[i], (curve.low[i], curve.high[i])),
            "Treat all": Shown(curve.treat_all[i]),
            "Treat all, standardised": Shown(curve.treat_all_standardised[i]),
        }
        for key, _, found in each
        for curve in [found.decision]
        for i, threshold in enumerate(curve.thresholds)
    ]
    yield "decision_curve", Sheet("Decision curves", rows)
    rows = [
        {"Id": text, "Cohort": cohort.name, "Event": int(cohort.y[row])}
        | {f"Risk, {name}": Shown(risks[row]) for name, risks in cohort.risks.items()}
        for cohort in study.cohorts.values()
        for row, text in enumerate(cohort.ids)
    ]
    yield "predictions", Sheet("Every case's risk", rows)


def _headline(model: ModelResult, study: StudyResult) -> Row:
    row: Row = {"Model": model.label, "Predictors": len(model.fit.formula.terms)}
    for name in model.against_training:
        area = study.cohorts[name].performance[model.name].auc
        row[f"{cohort_title(name)} AUC"] = Shown(area.value, area.bounded_limits)
    training = study.cohorts[TRAIN].performance[model.name].auc
    return row | {
        "Nested CV AUC": Shown(model.auc_cv),
        "SD of folds": Shown(model.nested.sd),
        "Training AUC (optimistic)": Shown(training.value, training.bounded_limits),
    }


def _classification(model: ModelResult, found: Performance) -> Row:
    assert found.confusion is not None and model.threshold is not None
    counts = found.confusion
    shares = {_PROPORTIONS[n]: Shown(p.value, p.limits, _two_decimals) for n, p in counts.proportions().items()}
    return {
        "Threshold": Shown(model.threshold),
        **shares,
        "TP": counts.tp,
        "FP": counts.fp,
        "TN": counts.tn,
        "FN": counts.fn,
    }


def _calibration(found: Performance) -> Row:
    fit, test = found.calibration, found.calibration.hosmer_lemeshow.finding
    return {
        "Brier": Shown(fit.brier),
        "Intercept": Shown(fit.intercept_at_slope_one, written=_two_decimals),
        "Slope": Shown(fit.slope, written=_two_decimals),
        "Intercept with free slope": Shown(fit.intercept),
        "Hosmer-Lemeshow p": shown_p(test.p),
        "HL statistic": Shown(test.statistic),
        "HL df": Shown(test.df),
        "Spiegelhalter p": shown_p(fit.spiegelhalter.p),
        "Unreliability p": shown_p(fit.unreliability.p),
        "Mean error": Shown(fit.error_mean),
        "E90": Shown(fit.error_90),
        "Emax": Shown(fit.error_max),
        "Nagelkerke R2": Shown(fit.nagelkerke_r2),
        "Average precision": Shown(found.precision_recall.average_precision),
    }


def _delong(study: StudyResult) -> Iterator[Row]:
    for cohort in study.cohorts.values():
        for pair in cohort.comparisons:
            yield {
                "Cohort": judged_title(cohort.name),
                "Models": f"{study.models[pair.first].label} vs {study.models[pair.second].label}",
                "Test": pair.finding.test,
                "Difference in AUC": Shown(pair.difference.value, pair.difference.limits),
                "Statistic": Shown(pair.finding.statistic, written=_two_decimals),
                "p": shown_p(pair.finding.p),
            }
    for model in study.models.values():
        for name, finding in model.against_training.items():
            yield {
                "Cohort": f"Training vs {name}",
                "Models": model.label,
                "Test": finding.test,
                "Statistic": Shown(finding.statistic, written=_two_decimals),
                "p": shown_p(finding.p),
            }
