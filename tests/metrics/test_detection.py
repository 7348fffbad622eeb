import numpy as np
import pytest

from cavum.metrics.detection import Detection
from cavum.metrics.overlap import Overlap


def test_boxes_pair_from_the_threshold_and_only_on_their_own_slice():
    predicted, truth = np.zeros((2, 3, 20, 30), bool)
    truth[0, :10, :10] = truth[0, :4, 20:24] = truth[1, 5:9, 5:9] = True
    predicted[0, :10, :5] = predicted[0, :4, 22:26] = predicted[2, 5:9, 5:9] = True
    assert Detection.of(predicted, truth, 0.5) == Detection(Overlap(3, 3, 1), 0.5)
    assert Detection.of(predicted, truth, 0.3).iou == pytest.approx((1 / 2 + 1 / 3) / 2)


def test_an_outline_is_judged_by_its_box():
    assert Detection.of(np.eye(6, dtype=bool)[None], np.ones((1, 6, 6), bool), 1).boxes.dice == 1


def test_pairs_are_symmetric_and_fall_with_the_threshold():
    for seed in range(20):
        first, second = np.random.default_rng(seed).random((2, 2, 16, 16)) < 0.25
        pairs = [Detection.of(first, second, least).boxes.shared for least in (0.05, 0.3, 0.6)]
        assert pairs == sorted(pairs, reverse=True)
        back = Detection.of(second, first, 0.05).boxes
        assert 0 < pairs[0] == back.shared <= min(back.predicted, back.truth)
