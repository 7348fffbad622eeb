"""A study as `result.json`. It holds counts, never a patient's id."""

import math
from dataclasses import asdict
from typing import Any

from cavum import __version__
from cavum.stats.risk_model import formula_to_json
from cavum.study.evaluation import Performance
from cavum.study.rad_score import RadiomicsFit
from cavum.study.result import ModelResult, StudyResult

FORMAT_VERSION = 1


def result_document(study: StudyResult, files: list[str]) -> dict[str, Any]:
    dataset, model = study.dataset, study.model
    return _without_nan(
        {
            "format_version": FORMAT_VERSION,
            "software": {"name": "cavum", "version": __version__},
            "settings": {"protocol": asdict(study.protocol), "columns": asdict(study.roles)},
            "outcome": {"column": model.outcome, "event": model.event, "non_event": model.non_event},
            "warnings": study.warnings,
            "notes": study.notes,
            "cohorts": {name: {"cases": len(c.y), "events": c.events} for name, c in study.cohorts.items()},
            "rows_left_out": {reason: len(ids) for reason, ids in dataset.rows.left_out.items()},
            "final_model": model.name,
            "training_prevalence": model.training_prevalence,
            "prevalence": model.prevalence,
            "models": {name: _model(result, study) for name, result in study.models.items()},
            "nomogram": study.nomogram and asdict(study.nomogram),
            "columns": {group: dataset.cases.names(group) for group in ("clinical", "ct", "radiomics")},
            "held_out": {column.name: column.held_out for column in dataset.columns if column.held_out},
            "missing": {name: count for name, count in study.missing.items() if count},
            "files": files,
        }
    )


def _model(model: ModelResult, study: StudyResult) -> dict[str, Any]:
    fit = model.fit
    if isinstance(fit, RadiomicsFit):
        selection = {"features_left": fit.remaining, "lambda": fit.lasso and fit.lasso.lambda_}
    else:
        selection = {"firth": fit.firth, "aic_of_search": fit.steps[-1].aic}
    return {
        "features": model.features,
        "auc_train": model.auc_train,
        "auc_test": model.auc_test,
        "auc_cv": model.auc_cv,
        "auc_cv_sd": model.nested.sd,
        "threshold": model.threshold,
        **selection,
        "formula": formula_to_json(fit.formula),
        "selection_frequency": model.nested.frequency,
        "cohorts": {
            name: _performance(c.performance[model.name]) for name, c in study.cohorts.items() if c.performance
        },
    }


def _performance(found: Performance) -> dict[str, Any]:
    shares = found.confusion.proportions() if found.confusion else {}
    return {
        "auc": found.auc.value,
        "auc_limits": found.auc.bounded_limits,
        **{name: share.value for name, share in shares.items()},
        "confusion": found.confusion and asdict(found.confusion),
        "average_precision": found.precision_recall.average_precision,
        "brier": found.calibration.brier,
        "calibration_slope": found.calibration.slope,
        "hosmer_lemeshow_p": found.calibration.hosmer_lemeshow.finding.p,
    }


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
