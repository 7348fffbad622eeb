"""Seeded random tables, awkward on purpose, against definitions and slow twins. None needs the reference data."""

import itertools
import math

import numpy as np
import pytest
from scipy import optimize, special, stats
from sklearn.base import clone, is_classifier
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

from cavum.errors import UnsuitableError
from cavum.stats.correlation import uncorrelated_features
from cavum.stats.decision_curve import decision_curve
from cavum.stats.delong import delong, paired_test
from cavum.stats.estimators import CorrelationFilter, IccFilter, LassoCV, Mrmr, ZScore
from cavum.stats.fisher import fisher_test
from cavum.stats.folds import random_training_rows, stratified_folds
from cavum.stats.icc import icc
from cavum.stats.lasso import lasso_path
from cavum.stats.logistic import fit_logistic
from cavum.stats.odds_ratios import effects
from cavum.stats.precision_recall import precision_recall
from cavum.stats.roc import Proportion, auc, roc_curve
from cavum.stats.stepwise import Candidates


def awkward_table(seed, most_features=150):
    """Correlated, duplicated, constant, binary and long-tailed columns on wild scales; often separable."""
    random = np.random.default_rng(seed)
    n, p = random.integers(15, 140), random.integers(6, most_features)
    x = random.normal(size=(n, 3)) @ random.normal(size=(3, p)) + 10 ** random.uniform(-3, 1) * random.normal(
        size=(n, p)
    )
    y = (random.random(n) < special.expit(random.choice([0, 1, 20]) * x[:, 0] / x[:, 0].std() - seed % 3)).astype(float)
    y[:4] = 0, 0, 1, 1
    x[:, 1], x[:, 2], x[:, 3] = -3 * x[:, 0], 0.1, x[:, 0] + 1e-7 * random.normal(size=n)
    x[:, 5::7] = np.exp(2 * x[:, 5::7] / x[:, 5::7].std(axis=0))
    x[:, 4::5] = x[:, 4::5] > 1
    return (x + random.choice([0, 1e4], p)) * 10.0 ** random.integers(-6, 7, p), y


def worst_lasso_violation(x, y):
    path = lasso_path(x, y)
    varying = np.ptp(x, axis=0) > 0
    centred = x - x.mean(axis=0)
    eta = centred @ path.coefficients.T + (path.intercepts + path.coefficients @ x.mean(axis=0))
    residuals = y[:, None] - special.expit(eta)
    gradient = residuals.T @ (centred[:, varying] / x[:, varying].std(axis=0)) / len(y)
    signs, bounds = np.sign(path.coefficients[:, varying]), path.lambdas[:, None]
    assert not path.coefficients[:, ~varying].any() and not path.coefficients[0].any()
    violations = np.where(signs, abs(gradient - bounds * signs), abs(gradient) - bounds)
    return max(violations.max(), abs(residuals.mean(axis=0)).max())


def test_lasso_meets_the_optimality_conditions():
    assert all(worst_lasso_violation(*awkward_table(seed)) < 5e-8 for seed in range(150))


def test_lasso_path_ends_before_too_many_features():
    x, y = awkward_table(4)
    whole, capped = lasso_path(x, y), lasso_path(x, y, max_features=3)
    assert capped.sizes.max() <= 3 < whole.sizes[len(capped.lambdas)]


def separable(x, y):
    """By linear programming: some direction puts no case on the wrong side, and one on the right side."""
    signed = np.column_stack([np.ones(len(y)), x]) * (2 * y - 1)[:, None]
    return -optimize.linprog(-signed.sum(axis=0), -signed, np.zeros(len(y)), bounds=(-1, 1)).fun > 1e-6


def small_design(seed):
    random = np.random.default_rng(seed)
    n = random.integers(12, 50)
    x = np.column_stack([random.normal(size=(n, 2)), random.permutation(n) < random.integers(1, 6)])
    y = (random.random(n) < special.expit(random.choice([0.5, 4]) * x[:, 0])).astype(float)
    y[:2] = 0, 1
    return x, y


def test_separation_is_found_exactly_when_it_is_there():
    truth = [separable(*small_design(seed)) for seed in range(150)]
    assert 30 < sum(truth) < 120
    assert [fit_logistic(*small_design(seed)).separated for seed in range(150)] == truth


def test_limits_are_finite_and_hold_the_estimate_also_under_separation():
    for seed in range(12):
        for effect in effects(*small_design(seed)):
            assert -1e3 < effect.profile_limits[0] < effect.coefficient < effect.profile_limits[1] < 1e3


def test_firth_adds_a_half_to_each_cell_of_a_two_by_two_table():
    x, y = np.repeat([0.0, 0, 1], [12, 5, 7])[:, None], np.repeat([0.0, 1, 1], [12, 5, 7])
    assert effects(x, y)[1].odds_ratio[0] == pytest.approx(12.5 * 7.5 / (5.5 * 0.5), rel=1e-7)


def test_stepwise_ends_where_no_single_change_helps_and_never_takes_a_copy():
    for seed in range(10):
        random = np.random.default_rng(seed)
        x = random.normal(size=(90, 6))
        y = (random.random(90) < special.expit(x[:, 0] + 0.4 * x[:, 1])).astype(float)
        terms = {f"x{j}": x[:, [j]] for j in range(6)}
        candidates = Candidates(terms | {"copy": 2 * x[:, [0]]}, y)
        last = candidates.stepwise(candidates.independent([*terms, "copy"]), [*terms, "copy"])[-1]
        assert "copy" not in last.terms
        for name in terms:
            others = sorted(set(last.terms) ^ {name})
            assert fit_logistic(x[:, [int(n[1]) for n in others]], y).deviance + 2 * len(others) + 2 > last.aic


