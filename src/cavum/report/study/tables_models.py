"""Tables of the fitted models: the rad-score, odds ratios, the stepwise search and selection frequencies."""

from collections.abc import Iterator
from functools import partial

from cavum.report.numbers import number, significant
from cavum.report.sheet import Row, Sheet, Shown, shown_p
from cavum.stats.formula import Category, Number
from cavum.stats.odds_ratios import Effect
from cavum.study.effects import EffectRow
from cavum.study.regression import RegressionFit
from cavum.study.result import StudyResult

_STEP_TITLES = {
    "start": "Start",
    "icc": "ICC filter",
    "correlation": "Correlation filter",
    "mrmr": "mRMR",
    "lasso": "LASSO",
}
_CHANGES = {"": "start", "-": "drop", "+": "add"}
_six_digits, _two_decimals = partial(significant, digits=6), partial(number, decimals=2)


def model_tables(study: StudyResult) -> Iterator[tuple[str, Sheet]]:
    yield from _radiomics(study)
    steps: list[Row] = []
    for name, model in study.models.items():
        if isinstance(model.fit, RegressionFit):
            note = (
                "Limits are from the profile likelihood. p values are Wald's, and the screen's are of the likelihood "
                "ratio. Where the outcomes are separated, Firth's estimate and penalised likelihood ratio are given."
            )
            detail = ("coefficient, Wald", "standard error")
            hidden = tuple(f"{side} {column}" for side in ("Univariable", "Adjusted") for column in detail)
            rows = [_odds_ratio_row(row) for row in model.effects]
            yield f"odds_ratios_{name}", Sheet(f"Odds ratios of the {model.label} model", rows, note, hidden)
            steps += [
                {
                    "Model": model.label,
                    "Change": _CHANGES[step.change[:1]] + step.change[1:],
                    "Terms": len(step.terms),
                    "Deviance": Shown(step.deviance, written=_two_decimals),
                    "AIC": Shown(step.aic, written=_two_decimals),
                }
                for step in model.fit.steps
            ]
    yield "stepwise", Sheet("The stepwise search", steps)
    frequencies: list[Row] = [
        {"Model": model.label, "Term": term, "Share of folds": Shown(share, written=_two_decimals)}
        for model in study.models.values()
        for term, share in model.nested.frequency.items()
    ]
    yield "selection_frequency", Sheet("How often each term was selected", frequencies)
    formula = study.model.corrected_formula
    weights = [("(Intercept)", formula.intercept)]
    for term in formula.terms:
        if isinstance(term, Category):
            weights += [(f"{term.name} = {level}", w) for level, w in zip(term.levels, term.weights, strict=True)][1:]
        else:
            weights.append((term.name, term.weight))
    rows = [{"Term": term, "Coefficient": Shown(weight, written=_six_digits)} for term, weight in weights]
    yield (
        "final_model",
        Sheet("The final model's equation", rows, "The sum of coefficient times value is the log odds."),
    )


def _radiomics(study: StudyResult) -> Iterator[tuple[str, Sheet]]:
    if not (fit := study.radiomics):
        return
    left: list[Row] = [{"Step": _STEP_TITLES[step], "Features left": count} for step, count in fit.remaining.items()]
    yield "feature_selection", Sheet("Feature selection in the training cohort", left)
    readings = list(study.dataset.rows.rereads)
    iccs: list[Row] = [
        {"Feature": name}
        | {f"ICC with reading {readings[r]}": Shown(t[0, j], (t[1, j], t[2, j])) for r, t in fit.agreement.items()}
        for j, name in enumerate(study.dataset.cases.names("radiomics") if fit.agreement else [])
    ]
    yield "icc", Sheet(f"{study.protocol.icc_form} against the first reading", iccs)
    if not (signature := study.signature):
        return
    names, frequency = study.models["radiomics"].features, study.models["radiomics"].nested.frequency
    rows: list[Row] = [{"Feature": "(Intercept)", "Coefficient": Shown(fit.formula.intercept, written=_six_digits)}]
    for index, term in enumerate(fit.formula.inputs()):
        assert isinstance(term, Number)
        rows.append(
            {
                "Feature": term.name,
                "Coefficient": Shown(term.weight, written=_six_digits),
                "Per SD": Shown(signature.weights_per_sd[index], written=significant),
                "Share of folds": Shown(frequency.get(term.name, 0), written=_two_decimals),
            }
        )
        if signature.lowest_icc is not None:
            rows[-1]["Lowest ICC"] = Shown(signature.lowest_icc[index])
    link = ", passed through the logistic function" if study.protocol.rad_score == "probability" else ""
    note = f"The rad-score is the intercept plus each coefficient times its feature as extracted{link}."
    yield "rad_score", Sheet("The rad-score", rows, note)
    matrix: list[Row] = [
        {"Feature": name} | dict(zip(names, map(Shown, row), strict=True))
        for name, row in zip(names, signature.spearman, strict=True)
    ]
    yield "spearman", Sheet("Spearman correlations", matrix)


def _odds_ratio_row(row: EffectRow) -> Row:
    cells: Row = {"Term": row.term, "Contrast": row.contrast}
    cells |= _effect("Univariable", row.alone) | {"Screen p": shown_p(row.screen_p)}
    if row.together:
        cells |= _effect("Adjusted", row.together) | {"VIF": Shown(row.vif, written=_two_decimals)}
    firth = [
        side for side, effect in (("univariable", row.alone), ("adjusted", row.together)) if effect and effect.firth
    ]
    return cells | ({"Firth": "both" if len(firth) == 2 else firth[0]} if firth else {})


def _effect(side: str, effect: Effect) -> Row:
    estimate, low, high = effect.odds_ratio
    return {
        f"{side} OR": Shown(estimate, (low, high), significant),
        f"{side} p": shown_p(effect.p),
        f"{side} coefficient, Wald": Shown(effect.coefficient, effect.wald_limits),
        f"{side} standard error": Shown(effect.standard_error),
    }
