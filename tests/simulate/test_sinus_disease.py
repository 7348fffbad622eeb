import numpy as np
import pytest
from scipy import ndimage

from cavum.simulate import scanner
from cavum.simulate.sinus_disease import paint
from cavum.volume import PADDING_HU, Grid, Scan


def two_cells():
    """Two air cells in bone, with a septum between them so thin that it blurs to less than water."""
    hu = np.full((8, 30, 41), 900.0)
    hu[:, 5:25, 5:36] = -1000
    hu[:, 5:25, 20] = 700
    return Scan(ndimage.gaussian_filter(hu, 1.0).astype(np.float32), Grid.build(hu.shape, 0.6))


def test_filling_leaves_no_dark_rim_and_keeps_a_thin_septum_visible():
    healthy = two_cells()
    filled = paint(healthy, np.ones(healthy.grid.shape), 40, 500).array
    assert healthy.array[4, 15, 20] < -250
    assert filled.min() > 0
    assert filled[4, 15, 12] == pytest.approx(40, abs=2)
    assert filled[4, 15, 20] > 120
    assert filled[4, 0, 0] == pytest.approx(900, abs=2)


@pytest.mark.parametrize(
    "change",
    [
        lambda scan, rng: scanner.sharpen(scan, 2, 0.8),
        lambda scan, rng: scanner.soften(scan, 0.8),
        lambda scan, rng: scanner.thicken(scan, 4, 1, 0.3),
        lambda scan, rng: scanner.add_noise(scan, 1, 0.5, rng),
    ],
)
def test_padding_is_kept_and_never_bleeds_into_tissue(change):
    hu = np.full((8, 30, 30), 40, np.float32)
    hu[:, :10] = PADDING_HU
    changed = change(Scan(hu, Grid.build(hu.shape, 0.6)), np.random.default_rng(0)).array
    assert changed == pytest.approx(hu, abs=6)