def test_correlation_filter_is_the_plain_greedy_one():
    x = awkward_table(1, most_features=700)[0]
    varying, kept = np.flatnonzero(np.ptp(x, axis=0)), []
    r = abs(np.corrcoef(x[:, varying].T))
    for j in range(len(varying)):
        if (r[j, kept] <= 0.95).all():
            kept.append(j)
    assert x.shape[1] > 300
    assert uncorrelated_features(x, 0.95).tolist() == varying[kept].tolist()


def test_auc_average_precision_and_delong_follow_their_definitions():
    for seed in range(20):
        random = np.random.default_rng(seed)
        y = random.permutation(40) < 13
        score = (random.normal(size=40) + y).round(seed % 3)
        wins = np.sign(score[y][:, None] - score[~y]) / 2 + 0.5
        assert auc(y, score) == pytest.approx(roc_auc_score(y, score))
        assert delong(y, score).variance == pytest.approx(wins.mean(1).var(ddof=1) / 13 + wins.mean(0).var(ddof=1) / 27)
        assert precision_recall(roc_curve(y, score)).average_precision == pytest.approx(
            average_precision_score(y, score)
        )
        assert paired_test(delong(y, score, 2 * score)).p == 1


def test_wilson_limits_are_scipys():
    for count in (0, 3, 20):
        assert Proportion(count, 20).limits == pytest.approx(stats.binomtest(count, 20).proportion_ci(method="wilson"))


def test_decision_curve_band_is_that_of_resampling_cases():
    random = np.random.default_rng(0)
    risk = random.random(150)
    y = random.random(150) < risk
    drawn = random.integers(150, size=(4000, 150))
    benefit = ((risk[drawn] > 0.3) * np.where(y[drawn], 1, -3 / 7)).sum(axis=1) / y[drawn].sum(axis=1)
    curve = decision_curve(y, risk, 4000)
    assert [curve.low[29], curve.high[29]] == pytest.approx(np.quantile(benefit, [0.025, 0.975]), abs=0.015)


@pytest.mark.parametrize("shape", [(2, 2), (2, 5), (3, 3), (4, 2)])
def test_fishers_test_sums_every_table_that_is_no_likelier(shape):
    counts = np.random.default_rng(sum(shape)).integers(1, 5, shape)
    rows, columns = counts.sum(axis=1), counts.sum(axis=0)
    law, chances = stats.random_table(rows, columns), []
    for free in itertools.product(*(range(min(r, c) + 1) for r in rows[:-1] for c in columns[:-1])):
        table = np.reshape(free, (shape[0] - 1, shape[1] - 1))
        table = np.column_stack([table, rows[:-1] - table.sum(axis=1)])
        table = np.vstack([table, columns - table.sum(axis=0)])
        if table.min() >= 0:
            chances.append(law.pmf(table))
    exact = math.fsum(chance for chance in chances if chance <= law.pmf(counts) * (1 + 1e-7))
    assert fisher_test(counts).p == pytest.approx(exact, rel=1e-9)
    drawn = fisher_test(counts, max_work=0)
    assert "Monte Carlo" in drawn.test and drawn.p == pytest.approx(exact, abs=0.01)


def test_iccs_are_those_printed_by_shrout_and_fleiss():
    ratings = np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]], float)
    found = [icc(ratings, form).value for form in ("ICC1", "ICC2", "ICC3", "ICC1k", "ICC2k", "ICC3k")]
    assert found == pytest.approx([0.17, 0.29, 0.71, 0.44, 0.62, 0.91], abs=0.005)


def test_splits_keep_patients_whole_and_give_the_papers_numbers():
    random = np.random.default_rng(0)
    y = np.repeat([0, 1], [76, 258])
    assert np.bincount(y[random_training_rows(y, np.arange(334), 0.3, True, random)]).tolist() == [53, 53]
    y = np.repeat([0, 1], [109, 102])
    assert random_training_rows(y, np.arange(211), 0.3, False, random).sum() == 147
    for _ in range(20):
        patients, y = random.integers(40, size=100), random.random(100) < 0.3
        folds = stratified_folds(y, patients, 5, random)
        for sides in (folds, random_training_rows(y, patients, 0.3, False, random)):
            assert len(set(zip(patients, sides, strict=True))) == len(set(patients))
        assert all(0 < y[folds == fold].mean() < 1 for fold in range(5))


def test_the_steps_work_in_a_scikit_learn_pipeline():
    random = np.random.default_rng(0)
    x = random.normal(size=(120, 30))
    y = np.where(2 * x[:, 3] + random.normal(size=120) > 0, "sick", "well")
    again = x + random.normal(size=x.shape) * np.where(np.arange(30) == 7, 5, 0.01)
    steps = make_pipeline(IccFilter(), ZScore(), CorrelationFilter(), Mrmr(10), LassoCV("1se", 5))
    repeats = {"iccfilter__repeats": again[:, None]}
    assert is_classifier(steps)
    assert cross_val_score(steps, x, y, scoring="roc_auc", params=repeats).mean() > 0.85
    best = GridSearchCV(clone(steps), {"mrmr__count": [1, 5]}, cv=3).fit(x, y, **repeats).best_estimator_
    assert "x3" in best.get_feature_names_out() and not best[0].get_support()[7]
    assert set(best.predict(x)) == {"sick", "well"}
    with pytest.raises(UnsuitableError, match="30 features, not 29"):
        best.predict(x[:, 1:])
    with pytest.raises(UnsuitableError, match="Impute"):
        ZScore().fit([[1.0], [np.nan]])
