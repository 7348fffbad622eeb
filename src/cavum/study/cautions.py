"""What a reader must know before trusting a study, and which steps did not run. No sentence holds a patient's id."""

from collections.abc import Iterator

import numpy as np

from cavum.io.tables_cells import listing
from cavum.stats.estimators import FEWEST_REREAD
from cavum.stats.formula import Score
from cavum.stats.group_tests import chi_square
from cavum.study.evaluation import OUT_OF_FOLD
from cavum.study.regression import EVENTS_PER_PARAMETER_FLOOR, RegressionFit
from cavum.study.result import ModelResult, StudyResult
from cavum.study.rows import TEST, TRAIN

EVENTS_PER_PARAMETER = 10
"""The rule of Peduzzi et al. (1996)."""
_SUSPECT_AUC = {"clinical": 0.85, "ct": 0.9, "radiomics": 0.99}
_CODES_FOR_MISSING = (-9999, -999, -99, 99, 999, 9999)


def warnings_of(study: StudyResult) -> Iterator[str]:
    yield from _about_rows(study)
    yield from _about_columns(study)
    for model in study.models.values():
        yield from _about_model(model, study)
    yield from _about_cohorts(study)


def notes_of(study: StudyResult) -> Iterator[str]:
    protocol, roles, cases, radiomics = study.protocol, study.roles, study.dataset.cases, study.radiomics
    yield from study.dataset.notes
    if named := [column.name for column in study.dataset.columns if column.doubt == "name"]:
        yield f"Not used, as their names mark them as ids, dates, splits or folds: {listing(named, 30)}."
    if protocol.balanced and (roles.split or roles.folds):
        yield f"Balanced sampling was skipped: the column '{roles.split or roles.folds}' decides who is in training."
    if radiomics is None:
        yield "The radiomics model was skipped: the table has no usable radiomics features."
    elif not radiomics.agreement:
        yield f"The ICC step was skipped: no repeated reading covers {FEWEST_REREAD} training cases."
    else:
        yield f"The repeated readings {listing(study.dataset.rows.rereads)} were used for the ICCs only."
    if protocol.ct_signs == "rival" and "ct" not in study.models:
        yield "The CT model and its comparison with radiomics were skipped: no usable CT signs were named with --ct."
    if not cases.names("clinical", "ct"):
        yield "Table 1 and the clinical model were skipped: the table has no usable clinical columns or CT signs."
    if "combined" not in study.models:
        yield "The combined model was skipped: it needs both a score and columns to join it with."
    if study.nomogram is None:
        yield "The nomogram and the calculator were skipped: the final model has no predictor."
    if OUT_OF_FOLD in study.cohorts:
        yield "No test cohort could be evaluated. Curves show the first cross-validation's out-of-fold risks instead."


def _about_rows(study: StudyResult) -> Iterator[str]:
    rows = study.dataset.rows
    if rows.outcome.guessed:
        yield f"'{rows.outcome.event}' was taken as the event, as the later of the two values. --event changes that."
    if len(rows.outcome.non_events) > 1:
        yield f"The outcome has more than two values. All of these count as no event: {rows.outcome.non_event}."
    for reason, ids in rows.left_out.items():
        yield f"{len(ids)} {'row was' if len(ids) == 1 else 'rows were'} left out: {reason}."
    if rows.shared_ids:
        yield (
            f"{len(rows.shared_ids)} ids have several rows. Those stay on one side of every split, but limits and p "
            "values treat rows as independent, and so are too narrow."
        )
    yield from study.dataset.warnings


def _about_columns(study: StudyResult) -> Iterator[str]:
    columns, cases = study.dataset.columns, study.dataset.cases
    for column in columns:
        if column.doubt in ("giveaway", "later"):
            yield f"'{column.name}' was held out: {column.held_out}. If it is known beforehand, use --include."
    if sparse := [column.name for column in columns if column.doubt == "sparse"]:
        yield f"Held out as over half missing, until named with --include: {listing(sparse, 30)}."
    if odd := [column.name for column in columns if column.doubt == "text"]:
        yield f"Held out as ids, dates, free text or numbers with units: {listing(odd, 30)}. See also --include."
    if not study.roles.split and (splits := [c.name for c in columns if c.doubt == "split"]):
        yield f"'{splits[0]}' looks like a split, and was not used. To use it, name it with --split."
    if (count := len(cases.names("clinical"))) > 100:
        yield f"{count} columns were taken as clinical. If they are radiomics features, name them with --radiomics."
    strong = [f"{p.name} (AUC {p.auc:.2f})" for p in cases.predictors.values() if p.auc > _SUSPECT_AUC[p.group]]
    if strong:
        yield (
            f"Very strong on their own: {listing(strong)}. Check that each is known at the moment of prediction and "
            "does not follow from the outcome; if it does, use --exclude."
        )
    for name in cases.names("clinical", "ct"):
        levels, known = cases.predictors[name].levels, cases[name][~np.isnan(cases[name])]
        if lone := [repr(level) for code, level in enumerate(levels) if (known == code).sum() == 1]:
            yield f"'{name}' says {listing(lone)} only once. If that is a slip, correct it; if not, consider merging."
        coded = np.isin(cases[name], _CODES_FOR_MISSING)
        rest = cases[name][~coded & ~np.isnan(cases[name])]
        if coded.any() and len(rest) and np.abs(cases[name][coded]).max() > 3 * np.abs(rest).max():
            yield f"'{name}' has values such as 999 that look like codes for missing. If they are, empty those cells."


