from dataclasses import replace

import numpy as np
import pytest

from cavum import api
from cavum.appendix.wall_model import DISTANCES_MM, activations
from cavum.appendix.wall_training import fit_layers, simulate_rays
from cavum.errors import UnsuitableError
from cavum.simulate.appendix import Anatomy, grow_appendix
from cavum.simulate.appendix_imaging import Imaging, reslice
from cavum.simulate.appendix_tube import Curve, Tube
from tests.appendix.phantom import BASE, CAECUM, FROM_AXIS, GRID, TIP, X, scan_of

FLUID = Anatomy(width_mm=14, length_mm=40, wall_mm=1.5, wall_hu=50, content="fluid", fluid_hu=12)
STRAIGHT = Curve.through([BASE, TIP])


@pytest.mark.parametrize("seed", range(5))
def test_a_bent_tube_holds_the_volume_that_pappus_gives(seed):
    rng = np.random.default_rng(seed)
    bend, radius, angles = rng.uniform(15, 22), rng.uniform(3, 7), np.linspace(0, 3, 200)
    arc = bend * np.stack([np.cos(angles), np.sin(angles), 0 * angles], 1) @ np.linalg.qr(rng.normal(size=(3, 3)))[0]
    volume_ml = Tube.round(Curve.through(arc), radius).mask(GRID).sum() * GRID.voxel_ml
    assert volume_ml == pytest.approx(np.pi * radius**2 * (3 * bend + 2 / 3 * radius) / 1000, rel=0.02)


@pytest.mark.parametrize("noise_hu", [8, 30])
def test_the_appendix_has_the_noise_of_its_scan_and_leaves_the_rest_alone(noise_hu):
    host = scan_of((CAECUM, 35), noise_hu=noise_hu)
    case = grow_appendix(host, FLUID, np.random.default_rng(0), course=STRAIGHT)
    lumen = case.scan.array[(FROM_AXIS < 2.5) & (np.abs(X) < 20)]
    assert lumen.mean() == pytest.approx(12, abs=4)
    assert lumen.std() == pytest.approx(noise_hu, rel=0.2)
    assert np.array_equal(case.scan.array[FROM_AXIS > 15], host.array[FROM_AXIS > 15])


def test_thick_slices_and_blur_soften_the_wall():
    def steepest(host, blur_mm, axis):
        case = grow_appendix(host, FLUID, np.random.default_rng(0), course=STRAIGHT, imaging=Imaging(blur_mm, 0, 0.3))
        return np.abs(np.diff(case.scan.array, axis=axis)).max() / host.grid.spacing_mm[axis]

    host = scan_of(noise_hu=0)
    assert steepest(host, 1.2, 1) < 0.7 * steepest(host, 0.5, 1)
    assert steepest(reslice(host, 5), 0.5, 0) < 0.5 * steepest(host, 0.5, 0)


def test_inflammation_strands_the_fat_and_the_result_says_simulated():
    host, inflamed = scan_of((CAECUM, 35)), replace(FLUID, stranding_hu=60)
    case, again = (grow_appendix(host, inflamed, np.random.default_rng(1), base_mm=BASE) for _ in range(2))
    assert np.array_equal(case.scan.array, again.scan.array)
    assert np.linalg.norm(case.clicks_mm[0] - BASE) < 5
    assert (case.scan.array - host.array)[case.labels.array == 2].mean() > 25
    assert api.appendix(case.scan, mask=case.labels).simulated


def test_a_scan_without_fat_has_no_room():
    with pytest.raises(UnsuitableError, match="fat"):
        grow_appendix(scan_of(fat_hu=40), "normal", np.random.default_rng(0))


def test_the_wall_models_training_learns():
    rng = np.random.default_rng(0)
    features, distances = simulate_rays(1, rng)
    layers = fit_layers((features, distances), 600, rng, hidden=(48,))
    walls = ~np.isnan(distances)
    guess = DISTANCES_MM[activations(layers, features[walls] / np.float32(127))[-1][:, :-1].argmax(axis=1)]
    assert np.abs(guess - distances[walls]).mean() < 0.5 * np.abs(distances[walls] - np.nanmedian(distances)).mean()
