"""The order of a study. The models see the training cohort only; the other cohorts meet them once they are fixed."""

from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from cavum.errors import SettingsError
from cavum.io.tables import Table
from cavum.io.tables_join import join
from cavum.stats.delong import unpaired_test
from cavum.stats.formula import Formula, probability
from cavum.stats.nomogram import nomogram
from cavum.stats.risk_model import PROVENANCE, RiskModel, prevalence_shift
from cavum.study.baseline import baselines
from cavum.study.cases import Cases
from cavum.study.cautions import notes_of, warnings_of
from cavum.study.dataset import Dataset, build_dataset
from cavum.study.effects import effect_rows
from cavum.study.evaluation import OUT_OF_FOLD, CohortResult, evaluate_cohort, youden_threshold
from cavum.study.models import Fit, as_score, fit_models
from cavum.study.nested import Nested, cross_validate
from cavum.study.protocol import Protocol
from cavum.study.rad_score import RadiomicsFit
from cavum.study.regression import RegressionFit
from cavum.study.result import ModelResult, StudyResult
from cavum.study.roles import Roles
from cavum.study.rows import TEST, TRAIN
from cavum.study.signature import signature

_MOST_FEATURE_AXES = 8  # A nomogram of more radiomics features shows their rad-score instead.


# The folds run in parallel, and idle BLAS threads would spin against them.
@threadpool_limits.wrap(limits=1, user_api="blas")
def run_study(table: Table, clinical: Table | None, roles: Roles, protocol: Protocol) -> StudyResult:
    dataset = build_dataset(join(table, clinical, roles.id), roles, protocol)
    training = dataset.cohort(TRAIN)
    fitted = fit_models(training, protocol, protocol.seed)
    final = list(fitted.fits)[-1] if protocol.final_model == "combined" else protocol.final_model
    if final not in fitted.fits:
        raise SettingsError(f"final_model is {final}, and these columns give only: {', '.join(fitted.fits)}.")
    nested = cross_validate(training, protocol)

    sampled = protocol.balanced and not (roles.split or roles.folds)
    prevalence = protocol.prevalence or float((dataset.cases if sampled else training).y.mean())
    shift = prevalence_shift(float(training.y.mean()), prevalence)
    thresholds = {
        name: youden_threshold(training.y, probability(fit.formula.log_odds(training) + shift))
        for name, fit in fitted.fits.items()
    }
    cohorts = _evaluate(dataset, fitted.fits, nested, shift, thresholds, protocol)
    models = {
        name: _model_result(name, fit, training, thresholds[name], nested[name], cohorts)
        for name, fit in fitted.fits.items()
    }
    model = _risk_model(models[final], dataset, training, prevalence)
    radiomics = fitted.fits.get("radiomics")
    study = StudyResult(
        protocol=protocol,
        roles=roles,
        dataset=dataset,
        missing={name: int(np.isnan(values).sum()) for name, values in dataset.cases.items()},
        models=models,
        contest=fitted.contest,
        cohorts=cohorts,
        baselines=baselines(dataset, protocol),
        signature=signature(radiomics, dataset, protocol) if isinstance(radiomics, RadiomicsFit) else None,
        model=model,
        nomogram=nomogram(model.corrected_formula, training) if model.formula.terms else None,
    )
    passed_over = (*table.notes, *(clinical.notes if clinical else ()))
    return replace(study, warnings=tuple(warnings_of(study)), notes=(*passed_over, *notes_of(study)))


def _evaluate(
    dataset: Dataset,
    fits: dict[str, Fit],
    nested: dict[str, Nested],
    shift: float,
    thresholds: dict[str, float | None],
    protocol: Protocol,
) -> dict[str, CohortResult]:
    """Training cases are judged at their own prevalence: corrected risks are not meant for a balanced sample."""
    cohorts = {}
    for name in dataset.cohort_names:
        cases, ids = dataset.cohort(name), dataset.rows.ids[dataset.rows.cohorts == name]
        log_odds = {model: fit.formula.log_odds(cases) for model, fit in fits.items()}
        corrected = {model: values + shift for model, values in log_odds.items()}
        risks = {model: probability(values) for model, values in corrected.items()}
        judged = log_odds if name == TRAIN else corrected
        cohorts[name] = evaluate_cohort(name, ids, cases.y, risks, judged, thresholds, protocol)
    if not any(cohort.performance for name, cohort in cohorts.items() if name != TRAIN):
        log_odds = {model: result.log_odds for model, result in nested.items()}
        risks = {model: probability(values + shift) for model, values in log_odds.items()}
        ids, y = cohorts[TRAIN].ids, cohorts[TRAIN].y
        cohorts[OUT_OF_FOLD] = evaluate_cohort(OUT_OF_FOLD, ids, y, risks, log_odds, {}, protocol)
    return cohorts


def _model_result(
    name: str, fit: Fit, training: Cases, threshold: float | None, nested: Nested, cohorts: dict[str, CohortResult]
) -> ModelResult:
    areas = {cohort.name: cohort.performance[name].auc for cohort in cohorts.values() if cohort.performance}
    pooled = name == "clinical" and training.names("ct")
    return ModelResult(
        name=name,
        label="Clinical-CT" if pooled else "CT" if name == "ct" else name.capitalize(),
        fit=fit,
        threshold=threshold,
        auc_train=areas[TRAIN].value,
        auc_test=areas[TEST].value if TEST in areas else None,
        nested=nested,
        effects=tuple(effect_rows(fit, training)) if isinstance(fit, RegressionFit) else (),
        against_training={
            cohort: unpaired_test(areas[TRAIN], area)
            for cohort, area in areas.items()
            if cohort not in (TRAIN, OUT_OF_FOLD)
        },
    )


def _risk_model(final: ModelResult, dataset: Dataset, training: Cases, prevalence: float) -> RiskModel:
    formula, outcome = final.fit.formula, dataset.rows.outcome
    if final.name == "radiomics" and len(formula.terms) > _MOST_FEATURE_AXES:
        formula = Formula(0.0, (as_score("radiomics", formula, training, as_probability=False),))
    reads_features = any(training.predictors[name].group == "radiomics" for name in final.features)
    return RiskModel(
        name=final.name,
        outcome=outcome.column,
        event=outcome.event,
        non_event=outcome.non_event,
        formula=formula,
        training_prevalence=float(training.y.mean()),
        prevalence=prevalence,
        threshold=final.threshold,
        id_column=dataset.id_column,
        features=dataset.provenance if reads_features else dict.fromkeys(PROVENANCE),
    )
