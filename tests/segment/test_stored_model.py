"""`model_v1` is a tiny model in format 1, trained on synthetic balls. Every later version must still use it."""

from pathlib import Path

import pytest

from cavum import api
from cavum.io.masks import read_mask
from cavum.metrics.overlap import dice
from tests.training.conftest import write_balls

STORED = Path(__file__).with_name("model_v1")


def test_a_stored_model_still_segments(tmp_path):
    write_balls(tmp_path)
    found = api.segment(tmp_path / "images/c0_0000.nii.gz", model=STORED).array
    truth = read_mask(tmp_path / "labels/c0.nii.gz").array
    assert min(dice(found == value, truth == value) for value in (1, 2)) > 0.85


def test_a_stored_model_can_still_be_fine_tuned(tmp_path):
    pytest.importorskip("torch")
    tuned = api.train(write_balls(tmp_path), tmp_path / "tuned", start_from=STORED, steps=2)
    assert min(tuned.validation_dice.values()) > 0.7
