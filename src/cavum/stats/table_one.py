"""A row of a paper's Table 1: a variable summarised by group, with the test that suits it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cavum.stats.fisher import fisher_test
from cavum.stats.group_tests import anova, chi_square, expected_counts, kruskal_wallis, mann_whitney, t_test
from cavum.stats.inference import Finding
from cavum.stats.normality import Normality, normality

_NO_TEST = Finding("", math.nan, math.nan)


@dataclass(frozen=True)
class Summary:
    n: int
    missing: int
    mean: float = math.nan
    sd: float = math.nan
    quartiles: tuple[float, ...] = (math.nan,) * 3
    counts: tuple[int, ...] = ()
    percentages: tuple[float, ...] = ()


@dataclass(frozen=True)
class Comparison:
    name: str
    levels: tuple[str, ...]
    """Empty for a number."""
    normal: bool
    overall: Summary
    groups: tuple[Summary, ...]
    finding: Finding


def compare_numbers(
    name: str, groups: Sequence[np.ndarray], method: Normality = "shapiro", equal_variance: bool = False
) -> Comparison:
    """A t test or ANOVA if every group passes as normal at 0.05; otherwise a rank test. NaN is missing."""
    known = [values[~np.isnan(values)] for values in groups if not np.isnan(values).all()]
    normal = all(normality(values, method).p > 0.05 for values in known)
    if len(known) < 2:
        finding = _NO_TEST
    elif len(known) == 2:
        finding = t_test(known[0], known[1], equal_variance) if normal else mann_whitney(known[0], known[1])
    else:
        finding = anova(known) if normal else kruskal_wallis(known)
    return Comparison(name, (), normal, _numbers(np.concatenate(groups)), tuple(map(_numbers, groups)), finding)


def compare_categories(name: str, levels: tuple[str, ...], groups: Sequence[np.ndarray]) -> Comparison:
    """Fisher's test if an expected count is below 5; otherwise chi-square. Values index `levels`; NaN is missing."""
    summaries = tuple(_categories(codes, len(levels)) for codes in groups)
    counts = np.array([summary.counts for summary in summaries])
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        finding = _NO_TEST
    else:
        finding = fisher_test(counts, 5e6) if expected_counts(counts).min() < 5 else chi_square(counts)
    return Comparison(name, levels, False, _categories(np.concatenate(groups), len(levels)), summaries, finding)


def _numbers(values: np.ndarray) -> Summary:
    known = values[~np.isnan(values)]
    if not len(known):
        return Summary(0, len(values))
    sd = float(known.std(ddof=1)) if len(known) > 1 else math.nan
    quartiles = tuple(np.quantile(known, [0.25, 0.5, 0.75]).tolist())
    return Summary(len(known), len(values) - len(known), float(known.mean()), sd, quartiles)


def _categories(codes: np.ndarray, levels: int) -> Summary:
    counts = np.bincount(codes[~np.isnan(codes)].astype(int), minlength=levels).tolist()
    n = sum(counts)
    shares = tuple(100 * count / n if n else math.nan for count in counts)
    return Summary(n, len(codes) - n, counts=tuple(counts), percentages=shares)
