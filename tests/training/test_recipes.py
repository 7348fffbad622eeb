"""Each recipe, narrowed and hurried, learns a small task. Its model is then exported, run and explained."""

import csv
import shutil

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from cavum import api
from cavum.io.masks import read_mask
from cavum.io.scans import read_scan
from cavum.metrics.overlap import dice
from cavum.segment.model import WEIGHTS, Model
from cavum.segment.predict import predict
from tests.training.conftest import write_balls

torch = pytest.importorskip("torch")

from cavum.training.networks import build_network  # noqa: E402
from cavum.training.recipe import recipe_names, recipe_of  # noqa: E402
from cavum.training.weights import torch_runner, trained_network, write_weights  # noqa: E402

HURRIED = {"steps": 100, "learning_rate": 0.02, "decay_share": 0.5, "frozen_share": 0.2, "validation_steps": 50}
RESIZED = HURRIED | {"channels": [8, 16, 16], "steps": 150, "windows_hu": [[-200, 300]], "warm_up_steps": 10}
DETECTOR = HURRIED | {"optimiser": "adam", "learning_rate": 0.001, "warm_up_steps": 10, "validation_steps": 100}
DETECTOR |= {"detector": {"pretrained": "", "width": 32, "rois": 8, "proposals": 20, "anchors": [8, 12, 16, 24, 32]}}
# Equalising would make the noise of these plain bodies as strong as their balls.
DETECTOR |= {"detector.enhance": False, "detector.least_score": 0.3, "foreground_share": 0.9}
DETECTOR |= {"spacing_mm": [4, 1.6, 1.6], "patch": [1, 32, 32], "batch": 4}
SETTINGS = {
    "auto": {"channels": [8, 16], "patch": [8, 24, 24], "learning_rate": 0.08, "steps": 250},
    "appendix-unet": HURRIED | {"channels": [8, 8, 16, 16, 16], "batch": 4},
    "appendix-resunet": HURRIED | {"channels": [8, 16, 16], "batch": 4, "steps": 150, "windows_hu": [[-200, 300]]},
    "appendix-densenet": HURRIED | {"batch": 4, "steps": 40, "spacing_mm": [4, 1, 1]},
    "sinus-unet-2d": RESIZED | {"size": [24, 25, 24], "batch": 8, "foreground_share": 0.6, "dropout": 0.05},
    "sinus-unet-3d+flip+intensity+affine": RESIZED | {"size": [16, 24, 24], "batch": 2},
    "mask-rcnn-r50": DETECTOR,
    "mask-rcnn-r101": DETECTOR,
}


@pytest.fixture(scope="module")
def balls(tmp_path_factory):
    return write_balls(tmp_path_factory.mktemp("balls"))


@pytest.fixture(scope="module", params=SETTINGS)
def trained(request, balls):
    return api.train(balls, balls / request.param, recipe=request.param, settings=SETTINGS[request.param])


@pytest.fixture(scope="module")
def scan(balls):
    return read_scan(balls / "images" / "c0_0000.nii.gz")


def test_every_recipe_is_trained_here_but_the_sinus_recipe_which_needs_a_head():
    assert {name.partition("+")[0] for name in SETTINGS} | {"sinus"} == set(recipe_names())


def test_dice_rises_past_a_floor(trained):
    assert min(trained.validation_dice.values()) > (0.5 if trained.card.architecture == "mask-rcnn" else 0.75)
    with (trained.folder / "loss.csv").open() as file:
        curve = [row["validation_dice"] for row in csv.DictReader(file)]
    assert curve[0] == ""
    assert float(curve[-1]) > 0.5


def test_the_exported_model_gives_the_mask_of_the_torch_model(trained, scan):
    model = Model.load(trained.folder)
    exported = api.segment(scan, model=model).array
    original = predict(scan, model, torch_runner(trained_network(model))).labels("labels", scan.grid).array
    for value in (1, 2):
        assert (original == value).any()
        assert dice(exported == value, original == value) > 0.999


def test_grad_cam_lies_on_the_structure_only_once_the_network_is_trained(trained, scan, balls, tmp_path):
    near = ndimage.distance_transform_edt(read_mask(balls / "labels" / "c0.nii.gz").array != 2, (2, 1, 1)) <= 3
    assert near.mean() < 0.05
    heat = api.explain(scan, tmp_path, model=trained.folder, label="label_2").heat.array
    assert heat[near].sum() > 0.5 * heat.sum()
    np.testing.assert_array_equal(read_scan(tmp_path / "grad_cam.nii.gz").array, heat)
    assert (np.ptp(np.asarray(Image.open(tmp_path / "grad_cam.png"))[:-40], axis=2) > 50).mean() > 0.005

    untrained = shutil.copytree(trained.folder, tmp_path / "untrained")
    torch.manual_seed(0)
    write_weights(untrained / WEIGHTS, build_network(recipe_of(Model.load(untrained))).state_dict())
    heat = api.explain(scan, model=untrained, label=2).heat.array
    assert heat[near].sum() <= 0.2 * heat.sum()
