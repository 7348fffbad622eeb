import numpy as np
import pytest

from cavum import api
from cavum.errors import InputError
from cavum.io.volumes import write_image
from cavum.segment.model import Model
from cavum.sinus.sample import sample_scan
from cavum.volume.transforms import rotation

torch = pytest.importorskip("torch")

from cavum.segment import runtime  # noqa: E402
from cavum.training.cache import CachedCase, fill_cache  # noqa: E402
from cavum.training.dataset import find_cases  # noqa: E402
from cavum.training.export import export  # noqa: E402
from cavum.training.networks import build_network  # noqa: E402
from cavum.training.patches import cut_patch  # noqa: E402
from cavum.training.recipe import load_recipe, recipe_of  # noqa: E402
from cavum.training.sides import mirrored_values  # noqa: E402


def test_the_exported_network_computes_what_torch_does_at_any_size(tmp_path):
    recipe = load_recipe("sinus")
    network = build_network(recipe).eval()
    export(network, recipe, tmp_path / "network.onnx")
    hu, position = 600 * torch.randn(1, 24, 48, 80), torch.randn(1, 12, 12, 20, 3)
    found = runtime.Network(tmp_path / "network.onnx")({"hu": hu[0].numpy(), "position": position[0].numpy()})
    for actual, expected in zip(found, network(hu, position), strict=True):
        np.testing.assert_allclose(actual, expected[0].detach(), atol=1e-4)


def test_the_shipped_model_was_trained_by_the_recipe_in_the_repository():
    assert recipe_of(Model.load("sinus")) == load_recipe("sinus")


def test_sinus_patches_keep_each_side_under_mirroring_and_hold_filled_cavities(tmp_path):
    scan, recipe = sample_scan(), load_recipe("sinus")
    airway = api.segment(scan)
    for case, degrees in enumerate((-4, 4)):
        for folder, image in (("images", scan), ("labels", airway)):
            write_image(image.moved(rotation((degrees, 0, 0))), tmp_path / folder / f"{case}.nrrd")
    cached = [CachedCase(tmp_path / "cache" / name) for name in "ab"]
    atlas = fill_cache(find_cases(tmp_path, 0, 0), cached, recipe)
    assert atlas.reach["cavities"].shape == (6, *atlas.grid.shape)

    filled, sides = 0, set()
    for seed in range(30):
        patch = cut_patch(cached[0], recipe, np.random.default_rng(seed))
        airway, cavities = patch.targets
        x = patch.position[..., 0].repeat(2, 0).repeat(4, 1).repeat(4, 2)
        assert (np.diff(patch.position[..., 0], axis=2) > 0).all()
        for target in patch.targets:
            for value, sign in ((1, -1), (2, 1)):
                if (inside := (target.label == value) & (target.inside > 0.5)).sum() > 500:
                    assert np.sign(x[inside].mean()) == sign
                    sides.add(value)
        filled += ((cavities.inside > 0.9) & (patch.hu > -50) & (airway.inside < 0.1)).sum() > 2000
    assert sides == {1, 2}
    assert 5 < filled < 25


def test_mirroring_swaps_labels_by_their_names():
    assert mirrored_values(["Left kidney", "spleen", "right kidney"]) == [0, 3, 2, 1]


def test_test_cases_are_never_opened_and_unpaired_ones_are_named(dataset):
    (dataset / "labels" / "c7.nii.gz").unlink()
    with pytest.raises(InputError, match="c7"):
        find_cases(dataset, 0.25, 0)
    (dataset / "split.csv").write_text(
        "case;split\n" + "".join(f"c{n};{'Test' if n > 5 else 'train'}\n" for n in range(8))
    )
    assert [case.name for case in find_cases(dataset, 0.25, 0)] == [f"c{n}" for n in range(6)]
