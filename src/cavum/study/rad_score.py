"""The radiomics model: ICC filter, z-score, correlation filter, mRMR and LASSO, each fitted on the cases given."""

from dataclasses import dataclass

import numpy as np

from cavum.stats.estimators import CorrelationFilter, IccFilter, LassoCV, Mrmr, ZScore
from cavum.stats.formula import Formula, Number
from cavum.study.cases import Cases
from cavum.study.predictors import filled, typical
from cavum.study.protocol import Protocol


@dataclass(frozen=True)
class RadiomicsFit:
    formula: Formula
    """On the features' own scales."""
    remaining: dict[str, int]
    """How many features were left after each step that ran."""
    agreement: dict[int, np.ndarray]
    """For each repeated reading, the ICC and its limits for every feature."""
    lasso: LassoCV | None
    """Fitted on z-scores. None if no feature reached it."""


def fit_radiomics(cases: Cases, protocol: Protocol, seed: int) -> RadiomicsFit:
    names = np.array(cases.names("radiomics"), dtype=object)
    x = cases.matrix[: len(names)].T
    if np.isnan(x).any():
        x = np.array([filled(column, False) for column in x.T]).T
    kept, remaining = np.arange(len(names)), {"start": len(names)}
    agreement = {}
    if cases.repeats.shape[1]:
        reliable = IccFilter(protocol.icc_limit, protocol.icc_form).fit(x, repeats=cases.repeats)
        agreement = reliable.agreement_
        if agreement and protocol.icc_filter:
            kept, x = reliable.selected_, reliable.transform(x)
            remaining["icc"] = len(kept)
    # Both filters are blind to scale, so only the features that pass them need to be z-scored.
    filters: dict[str, CorrelationFilter | Mrmr] = {}
    if protocol.correlation_limit is not None:
        filters["correlation"] = CorrelationFilter(protocol.correlation_limit)
    if protocol.mrmr_features is not None:
        filters["mrmr"] = Mrmr(protocol.mrmr_features, protocol.mrmr_relevance)
    for step, selector in filters.items():
        chosen = selector.fit(x, cases.y).selected_
        kept, x = kept[chosen], x[:, chosen]
        remaining[step] = len(kept)
    if not len(kept):
        return RadiomicsFit(
            Formula(float(np.log(cases.y.mean() / (1 - cases.y.mean()))), ()), remaining, agreement, None
        )
    z = ZScore().fit(x)
    lasso = LassoCV(protocol.lasso_rule, protocol.lasso_folds, protocol.lasso_measure, protocol.lasso_max_features)
    lasso.fit(z.transform(x), cases.y, cases.fold_numbers(protocol.lasso_folds, seed))
    remaining["lasso"] = len(lasso.selected_)
    weights = lasso.coef_ / z.scale_
    terms = tuple(
        Number(name, float(weights[j]), typical(cases[name], False), float(x[:, j].min()), float(x[:, j].max()))
        for j, name in zip(lasso.selected_, names[kept[lasso.selected_]], strict=True)
    )
    formula = Formula(float(lasso.intercept_ - weights @ z.mean_), terms)
    return RadiomicsFit(formula, remaining, agreement, lasso)
