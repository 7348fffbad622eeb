import numpy as np
import pytest

from cavum.sinus.lund_mackay import Range, kennedy, lund_mackay, total


@pytest.mark.parametrize(
    ("percent", "score", "grade"),
    [(0, 0, 0), (2.9, 0, 0), (3, 1, 1), (25, 1, 1), (25.1, 1, 2), (50.1, 1, 3), (75.1, 1, 4), (97, 1, 4), (97.1, 2, 5)],
)
def test_scores_change_at_the_stated_thresholds(percent, score, grade):
    assert (lund_mackay(percent), kennedy(percent)) == (score, grade)


@pytest.mark.parametrize(
    ("status", "score", "expected"),
    [
        ("measured", 1, Range(1, 1)),
        ("absent", 0, Range(0, 0)),
        ("not_in_view", None, Range(0, 2)),
        ("indeterminate", None, Range(0, 2)),
        ("cut_off", 0, Range(0, 1)),
        ("cut_off", 2, Range(1, 2)),
    ],
)
def test_a_region_that_cannot_be_judged_never_counts_as_clear(status, score, expected):
    assert total([(status, score)], 2) == expected


def test_hiding_regions_gives_a_range_that_holds_the_true_total():
    rng = np.random.default_rng(0)
    for _ in range(200):
        true = rng.integers(0, 3, 12).tolist()
        statuses = rng.choice(["measured", "cut_off", "not_in_view"], 12)
        found = total([(s, None if s == "not_in_view" else t) for s, t in zip(statuses, true, strict=True)], 2)
        assert 0 <= found.min <= sum(true) <= found.max <= 24
        assert (found.min == found.max) == all(statuses == "measured")
