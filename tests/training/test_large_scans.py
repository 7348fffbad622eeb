"""`auto` on a structure that fills a thousandth of its scan."""

import numpy as np
import pytest

from cavum import api
from cavum.io.volumes import write_image
from cavum.metrics.overlap import dice
from cavum.segment.model import Model
from cavum.segment.predict import predict
from cavum.volume import Grid, LabelMap, Scan
from cavum.volume.transforms import coordinates

pytest.importorskip("torch")

from cavum.training import plan
from cavum.training.dataset import Case
from cavum.training.recipe import load_recipe


def body(seed, shape=(48, 128, 128), spacing_mm=(2, 1, 1), radius_mm=7):
    rng, grid = np.random.default_rng(seed), Grid.build(shape, spacing_mm)
    offsets = [axis - centre for axis, centre in zip(coordinates(grid), rng.uniform(25, 75, 3), strict=True)]
    inside = sum(offset**2 for offset in offsets) < radius_mm**2
    hu = rng.integers(-30, 30, shape, np.int16) + np.int16(200) * inside
    hu[:, :4] = -1000
    return Scan(hu, grid), LabelMap(inside.view(np.uint8), grid)


def test_a_10_ml_structure_in_an_abdomen_is_searched_coarsely_and_a_small_scan_is_not(monkeypatch, tmp_path):
    for shape, expected_mm in (((180, 512, 512), 3.7), ((48, 128, 128), 0)):
        monkeypatch.setattr(Case, "read", lambda *_, shape=shape: body(0, shape, (2.5, 0.8, 0.8), 13.4))
        assert plan.plan(load_recipe("auto"), [Case("c", tmp_path, tmp_path)]).coarse_mm == expected_mm


def test_the_coarse_network_finds_the_structure_and_the_fine_one_looks_only_there(tmp_path):
    for case in range(4):
        for folder, image in zip(("images", "labels"), body(case), strict=True):
            write_image(image, tmp_path / folder / f"{case}.nii")
    settings = {"coarse_mm": 4, "channels": [8, 16], "patch": [8, 24, 24], "learning_rate": 0.08, "validation_share": 0}
    steps = []
    api.train(tmp_path, tmp_path / "model", settings=settings, steps=240, progress=lambda *now: steps.append(now[:2]))
    assert steps == [(step, 300) for step in range(1, 301)]
    scan, truth = body(9)
    prediction = predict(scan, Model.load(tmp_path / "model"))
    assert dice(prediction.labels("labels", scan.grid).array > 0, truth.array > 0) > 0.85
    assert prediction.scan.array.size < 0.3 * scan.array.size
