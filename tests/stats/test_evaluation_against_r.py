import numpy as np
import pytest

from cavum.stats.calibration import calibration
from cavum.stats.correlation import spearman
from cavum.stats.decision_curve import decision_curve
from cavum.stats.delong import delong, paired_test, unpaired_test
from cavum.stats.fisher import fisher_test
from cavum.stats.group_tests import chi_square, expected_counts, kruskal_wallis, mann_whitney, t_test
from cavum.stats.normality import normality
from cavum.stats.roc import confusion, roc_curve
from cavum.stats.table_one import compare_categories, compare_numbers
from tests.stats.agreement import close, near, same_finding

SCORES = ["p3", "p4", "p4_tied", "ordinal"]


def columns(r, side, *names):
    table = r.scores(side)
    return [table[name].to_numpy(float) for name in ("y", *names)]


def same_confusion(counts, expected, row=0):
    near([counts.tp, counts.fp, counts.tn, counts.fn], [expected[key][row] for key in ("tp", "fp", "tn", "fn")])
    for name, share in counts.proportions().items():
        close(share.value, expected[name][row])


@pytest.mark.parametrize("side", ["train", "test"])
def test_roc_delong_and_youden_are_procs(r, side):
    results = r.results("roc")[side]
    for name in SCORES:
        (y, score), expected = columns(r, side, name), results[name]
        area, best = delong(y, score), roc_curve(y, score).youden_thresholds()
        close(
            [area.value, area.variance, *area.bounded_limits],
            [expected["auc"], expected["delong_variance"], *expected["delong_ci"]],
        )
        close(best, expected["youden"]["threshold"])
        for row, threshold in enumerate(best):
            same_confusion(confusion(y, score, threshold), expected["youden"], row)
    curve, expected = roc_curve(*columns(r, side, "p4_tied")), results["curve_p4_tied"]
    near([curve.thresholds, curve.specificity, curve.sensitivity], list(expected.values()))
    for pair, expected in results["paired"].items():
        difference = delong(*columns(r, side, *pair.split("_vs_")))
        test = paired_test(difference)
        close([test.statistic, test.p, *difference.limits], [expected["z"], expected["p"], *expected["difference_ci"]])


@pytest.mark.parametrize("name", SCORES)
def test_training_against_test_is_procs(r, name):
    results, train, test = r.results("roc"), columns(r, "train", name), columns(r, "test", name)
    finding, expected = unpaired_test(delong(*train), delong(*test)), results["unpaired_train_vs_test"][name]
    same_finding(finding, expected)
    close(finding.df, expected["df"])
    same_confusion(confusion(*test, roc_curve(*train).youden_thresholds()[0]), results["test_at_train_youden"][name])


@pytest.mark.parametrize("side", ["train", "test"])
def test_calibration_is_val_probs_and_hoslems(r, side):
    for name, expected in r.results("calibration")[side].items():
        found, indexes, hoslem = calibration(*columns(r, side, name)), expected["val_prob"], expected["hosmer_lemeshow"]
        near([found.intercept, found.slope], expected["glm_intercept_and_slope"])
        near(found.intercept_at_slope_one, expected["intercept_with_slope_one"])
        near(
            [found.brier, found.nagelkerke_r2, found.error_mean, found.error_90, found.error_max],
            [indexes[key] for key in ("Brier", "R2", "Eavg", "E90", "Emax")],
        )
        near([found.spiegelhalter.statistic, found.spiegelhalter.p], [indexes["S:z"], indexes["S:p"]])
        near([found.unreliability.statistic, found.unreliability.p], [indexes["U:Chi-sq"], indexes["U:p"]])
        occupied = np.any(hoslem["observed"], axis=1)
        near(found.hosmer_lemeshow.observed, np.array(hoslem["observed"])[occupied, 1])
        near(found.hosmer_lemeshow.expected, np.array(hoslem["expected"])[occupied, 1])
        assert found.hosmer_lemeshow.finding.df == hoslem["df"]
        if occupied.all():
            same_finding(found.hosmer_lemeshow.finding, hoslem)


