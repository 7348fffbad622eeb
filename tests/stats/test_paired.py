import numpy as np
import pytest
from scipy import stats

from cavum.stats.paired import PairedDifference, holm


def test_limits_are_those_of_the_paired_t_test():
    for seed in range(5):
        first, second = np.random.default_rng(seed).normal(size=(2, 20))
        expected = stats.ttest_rel(first, second).confidence_interval()
        assert PairedDifference.of(first - second).limits == pytest.approx(tuple(expected))


def test_equal_results_and_a_single_pair_show_no_difference():
    assert PairedDifference.of(np.zeros(6)).p == 1
    assert np.isnan(PairedDifference.of(np.ones(1)).p)


def test_holm_keeps_the_order_and_passes_over_unknowns():
    adjusted = holm(np.array([0.04, np.nan, 0.01, 0.03, 0.6]))
    assert adjusted == pytest.approx([0.09, np.nan, 0.04, 0.09, 0.6], nan_ok=True)
