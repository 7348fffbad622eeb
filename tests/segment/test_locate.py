from dataclasses import replace

import numpy as np
import pytest

from cavum.segment.locate import FOUND_ABOVE, locate
from cavum.segment.model import Model
from cavum.sinus.sample import sample_scan
from cavum.volume import Grid
from cavum.volume.resample import resample_scan
from cavum.volume.transforms import apply, coordinates, rotation, translation

LANDMARKS = [(0, -35, 25), (25, -5, 0), (-25, -5, 0), (0, 25, 20)]


@pytest.mark.parametrize("seed", range(6))
def test_the_nose_is_found_at_any_place_tilt_and_size_beside_a_head_holder(seed):
    rng, atlas, sample = np.random.default_rng(seed), Model.load("sinus").atlas, sample_scan()
    size = np.diag([*[rng.uniform(0.88, 1.1)] * 3, 1])
    move = translation(rng.uniform(-35, 35, 3)) @ rotation(rng.uniform(-1, 1, 3) * (60, 20, 35)) @ size
    scan = resample_scan(sample.moved(move), Grid.build((100, 130, 130), 2.0, (-130, -130, -100)))
    x, y, _ = coordinates(scan.grid)
    holder = (np.abs(np.abs(np.hypot(x, y) - 116) - 9) < 2) & (y > 0)
    scan = replace(scan, array=np.where(scan.in_view, scan.array, np.where(holder, 400, -1000)))
    match = locate(scan, atlas)
    assert match.evidence > FOUND_ABOVE
    assert np.abs(apply(match.pose, LANDMARKS) - apply(move @ locate(sample, atlas).pose, LANDMARKS)).max() < 4