@pytest.mark.parametrize("name", SCORES[:3])
def test_decision_curve_is_rmdas(r, name):
    expected, inputs = r.results("decision_curve")[name], columns(r, "test", name)
    found = decision_curve(*inputs)
    near([found.net_benefit, found.standardised], [expected["net_benefit"], expected["standardized_net_benefit"]])
    near([found.treat_all, found.treat_all_standardised], [expected["treat_all"], expected["treat_all_standardized"]])
    near(decision_curve(*inputs, treat_at_threshold=True).net_benefit, expected["net_benefit_at_or_above"])


def rows_of(r, size):
    table = r.table if size == "all" else r.table.iloc[r.results("table1")["small_rows"]]
    return table.dropna(subset="y")


@pytest.mark.parametrize("size", ["all", "small"])
def test_table_one_of_numbers_is_rs(r, size):
    table, factor = rows_of(r, size), "grade" if r.name == "lung" else "Peritonitis"
    for name, expected in r.results("table1")[size]["numeric"].items():
        recorded = [table[name][table.y == outcome].to_numpy(float) for outcome in (0, 1)]
        groups, row = [values[~np.isnan(values)] for values in recorded], compare_numbers(name, recorded)
        for values, summary, stored in zip(groups, row.groups, (expected["y0"], expected["y1"]), strict=True):
            close(
                [summary.n, summary.mean, summary.sd, *summary.quartiles],
                [stored["n"], stored["mean"], stored["sd"], *stored["quartiles"]],
            )
            same_finding(normality(values, "shapiro"), stored["shapiro"])
            same_finding(normality(values, "lilliefors"), stored["lilliefors"])
            test = normality(values, "ks")
            near([test.statistic, test.p], list(stored["ks_normal"].values()))
        same_finding(t_test(*groups, equal_variance=True), expected["student"])
        same_finding(t_test(*groups), expected["welch"])
        same_finding(mann_whitney(*groups), expected["wilcoxon_default"])
        same_finding(mann_whitney(*groups, exact=False), expected["wilcoxon_corrected"])
        same_finding(mann_whitney(*groups, exact=False, continuity=False), expected["wilcoxon_uncorrected"])
        same_finding(
            kruskal_wallis([g.dropna().to_numpy() for _, g in table.groupby(factor)[name]]), expected["kruskal"]
        )
        normal = min(expected[group]["shapiro"]["p"] for group in ("y0", "y1")) > 0.05
        same_finding(row.finding, expected["welch" if normal else "wilcoxon_default"])


def same_tests_of_counts(expected):
    counts = np.array(expected["counts"])
    near(expected_counts(counts).min(), expected["min_expected"])
    for yates, key in ((True, "chisq_default"), (False, "chisq_no_yates")):
        test = chi_square(counts, yates)
        near(test.statistic, expected[key]["statistic"])
        close(test.p, expected[key]["p"])
    close(fisher_test(counts).p, expected["fisher_p"])


@pytest.mark.parametrize("size", ["all", "small"])
def test_table_one_of_categories_is_rs(r, size):
    table = rows_of(r, size)
    for name, expected in r.results("table1")[size]["categorical"].items():
        same_tests_of_counts(expected)
        codes = table[name].map({level: code for code, level in enumerate(expected["rows"])}).astype(float)
        row = compare_categories(name, tuple(expected["rows"]), [codes[table.y == k].to_numpy() for k in (0, 1)])
        assert np.transpose([group.counts for group in row.groups]).tolist() == expected["counts"]
        if expected["min_expected"] > 0:
            close(
                row.finding.p, expected["fisher_p"] if expected["min_expected"] < 5 else expected["chisq_default"]["p"]
            )


def test_larger_tables_and_spearman_are_rs(r):
    results = r.results("table1")
    same_tests_of_counts(results["r_by_c"])
    for expected in results["spearman"]:
        rho, p = spearman(rows_of(r, "all")[expected["pair"]].dropna().to_numpy(float))
        close([rho[0, 1], p[0, 1]], [expected["rho"], expected["p"]])
