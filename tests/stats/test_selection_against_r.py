import json

import numpy as np
import pytest

from cavum.stats.correlation import uncorrelated_features
from cavum.stats.estimators import CorrelationFilter, LassoCV, Mrmr, ZScore
from cavum.stats.icc import icc
from cavum.stats.lasso import cross_validate_lasso, lasso_path
from cavum.stats.mrmr import mrmr
from tests.stats.agreement import close, lasso_objective, near


def test_lasso_path_is_glmnets_converged_one(r):
    x, expected = r.lasso_inputs()[0], r.results("lasso_path")["tight"]
    path = lasso_path(x, r.y)
    close(path.lambdas, expected["lambda"], 1e-10)
    near(lasso_objective(path, x, r.y), expected["objective"], 1e-8)
    near(path.deviance_explained, expected["dev_ratio"])
    between = expected["coef_at_0.065"]
    near(path.log_odds(x, [0.065])[:, 0], between["intercept"] + x[:, between["index"]] @ between["value"], 1e-4)


def same_cross_validation(curve, test, expected):
    assert (curve.index_min, curve.index_1se) == (expected["index_min"], expected["index_1se"])
    near(curve.mean, expected["cvm"], 2e-4)
    near(curve.standard_error, expected["cvsd"], 2e-4)
    for rule in ("min", "1se"):
        near(curve.path.log_odds(test, [expected[f"lambda_{rule}"]])[:, 0], expected[f"test_link_{rule}"], 1e-3)


@pytest.mark.parametrize("case", ["deviance_fold10", "auc_fold10", "deviance_fold5", "deviance_fold10_given_lambda"])
def test_cross_validated_lasso_chooses_glmnets_lambdas(r, case):
    (x, test), expected = r.lasso_inputs(), r.results("lasso_cv")[case]["tight"]
    measure, folds, *given = case.split("_")
    curve = cross_validate_lasso(x, r.y, r.train[folds].to_numpy(), measure, expected["lambda"] if given else None)
    same_cross_validation(curve, test, expected)


@pytest.mark.parametrize("limit", ["0.99", "0.90"])
def test_correlation_filter_keeps_what_r_keeps(lung, limit):
    kept = uncorrelated_features(lung.lasso_inputs()[0], float(limit))
    assert kept.tolist() == lung.results("selection")[f"kept_{limit}"]


@pytest.mark.parametrize(("relevance", "outcome"), [("pearson", "numeric"), ("concordance", "ordered")])
def test_mrmr_follows_mrmre(lung, relevance, outcome):
    expected = lung.results("selection")[f"mrmr_{outcome}_outcome"]
    chosen, scores = mrmr(lung.lasso_inputs()[0], lung.y, 50, relevance)
    twins = {122: 109, 773: 760}
    assert [twins.get(j, j) for j in chosen] == [twins.get(j, j) for j in expected["index"]]
    near(scores, expected["score"], 1e-10)


@pytest.mark.parametrize(
    ("case", "selector", "folds"),
    [("filter_then_lasso", CorrelationFilter(0.99), "fold5"), ("mrmr_then_lasso", Mrmr(50), "fold10")],
)
def test_chained_steps_give_rs_model(lung, case, selector, folds):
    x, test = lung.lasso_inputs()
    for step in (ZScore(), selector):
        x, test = step.fit_transform(x, lung.y), step.transform(test)
    lasso, expected = LassoCV().fit(x, lung.y, lung.train[folds]), lung.results("selection")[case]["tight"]
    same_cross_validation(lasso.curve_, test, expected)
    assert lasso.selected_.tolist() == expected["coef_min"]["index"]
    near(lasso.coef_[lasso.selected_], expected["coef_min"]["value"], 1e-4)


def test_all_six_iccs_are_psychs(lung):
    ratings = {name: rows[["reader1", "reader2"]] for name, rows in lung.csv("two_readers").groupby("feature")}
    ratings["shrout_fleiss"] = lung.csv("shrout_fleiss")
    for name, results in json.loads((lung.folder / "icc.json").read_text()).items():
        expected = results["anova"]
        for row, form in enumerate(expected["type"]):
            found = icc(ratings[name].to_numpy(float), form)
            near([found.value, found.low, found.high, found.p], [expected[k][row] for k in ("icc", "low", "high", "p")])
            assert found.df == (expected["df1"][row], expected["df2"][row])
            if name != "identical":  # Its F is rounding noise.
                close(found.f, expected["F"][row])
    assert np.isnan(icc(np.full((5, 2), 0.1)).value)
