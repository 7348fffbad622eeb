import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from cavum import api
from cavum.errors import InputError
from cavum.io.masks import read_mask
from cavum.metrics.overlap import dice
from cavum.segment import tiles
from cavum.segment.model import BUILT_IN, Model
from cavum.sinus.sample import sample_scan
from cavum.volume import Grid, Scan


def test_tiles_cover_every_voxel_once_within_the_budget():
    rng, card = np.random.default_rng(0), Model.load("sinus").card
    for _ in range(10):
        shape = tuple(rng.integers(1, 330, 3).tolist())
        covered = np.zeros(shape, np.uint8)
        for read, keep in tiles._tiles(shape, card):
            covered[keep] += 1
            assert covered[read].size <= tiles._TILE_VOXELS
            assert all(r.start % step == 0 for r, step in zip(read, card.stride, strict=True))
        assert (covered == 1).all()


def test_tiling_gives_the_mask_of_one_pass(monkeypatch, tmp_path):
    scan = sample_scan()
    api.segment(scan, tmp_path / "mask.nii.gz")
    whole = read_mask(tmp_path / "mask.nii.gz")
    monkeypatch.setattr(tiles, "_TILE_VOXELS", 900_000)
    tiled = api.segment(scan)
    assert whole.grid.matches(scan.grid)
    assert min(dice(whole.array == value, tiled.array == value) for value in tiled.names) > 0.97


def test_the_shipped_model_is_under_10_mb():
    assert 1e6 < sum(file.stat().st_size for file in (BUILT_IN / "sinus").iterdir()) < 10e6


def test_an_unfinished_or_newer_model_is_named(tmp_path):
    with pytest.raises(InputError, match="not a finished model"):
        Model.load(tmp_path)
    shutil.copytree(BUILT_IN / "sinus", tmp_path, dirs_exist_ok=True)
    (tmp_path / "card.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(InputError, match="newer Cavum"):
        Model.load(tmp_path)


def test_a_slice_network_gets_one_slice_at_a_time_and_only_wanted_tiles_are_run():
    card = replace(Model.load("sinus").card, architecture="unet", stride=[16, 1, 16], slice_axis=1)
    scan, shapes = Scan(np.full((20, 9, 40), 7, np.int16), Grid.build((20, 9, 40))), []

    def runner(inputs):
        shapes.append(inputs["hu"].shape)
        return [inputs["hu"], np.full(shapes[-1], 3)]

    output = tiles.run_in_tiles(scan, card, None, runner, [(slice(0, 1), slice(2, 5), slice(0, 1))])["labels"]
    assert shapes == [(32, 1, 48)] * 3
    assert (output.on(scan.grid) == np.array([0, 0, 3, 3, 3, 0, 0, 0, 0])[:, None]).all()
