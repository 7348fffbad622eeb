import numpy as np
import pytest
from scipy import ndimage

from cavum.sinus.opacification import opacified, thickest_lining_mm
from cavum.volume import Grid, Scan
from cavum.volume.transforms import coordinates

FINE = Grid.build((120, 120, 120), 0.3, -17.85)
X, Y, Z = coordinates(FINE)
RADIUS = np.sqrt(X**2 + Y**2 + Z**2)


def scanned(radius_mm, content_hu, slice_mm=1.5):
    """A ball in bone, blurred and sampled as by a scanner; its cavity; the true share that is not air."""
    hu = ndimage.gaussian_filter(np.where(radius_mm > RADIUS, content_hu, 900).astype(np.float32), 1.8)
    step = round(slice_mm / 0.3)
    box = (slice(step // 2, None, step), slice(None, None, 2), slice(None, None, 2))
    scan = Scan(ndimage.uniform_filter1d(hu, step, axis=0), FINE).crop(box)
    truth = np.mean(np.broadcast_to(content_hu, RADIUS.shape)[radius_mm > RADIUS] > -500)
    return scan, RADIUS[box] < radius_mm - 0.2, 100 * truth


def percent(scan, cavity):
    return 100 * opacified(scan, cavity, scan.grid.spacing_mm).sum() / cavity.sum()


@pytest.mark.parametrize("slice_mm", [0.6, 1.5, 3.0])
@pytest.mark.parametrize("radius_mm", [6, 14])
def test_partial_volume_at_the_wall_is_neither_disease_nor_air(radius_mm, slice_mm):
    clear, cavity, _ = scanned(radius_mm, -1000, slice_mm)
    assert np.mean(clear.array[cavity] > -500) > 0.02
    assert percent(clear, cavity) < 3
    assert percent(*scanned(radius_mm, 30, slice_mm)[:2]) > 97


@pytest.mark.parametrize(
    "content_hu",
    [np.where(Y > 3, 20, -1000), np.where(RADIUS > 11, 40, -1000), np.where(RADIUS < 6, 800, 40)],
    ids=["fluid level", "mucosa", "calcified fungal ball"],
)
def test_the_share_that_is_not_air_is_measured(content_hu):
    scan, cavity, truth = scanned(14, content_hu)
    assert percent(scan, cavity) == pytest.approx(truth, abs=5)


def test_the_lining_is_as_thick_as_it_was_made():
    scan, cavity, _ = scanned(14, np.where(RADIUS > 9, 40, -1000), 0.6)
    tissue = opacified(scan, cavity, scan.grid.spacing_mm)
    assert thickest_lining_mm(cavity, tissue, scan.grid) == pytest.approx(5, abs=0.8)
