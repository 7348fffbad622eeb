"""Tests of a difference between groups, with R's defaults."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import stats

from cavum.stats.inference import Finding


def t_test(first: np.ndarray, second: np.ndarray, equal_variance: bool = False) -> Finding:
    result = stats.ttest_ind(first, second, equal_var=equal_variance)
    return Finding(
        "Student t" if equal_variance else "Welch t", *map(float, (result.statistic, result.pvalue, result.df))
    )


def mann_whitney(first: np.ndarray, second: np.ndarray, exact: bool = True, continuity: bool = True) -> Finding:
    """Wilcoxon's rank-sum test. It is exact only with fewer than 50 in each group and no ties."""
    distinct = len(np.union1d(first, second))
    if distinct == 1:
        return Finding("Mann-Whitney U", math.nan, math.nan)
    exact = exact and max(len(first), len(second)) < 50 and distinct == len(first) + len(second)
    result = stats.mannwhitneyu(first, second, use_continuity=continuity, method="exact" if exact else "asymptotic")
    return Finding("Mann-Whitney U", float(result.statistic), float(result.pvalue))


def kruskal_wallis(groups: Sequence[np.ndarray]) -> Finding:
    statistic, p = stats.kruskal(*groups) if np.ptp(np.concatenate(groups)) else (math.nan, math.nan)
    return Finding("Kruskal-Wallis", float(statistic), float(p), len(groups) - 1)


def anova(groups: Sequence[np.ndarray]) -> Finding:
    statistic, p = stats.f_oneway(*groups)
    return Finding("ANOVA", float(statistic), float(p), len(groups) - 1)


def expected_counts(counts: np.ndarray) -> np.ndarray:
    return np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()


def chi_square(counts: np.ndarray, yates: bool = True) -> Finding:
    """Yates' correction applies to a 2 x 2 table only. An empty row or column gives NaN."""
    name = "Chi-square (Yates)" if yates and counts.shape == (2, 2) else "Chi-square"
    if not expected_counts(counts).all():
        return Finding(name, math.nan, math.nan)
    result = stats.chi2_contingency(counts, correction=yates)
    return Finding(name, float(result.statistic), float(result.pvalue), int(result.dof))
