"""The methods paragraph, written from the settings used and the steps that ran."""

from collections.abc import Iterator

from cavum import __version__
from cavum.stats.normality import NAMES
from cavum.study.predictors import GIVEAWAY_AUC
from cavum.study.regression import RegressionFit
from cavum.study.result import StudyResult
from cavum.study.rows import TRAIN


def methods(study: StudyResult) -> str:
    parts = _cohorts, _description, _radiomics, _regressions, _evaluation
    return " ".join(sentence for part in parts for sentence in part(study))


def _cohorts(study: StudyResult) -> Iterator[str]:
    protocol, roles, model, rows = study.protocol, study.roles, study.model, study.dataset.rows
    sizes = [
        f"{'training' if name == TRAIN else name} (n = {len(cohort.y)}, {cohort.events} events)"
        for name in study.dataset.cohort_names
        for cohort in [study.cohorts[name]]
    ]
    yield f"The event was {model.outcome} = {model.event}."
    if len(sizes) == 1:
        yield f"All {len(rows.y)} cases were used for {sizes[0]}."
    else:
        if roles.split:
            how = f"by the column '{roles.split}'"
        elif protocol.balanced:
            how = (
                f"at random ({1 - protocol.test_fraction:.0%} of the patients with the rarer outcome, and as many with "
                "the other, were drawn for training)"
            )
        else:
            how = f"at random, stratified by outcome ({protocol.test_fraction:.0%} for testing),"
        yield f"The {len(rows.y)} cases were divided {how} into the cohorts {', '.join(sizes[:-1])} and {sizes[-1]}."
    if rows.shared_ids:
        yield "All rows of a patient were kept on one side of every split."
    if any(column.doubt in ("giveaway", "sparse") for column in study.dataset.columns):
        yield (
            f"Columns that were over half missing, and clinical columns with a training AUC above {GIVEAWAY_AUC} on "
            f"their own, were held out{', except ' + ', '.join(roles.include) if roles.include else ''}."
        )
    if later := [column.name for column in study.dataset.columns if column.doubt == "later"]:
        yield f"Columns that may follow from the outcome were not used ({', '.join(later)})."
    if any(study.missing.values()):
        yield "Missing values were replaced by the median or the commonest category of the training cases."


def _description(study: StudyResult) -> Iterator[str]:
    if study.baselines:
        yield (
            f"Numbers were compared by {study.protocol.t_test.capitalize()}'s t test where the "
            f"{NAMES[study.protocol.normality]} test did not reject normality in either group, and otherwise by the "
            "Mann-Whitney U test (for more groups, ANOVA or the Kruskal-Wallis test); categories by the chi-square "
            "test, with Yates' correction for 2 x 2 tables, or by Fisher's exact test where an expected count was "
            "below 5."
        )


def _radiomics(study: StudyResult) -> Iterator[str]:
    fit, protocol = study.radiomics, study.protocol
    if fit is None:
        return
    left = fit.remaining
    yield f"The {left['start']} radiomics features were standardised with the training mean and SD."
    if "icc" in left:
        yield f"An {protocol.icc_form} above {protocol.icc_limit:g} between repeated readings kept {left['icc']}."
    elif fit.agreement:
        yield f"The agreement of repeated readings was described by {protocol.icc_form}."
    if "correlation" in left:
        yield (
            f"Features with a Pearson correlation above {protocol.correlation_limit:g} with a kept one were dropped, "
            f"leaving {left['correlation']}."
        )
    if "mrmr" in left:
        yield f"Minimum redundancy maximum relevance (mRMR) selected {left['mrmr']}."
    if lasso := fit.lasso:
        cap = f", over a path of at most {lasso.max_features} features" if lasso.max_features else ""
        yield (
            f"LASSO logistic regression at lambda.{lasso.rule} = {lasso.lambda_:.3g} ({len(set(lasso.folds_))}-fold "
            f"cross-validation of the {'AUC' if lasso.curve_.measure == 'auc' else 'deviance'}{cap}) kept "
            f"{left['lasso']}; the rad-score is its "
            f"{'predicted probability' if protocol.rad_score == 'probability' else 'linear predictor'}."
        )


def _regressions(study: StudyResult) -> Iterator[str]:
    protocol = study.protocol
    sources = {"Clinical": "clinical variables", "CT": "CT signs", "Clinical-CT": "clinical variables and CT signs"}
    for model in study.models.values():
        if not isinstance(fit := model.fit, RegressionFit):
            continue
        if model.name != "combined":
            source = f"the {sources[model.label]}"
        else:
            if study.contest:
                yield (
                    "The CT and radiomics models were compared by cross-validated AUC on the same training folds "
                    f"({study.contest['ct']:.3f} and {study.contest['radiomics']:.3f})."
                )
            signs = protocol.ct_signs == "pooled" and study.dataset.cases.names("ct")
            partners = next(iter(study.models.values())).label if signs else "Clinical"
            score = (
                "the better one's output" if study.contest else "the rad-score" if study.radiomics else "the CT score"
            )
            source = f"{score} and the {sources[partners]}"
        screen = f"those with a univariable likelihood-ratio p below {protocol.screen_p:g} entered"
        start = "empty" if fit.too_large else protocol.stepwise_from
        yield (
            f"The {model.label} model was a logistic regression on {source}: "
            f"{screen if protocol.screen_p < 1 else 'all entered'} a stepwise search by AIC in both directions, from "
            f"the {start} model."
        )
        if fit.firth:
            yield "Because of separation, it was fitted with Firth's correction."


def _evaluation(study: StudyResult) -> Iterator[str]:
    model, protocol = study.model, study.protocol
    nested, tested = study.models[model.name].nested, study.models[model.name].auc_test is not None
    if model.prevalence != model.training_prevalence:
        yield (
            f"Risks were corrected from the training prevalence of {model.training_prevalence:.1%} to "
            f"{model.prevalence:.1%} by shifting the intercept; calibration and net benefit in the training cases were "
            "judged before this correction."
        )
    folds = (
        f"the {nested.folds} folds of '{study.roles.folds}'"
        if study.roles.folds
        else f"{nested.repeats} x {nested.folds} folds"
    )
    yield (
        f"Performance was estimated {'in the test cohort and ' if tested else ''}by nested "
        f"cross-validation of the training cohort ({folds}), with imputation and every selection step repeated inside "
        "each fold; the nested AUC is the mean over the folds."
    )
    yield (
        "AUCs have DeLong's limits and tests. Thresholds maximised Youden's index in the training cohort. Calibration "
        "was assessed by the Brier score, the calibration slope and the Hosmer-Lemeshow test, and clinical value by "
        f"decision curves of standardised net benefit with {protocol.bootstraps:,} bootstrap samples. Tests were "
        f"two-sided. The analysis used Cavum {__version__}, with random seed {protocol.seed}."
    )
