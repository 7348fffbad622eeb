import csv
from functools import cache

import numpy as np
import pytest

from cavum import api
from cavum.errors import UnsuitableError
from cavum.io.masks import read_mask
from cavum.io.scans import read_scan
from cavum.sinus.regions import CAVITIES
from cavum.volume.transforms import apply


@cache
def nasalseg(data, case):
    result = api.sinus(data / f"nasalseg/images/{case}_img.nrrd")
    truth = read_mask(data / f"nasalseg/labels/{case}_seg.nrrd", result.airway.grid, by_index=True)
    return result.findings.regions, [score.overlap.dice for score in api.evaluate(result.airway, truth)]


@pytest.fixture(scope="module")
def head(data):
    return api.sinus(data / "ct/head/visible_human_male_head.nii.gz")


def mean_dice(data):
    with (data / "nasalseg/split.csv").open() as file:
        cases = [row["case"] for row in csv.DictReader(file) if row["split"] == "test" and row["case"] != "P095"]
    assert len(cases) == 16
    return np.mean([nasalseg(data, case)[1] for case in cases])


def test_mean_dice_on_the_test_scans_is_what_the_model_card_says(data):
    assert 0.94 <= mean_dice(data) < 0.9405


@pytest.mark.parametrize(
    ("case", "side", "low", "high"),
    [
        ("P095", "left", 90, 100),
        ("P083", "right", 50, 100),
        ("P004", "right", 3, 97),
        ("P004", "left", 3, 97),
        ("P053", "left", 3, 97),
        ("P088", "right", 3, 97),
        ("P014", "right", 0, 2.9),
        ("P072", "left", 0, 2.9),
    ],
)
def test_real_maxillary_disease_is_found(data, case, side, low, high):
    assert low <= nasalseg(data, case)[0][f"maxillary_{side}"].opacification_pct <= high


def test_a_whole_head_has_all_ten_cavities_in_their_places(head):
    regions = head.findings.regions
    assert {regions[name].status for name in CAVITIES.values()} == {"measured"}
    assert regions["maxillary_right"].volume_ml == pytest.approx(21, abs=2.5)
    assert regions["maxillary_left"].volume_ml == pytest.approx(25, abs=2.5)
    for point, name in [
        ((240, 160, 1182), "frontal_right"),
        ((272, 160, 1182), "frontal_left"),
        ((225, 180, 1122), "maxillary_right"),
        ((285, 180, 1120), "maxillary_left"),
        ((245, 195, 1153), "ethmoid_right"),
        ((264, 195, 1154), "ethmoid_left"),
        ((255, 218, 1140), "sphenoid"),
    ]:
        assert name in CAVITIES[head.sinuses.array[tuple(head.sinuses.grid.to_indices(point).round().astype(int))]]


def test_a_brain_scan_above_the_nose_is_refused(head):
    above = apply(head.pose, (0, 0, 62))[2]
    with pytest.raises(UnsuitableError, match="does not show the nose"):
        api.sinus(head.scan.crop((slice(int(above - head.scan.grid.origin_mm[2]), None), slice(None), slice(None))))


def test_the_tilted_series_says_what_is_cut_off(data):
    regions = api.sinus(data / "ct/head/ge_gantry_tilt_dicom").findings.regions
    assert regions["maxillary_right"].status == regions["maxillary_left"].status == "cut_off"
    assert regions["sphenoid_left"].status == "measured"
    assert regions["frontal_left"].status == "absent"
    assert regions["ostiomeatal_complex_left"].lund_mackay is None


@pytest.mark.parametrize(
    "scan",
    ["abdomen/totalseg_ct_3mm.nii.gz", "abdomen/colonography0518_rlq.nii.gz", "oddities/slicer_seg/CTChest4.nrrd"],
)
def test_an_abdomen_or_a_chest_is_refused(data, scan):
    with pytest.raises(UnsuitableError, match="does not show the nose"):
        api.sinus(read_scan(data / "ct" / scan))
