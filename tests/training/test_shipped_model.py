"""Fine-tuning and Grad-CAM start from the weights that ship."""

import numpy as np
import pytest

from cavum import api
from cavum.errors import SettingsError
from cavum.io.volumes import write_image
from cavum.metrics.overlap import dice
from cavum.segment.model import Model
from cavum.sinus.sample import sample_scan

pytest.importorskip("torch")


def test_grad_cam_of_a_sinus_lies_on_that_sinus():
    assert api.explain(sample_scan(), label="maxillary_left").share_in_mask > 0.5
    with pytest.raises(SettingsError, match="nasopharynx"):
        api.explain(sample_scan(), label="appendix")


def test_a_fine_tuned_sinus_model_keeps_its_atlas_and_its_skill(tmp_path):
    scan = sample_scan()
    airway = api.segment(scan)
    write_image(scan, tmp_path / "images" / "head.nrrd")
    write_image(airway, tmp_path / "labels" / "head.nrrd")
    settings = {"frozen_share": 0, "patch": [32, 64, 64]}
    tuned = Model.load(api.train(tmp_path, tmp_path / "model", start_from="sinus", steps=2, settings=settings).folder)
    np.testing.assert_array_equal(tuned.atlas.weight, Model.load("sinus").atlas.weight)
    assert dice(api.segment(scan, model=tuned).array > 0, airway.array > 0) > 0.9
