import json

import numpy as np
import pytest

from cavum.stats.firth import fit_firth
from cavum.stats.formula import Category, Formula, Number
from cavum.stats.logistic import fit_logistic
from cavum.stats.nomogram import nomogram
from cavum.stats.odds_ratios import effects
from cavum.stats.stepwise import Candidates
from cavum.stats.vif import variance_inflation
from tests.stats.agreement import close, near


def test_odds_ratios_and_limits_are_glms(r):
    results = r.results("logistic")
    for model in [results["full"], results["model3"], results["model4"], *results["univariable"].values()]:
        x, expected = r.design(model["formula"]), model["tight"]
        found = effects(x, r.y)
        assert not any(effect.firth for effect in found)
        close(fit_logistic(x, r.y).deviance, expected["deviance"], 1e-10)
        close([e.coefficient for e in found], expected["coef"])
        close([e.standard_error for e in found], expected["se"])
        near([e.p for e in found], expected["p"])
        close(
            np.transpose([e.wald_limits for e in found]),
            np.log([expected["or_wald_low"], expected["or_wald_high"]]),
            1e-5,
        )
        close(
            np.transpose([e.odds_ratio[1:] for e in found]), [model[f"or_profile_exact_{s}"] for s in ("low", "high")]
        )


@pytest.mark.parametrize("start", ["full", "null"])
def test_stepwise_takes_stepaics_steps(r, start):
    results = r.results("logistic")
    terms, expected = r.terms(results["full"]["formula"]), results[f"stepwise_from_{start}"]
    steps = Candidates(terms, r.y).stepwise(list(terms) if start == "full" else [], list(terms))
    assert [step.change for step in steps] == expected["step"]
    near([step.aic for step in steps], expected["aic"])


def test_vif_is_cars(r):
    results = r.results("logistic")
    for name, expected in results["vif"].items():
        formula = results[name]["formula"]
        widths = [block.shape[1] for block in r.terms(formula).values()]
        found = variance_inflation(fit_logistic(r.design(formula), r.y).covariance, widths)
        close(found, expected.get("gvif") or expected["vif"], 1e-4)  # R's are from the default fit, not the tight one.


@pytest.mark.parametrize("case", ["complete", "quasi"])
def test_separated_data_get_logistfs_estimates(lung, case):
    table, stored = lung.csv("separated"), json.loads((lung.folder / "firth.json").read_text())[case]
    expected = stored["tight"]
    x, y = table[expected["term"][1:]].to_numpy(float), table[f"y_{case}"].to_numpy(float)
    found = effects(x, y)
    assert all(effect.firth for effect in found)
    close(
        [[e.coefficient, e.standard_error, e.p] for e in found],
        np.transpose([expected[k] for k in ("coef", "se", "p")]),
    )
    close(fit_firth(x, y).deviance, -2 * expected["penalized_loglik"]["full"])
    if expected["ci_low"]:
        close(np.transpose([e.profile_limits for e in found]), [expected["ci_low"], expected["ci_high"]])


@pytest.mark.parametrize("axes", ["default_axes", "data_range_axes"])
@pytest.mark.parametrize("model", ["model3", "model4"])
def test_nomogram_has_rmss_scales(r, model, axes):
    stored = r.results("nomogram")[model]
    weights = iter(fit_logistic(r.design("y ~ " + " + ".join(stored["variables"])), r.y).coefficients)
    intercept, terms, values = next(weights), [], {}
    for name in stored["variables"]:
        if r.train[name].dtype.kind in "fi":
            values[name] = r.train[name].to_numpy(float)
            terms.append(Number(name, next(weights), 0, r.train[name].min(), r.train[name].max()))
        else:
            values[name] = r.train[name].map(r.levels(name).index).to_numpy(float)
            terms.append(Category(name, tuple(r.levels(name)), (0, *(next(weights) for _ in r.levels(name)[1:])), 0))
    found, expected = nomogram(Formula(intercept, tuple(terms)), values, axes == "default_axes"), stored[axes]
    close(found.points_per_log_odds, expected["points_per_unit_of_log_odds"])
    close(found.log_odds_at_zero, expected["log_odds_at_zero_points"])
    for axis in found.axes:
        assert list(axis.ticks) == expected["axes"][axis.name]["value"]
        near(axis.points, expected["axes"][axis.name]["points"])
    assert list(found.total_ticks) == expected["total_points_ticks"]
    near(found.risks, expected["risk"])
    near(found.points_at_risks, expected["total_points_at_risk"], 1e-3)  # rms interpolates these.
