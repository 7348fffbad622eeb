import numpy as np
import pytest

from cavum import api
from cavum.errors import SettingsError
from tests.appendix.phantom import BASE, FROM_AXIS, TIP, X, Y, Z, appendix, ball, tube_mask

PLAQUE = np.maximum(np.abs(FROM_AXIS - 6.2) - 0.8, ball((5, 6, 0), 5))


def measured(scan, **options):
    return api.appendix(scan, points=[BASE, TIP], **options)


@pytest.mark.parametrize(
    ("extra", "present"),
    [
        ((ball((5, 0, 0), 3), 500), {"stone"}),
        ((ball((5, -3, 0), 1.8), -1000), {"gas"}),
        ((PLAQUE, 600), {"wall_calcification"}),
        ((np.hypot(Y - 12, Z) - 5, 400), set()),
        ((np.hypot(Y - 13, Z) - 5, -1000), set()),
    ],
    ids=["stone", "gas", "plaque", "artery beside it", "bowel gas beside it"],
)
def test_each_measured_sign_is_told_from_the_others_and_from_neighbours(extra, present):
    signs = measured(appendix(14, 15, extra)).signs
    assert {name for name, sign in signs.items() if sign.present} == present
    assert (signs["abscess"].present, signs["abscess"].source) == (None, "not_assessed")


def test_the_reader_has_the_last_word():
    signs = measured(appendix(14, 15, (ball((5, 0, 0), 3), 500)), signs={"stone": "no", "abscess": True}).signs
    assert (signs["stone"].present, signs["stone"].source, signs["abscess"].present) == (False, "reader", True)


@pytest.mark.parametrize("fat_hu", [-105, -45])
def test_the_fat_around_it_is_measured_without_its_neighbours(fat_hu):
    result = measured(appendix(10, 15, (np.hypot(Y - 12, Z) - 7, 50), fat_hu=fat_hu))
    assert result.surrounding_fat_hu == pytest.approx(fat_hu, abs=4)


def test_the_fluid_lies_inside_the_wall_and_has_851_features():
    result = measured(appendix(17, 12, wall_mm=2.6, wall_hu=90))
    assert result.fluid.wall_seen
    assert result.fluid.short_axis_mm == pytest.approx(11.8, abs=0.8)
    assert result.fluid.mean_hu == pytest.approx(12, abs=6)
    assert len(result.features["fluid"].measurement.features) == 851


@pytest.mark.parametrize("lumen_hu", [50, -1000, 400])
def test_tissue_gas_and_contrast_are_no_fluid(lumen_hu):
    result = measured(appendix(12, lumen_hu))
    assert result.fluid is None
    assert "fluid" not in result.features


def test_the_box_holds_the_appendix_and_20_mm_around_its_base():
    result = api.appendix(appendix(10), mask=tube_mask(10))
    assert result.box.low_mm == pytest.approx((-44, -20, -20), abs=1)
    assert result.box.high_mm == pytest.approx((29, 20, 20), abs=1)


def test_a_given_box_keeps_its_size_on_the_uniform_grid():
    scan = appendix(10)
    result = measured(scan, box=[10, 15, 20, -30, -15, -10])
    box, features = result.box, result.features["box"].measurement.features
    assert (box.width_mm, box.length_mm, box.height_mm, box.volume_ml) == pytest.approx((40, 30, 30, 36))
    inside = (np.abs(X + 10) < 20) & (np.abs(Y) < 15) & (np.abs(Z - 5) < 15)
    assert box.mean_hu == pytest.approx(scan.array[inside].mean(), abs=1)
    assert len(features) == 14 + 18 + 70
    assert features["original_shape_VoxelVolume"] == pytest.approx(36_000)


def test_a_box_outside_the_scan_is_refused():
    with pytest.raises(SettingsError, match="box"):
        measured(appendix(10), box=[100, 100, 100, 150, 150, 150])


def test_the_uncertainty_is_half_a_voxels_diagonal():
    assert measured(appendix(8)).width_uncertainty_mm == pytest.approx(0.843, abs=1e-3)
