import numpy as np
import pytest
from scipy import ndimage

from cavum.sinus.atlas_space import block
from cavum.sinus.frontal import find_frontal
from cavum.sinus.regions import FRONTAL
from cavum.volume import Scan
from cavum.volume.transforms import coordinates

GRID = block((-64, 64), (-70, 6), (30, 108), 0.8)
X, Y, Z = coordinates(GRID)
DEPTH = Y + 46 - (X / 16) ** 2 - (np.maximum(Z - 60, 0) / 12) ** 2
SINUS = (((X - 2) / 26) ** 2 + ((Z - 44) / 26) ** 2 < 1) & (DEPTH > 2) & (DEPTH < 11) & (Z > 39)
RIGHT, LEFT = SINUS & (X < 4), SINUS & (X > 5.5)


def forehead(right_hu, left_hu, marrow_hu=350):
    """Scalp, two tables with marrow between, brain and orbits, with the septum 5 mm left of the midline."""
    hu = np.select([DEPTH < -5, DEPTH < 0, DEPTH < 2, DEPTH < 11, DEPTH < 13], [-1000, 0, 1200, marrow_hu, 1200], 35)
    hu = np.where(ndimage.binary_dilation(SINUS, iterations=2), 1000, hu)
    hu = np.where(RIGHT, right_hu, np.where(LEFT, left_hu, hu))
    orbit = np.sqrt((np.abs(X) - 33) ** 2 + (Z - 20) ** 2)
    hu = np.where((orbit < 20) & (DEPTH > -5), np.where(orbit < 18.5, -70, 900), hu)
    noise = np.random.default_rng(0).normal(0, 15, GRID.shape)
    return Scan((ndimage.gaussian_filter(hu.astype(float), 0.6) + noise).astype(np.float32), GRID)


@pytest.mark.parametrize(
    ("right_hu", "left_hu"), [(-1000, -1000), (30, -1000), (30, 45), (np.where(DEPTH > 6, 25, -1000), -1000)]
)
def test_both_sinuses_are_found_filled_or_not_and_divided_at_their_septum(right_hu, left_hu):
    labels = find_frontal(forehead(right_hu, left_hu), np.eye(4)).on(GRID)
    for value, truth in ((FRONTAL, RIGHT), (FRONTAL + 1, LEFT)):
        found = labels == value
        assert (found & truth).sum() / truth.sum() > 0.7
        assert (found & truth).sum() / found.sum() > 0.97


def test_marrow_is_not_an_opacified_sinus():
    assert find_frontal(forehead(125, 125, marrow_hu=125), np.eye(4)) is None


def test_a_forehead_out_of_view_gives_no_sinus():
    assert find_frontal(forehead(-1000, -1000).crop((slice(0, 14), slice(None), slice(None))), np.eye(4)) is None