def _about_model(model: ModelResult, study: StudyResult) -> Iterator[str]:
    fit, training = model.fit, study.cohorts[TRAIN]
    rarer, parameters = min(training.events, len(training.y) - training.events), fit.formula.parameters
    the_model = f"the {model.name if model.name != 'ct' else 'CT'} model"
    if not parameters:
        yield f"No predictor was selected for {the_model}: it gives everyone the same risk."
    elif rarer < EVENTS_PER_PARAMETER * parameters:
        yield (
            f"Too few events for {the_model}: {rarer} training cases of the rarer outcome for {parameters} "
            f"{'parameters' if parameters > 1 else 'parameter'}, where {EVENTS_PER_PARAMETER} each are advised. "
            "Its coefficients are unstable."
        )
    if parameters and model.auc_cv < 0.6:
        yield f"In nested cross-validation {the_model} is little better than chance (AUC {model.auc_cv:.2f})."
    if not isinstance(fit, RegressionFit):
        if fit.lasso and fit.lasso.max_features and 0 < fit.lasso.index_ == len(fit.lasso.curve_.mean) - 1:
            yield "The LASSO's lambda is the last of its path. A larger `lasso_max_features` may give a better model."
        if study.signature and study.signature.lowest_icc is not None:
            iccs = zip(model.features, study.signature.lowest_icc, strict=True)
            if weak := [name for name, value in iccs if not value > study.protocol.icc_limit]:
                yield f"Selected, although their ICC is not above {study.protocol.icc_limit:g}: {listing(weak)}."
        return
    if fit.firth:
        yield f"Predictors of {the_model} separate the outcomes, in part or wholly, so it has Firth's correction."
    if fit.too_large:
        yield (
            f"Too few events for the full model behind {the_model} ({fit.screened_parameters} parameters). The search "
            f"started empty, and kept at least {EVENTS_PER_PARAMETER_FLOOR} events for each parameter."
        )
    if fit.redundant:
        yield f"Left out of the first step for {the_model}, as they repeat other columns: {listing(fit.redundant)}."
    if inflated := dict.fromkeys(row.term for row in model.effects if row.vif > 10):
        yield f"Collinear in {the_model} (VIF above 10), so their odds ratios mean little: {listing(inflated)}."
    if model.name == "combined" and not any(isinstance(term, Score) for term in fit.formula.terms):
        yield "The score was not selected for the combined model, which therefore holds clinical columns or signs only."


def _about_cohorts(study: StudyResult) -> Iterator[str]:
    training, final = study.cohorts[TRAIN], study.models[study.model.name]
    if (used := len(final.nested.fold_aucs)) < (run := final.nested.folds * final.nested.repeats):
        yield f"{run - used} of {run} folds hold one outcome only and have no AUC. The nested AUC is of the others."
    for cohort in study.cohorts.values():
        if cohort.name in (TRAIN, OUT_OF_FOLD):
            continue
        size, rarer = len(cohort.y), min(cohort.events, len(cohort.y) - cohort.events)
        if not rarer:
            yield f"The {cohort.name} cohort has one outcome only, so it could not be evaluated."
            continue
        if rarer < 20:
            yield f"The {cohort.name} cohort has only {rarer} cases of the rarer outcome: its figures are imprecise."
        shares = [(cohort.prevalence, size), (study.model.prevalence, len(training.y))]
        if chi_square(np.array([[share * n, (1 - share) * n] for share, n in shares])).p < 0.05:
            yield (
                f"Risks are for a prevalence of {study.model.prevalence:.0%}, and the {cohort.name} cohort has "
                f"{cohort.prevalence:.0%}. That shifts its calibration, predictive values and net benefit, not its "
                "AUC. --prevalence states another."
            )
        slope = cohort.performance[final.name].calibration.slope
        if cohort.name == TEST and slope < 0.6:
            yield (
                f"The final model's risks are too extreme in the test cohort (calibration slope {slope:.2f}; 1 is "
                "right). Do not quote them as probabilities."
            )
