"""The papers' networks and augmentations are what the papers say."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage
from skimage import exposure

from cavum import api
from cavum.errors import InputError, UnsuitableError
from cavum.io.scans import read_scan
from cavum.metrics.overlap import dice
from cavum.segment.model import Model
from cavum.segment.predict import predict
from cavum.volume import Grid
from cavum.volume.transforms import rotation

torch = pytest.importorskip("torch")

from torchvision.models import resnet18  # noqa: E402

from cavum.training.cache import CachedCase, fill_cache  # noqa: E402
from cavum.training.dataset import find_cases  # noqa: E402
from cavum.training.hardware import Worker  # noqa: E402
from cavum.training.loop import Trainer  # noqa: E402
from cavum.training.networks import build_network, enhance  # noqa: E402
from cavum.training.networks.lean_layers import LeanDropout, LeanPReLU  # noqa: E402
from cavum.training.networks.mask_rcnn import objects_in  # noqa: E402
from cavum.training.patches import _moved, cut_patch  # noqa: E402
from cavum.training.plan import plan  # noqa: E402
from cavum.training.recipe import load_recipe  # noqa: E402
from cavum.training.run import train_cases  # noqa: E402
from cavum.training.target import Target  # noqa: E402
from cavum.training.weights import torch_runner, trained_network, write_weights  # noqa: E402

SMALL = {"backbone": "resnet18", "pretrained": "", "width": 32, "rois": 8, "proposals": 20}
SMALL |= {"anchors": [8, 12, 16, 24, 32], "least_score": 0.3}


def patches(dataset, recipe, count):
    cases = find_cases(dataset, 0, 0)[:1]
    recipe, cached = plan(recipe, cases), CachedCase(dataset / "cache")
    fill_cache(cases, [cached], recipe)
    return cached, [cut_patch(cached, recipe, np.random.default_rng(seed)) for seed in range(count)]


@pytest.mark.parametrize(("name", "millions"), [("sinus-unet-2d", 1.6), ("sinus-unet-3d", 4.7)])
def test_the_sinus_papers_networks_have_about_its_numbers_of_parameters(name, millions):
    network = build_network(load_recipe(name, labels=["sinus"]))
    assert sum(parameter.numel() for parameter in network.parameters()) / 1e6 == pytest.approx(millions, rel=0.03)


def test_the_lean_layers_do_what_those_of_torch_do():
    torch.manual_seed(0)
    x = torch.randn(2, 5, 20, 30, 30).to(memory_format=torch.channels_last_3d).requires_grad_()
    layers = LeanPReLU(), torch.nn.PReLU()
    torch.testing.assert_close(*(layer(x) for layer in layers))
    torch.testing.assert_close(*(torch.autograd.grad(layer(x).square().mean(), (x, layer.weight)) for layer in layers))
    kept = LeanDropout(0.2)(torch.ones_like(x))
    np.testing.assert_allclose((kept == 0).float().mean((0, 2, 3, 4)), 0.2, atol=0.01)
    assert kept.mean().item() == pytest.approx(1, abs=0.005)
    assert torch.equal(LeanDropout(0.2).eval()(x), x)


def test_intensities_change_by_up_to_a_tenth_of_the_window_in_half_of_the_samples(dataset):
    cached, cut = patches(dataset, load_recipe("sinus-unet-3d+intensity", size=[16, 24, 24]), 60)
    changes = np.array([np.median(patch.hu - cached["hu"]) for patch in cut])
    assert 0.3 < np.mean(changes != 0) < 0.7
    assert 150 < np.abs(changes).max() <= 200


def test_slices_are_whole_and_labelled_as_often_as_the_recipe_says(dataset):
    settings = {"foreground_share": 1, "augmentation.move_share": 0}
    cached, cut = patches(dataset, load_recipe("appendix-unet", **settings), 150)
    areas = np.count_nonzero(cached["labels"], axis=(1, 2))
    assert {np.count_nonzero(patch.targets[0].label) for patch in cut} == set(areas[areas > 0])


def test_a_moved_slice_stays_in_its_plane_also_in_a_tilted_scan():
    grid = Grid.build((1, 101, 101), (2.5, 1, 1)).moved(rotation((20, 0, 0)))
    moved = [_moved(grid, load_recipe("appendix-unet"), np.random.default_rng(seed)) for seed in range(50)]
    assert np.abs(grid.to_indices([one.corners_mm for one in moved])[..., 0]).max() < 1e-9
    assert 18 < np.abs(grid.to_indices([one.centre_mm for one in moved])[:, 1:] - 50).max() <= 20


def test_equalising_denoising_and_sharpening_equal_those_of_scikit_image_and_scipy():
    levels = np.random.default_rng(0).binomial(254, 0.4, (20, 30)) + 1
    grey = torch.from_numpy(levels / 255).float()[None, None]
    np.testing.assert_allclose(enhance.equalised(grey)[0, 0], exposure.equalize_hist(levels), atol=1e-6)
    np.testing.assert_array_equal(enhance.median_filtered(grey), ndimage.median_filter(grey, 3, mode="nearest"))
    sharp = levels / 255 - ndimage.laplace(levels / 255, mode="nearest")
    np.testing.assert_allclose(enhance.sharpened(grey)[0, 0], sharp.clip(0, 1), atol=1e-5)


def test_near_pieces_of_a_label_are_one_object_and_far_ones_two():
    labels = np.zeros((20, 40), np.uint8)
    labels[2:5, 2:6] = labels[2:5, 8:10] = labels[10:14, 30:33] = 1
    labels[5:7, 2:6] = 3
    found = objects_in(labels)
    assert found["boxes"].tolist() == [[2, 2, 10, 5], [30, 10, 33, 14], [2, 5, 6, 7]]
    assert found["labels"].tolist() == [1, 1, 3]
    assert found["masks"].sum(axis=(1, 2)).tolist() == [18, 12, 8]


def test_a_backbone_comes_from_a_folder_and_empty_slices_train_all_that_is_not_frozen(tmp_path):
    stored = resnet18().state_dict()
    write_weights(tmp_path / "model.safetensors", stored)
    recipe = load_recipe("mask-rcnn-r50", labels=["appendix"], detector=SMALL | {"pretrained": str(tmp_path)})
    network = Trainer(recipe, Worker(torch.device("cpu")), tmp_path / "none").network.train()
    nothing = np.zeros((1, 64, 64), np.uint8)
    network.loss(100 * torch.randn(2, 1, 64, 64), None, [[Target(nothing, nothing, nothing)] * 2]).backward()
    assert all(torch.equal(value, stored[name]) for name, value in network.backbone.body.state_dict().items())
    assert network.backbone.body.layer1[0].conv1.weight.grad is None
    assert network.rpn.head.cls_logits.weight.grad.abs().sum() > 0
    assert all(parameter.grad is not None for parameter in network.parameters() if parameter.requires_grad)
    deeper = replace(recipe, detector=replace(recipe.detector, backbone="resnet50"))
    with pytest.raises(InputError, match="another network"):
        Trainer(deeper, Worker(torch.device("cpu")), tmp_path / "none")


def test_boxes_train_a_detector_that_paints_boxes_and_other_recipes_refuse_them(dataset):
    cases = [replace(case, boxes_only=True) for case in find_cases(dataset, 0.15, 0)]
    with pytest.raises(UnsuitableError, match="mask-rcnn-r50"):
        train_cases(cases, load_recipe("auto"), dataset / "model", "cpu", lambda *_: None)
    settings = {"optimiser": "adam", "learning_rate": 0.003, "warm_up_steps": 10, "decay_share": 0.5, "steps": 80}
    settings |= {"spacing_mm": [2, 1.6, 1.6], "patch": [1, 32, 32], "batch": 4, "merge_labels": True}
    result = train_cases(
        cases,
        load_recipe("mask-rcnn-r50", detector=SMALL, **settings),
        dataset / "model",
        "cpu",
        lambda *_: None,
    )
    assert result.validation_dice["structure"] > 0.4
    scan, model = read_scan(cases[0].image), Model.load(result.folder)
    mask = api.segment(scan, model=model).array
    original = predict(scan, model, torch_runner(trained_network(model))).labels("labels", scan.grid).array
    assert dice(mask > 0, original > 0) > 0.999
    parts, _ = ndimage.label(
        mask,
        np.pad(np.ones((1, 3, 3)), ((1, 1), (0, 0), (0, 0))),
    )
    # A disc fills 0.79 of its box.
    assert np.median([(parts[box] > 0).mean() for box in ndimage.find_objects(parts)]) > 0.95
