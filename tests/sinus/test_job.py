import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image
from scipy import ndimage

from cavum import api
from cavum.errors import InputError, SettingsError, UnsuitableError
from cavum.io.masks import read_mask
from cavum.io.scans import ScanOptions
from cavum.sinus.regions import CAVITIES
from cavum.volume import Grid, Scan
from cavum.volume.resample import resample_scan
from cavum.volume.transforms import MIRROR, coordinates, rotation

ALL = slice(None)


def percentages(result):
    return {name: result.findings.regions[name].opacification_pct for name in list(CAVITIES.values())[:8]}


def test_the_painted_disease_is_found_on_its_side_only(sample_result):
    regions = sample_result.findings.regions
    assert 45 < regions["maxillary_right"].opacification_pct < 85
    assert [name for name, region in regions.items() if region.lund_mackay] == [
        "maxillary_right",
        "anterior_ethmoid_right",
        "ostiomeatal_complex_right",
    ]
    assert regions["ostiomeatal_complex_left"].lund_mackay == 0
    assert regions["maxillary_right"].volume_ml == pytest.approx(regions["maxillary_left"].volume_ml, rel=0.2)


def test_what_is_out_of_view_is_null_and_widens_the_total(sample_result, sample_folder):
    stored = json.loads((sample_folder / "result.json").read_text("utf-8"))
    assert stored["format_version"] == 1
    assert len(stored["regions"]) == 12
    frontal = stored["regions"]["frontal_left"]
    assert frontal.pop("status") == "not_in_view"
    assert set(frontal.values()) == {None}
    assert stored["lund_mackay_total"]["max"] >= stored["lund_mackay_total"]["min"] + 4


def test_masks_and_meshes_hold_the_reported_volumes_at_the_reported_places(sample, sample_result, sample_folder):
    mask = read_mask(sample_folder / "sinuses.nii.gz")
    assert mask.grid.matches(sample.grid)
    for value, name in list(CAVITIES.items())[:8]:
        region, mesh = sample_result.findings.regions[name], trimesh.load(sample_folder / "meshes" / f"{name}.stl")
        assert (mask.array == value).sum() * mask.grid.voxel_ml == pytest.approx(region.volume_ml, rel=0.06)
        assert mesh.is_watertight
        assert mesh.volume / 1000 == pytest.approx(region.volume_ml, rel=0.03)
        assert mesh.center_mass == pytest.approx(region.centre_mm, abs=0.7)
        assert (region.centre_mm[0] < 0) == name.endswith("right")


def test_mirrored_scan_swaps_left_and_right(sample, sample_result):
    mirrored = percentages(api.sinus(sample.moved(MIRROR)))
    for name, percent in percentages(sample_result).items():
        twin = name.replace("right", "left") if "right" in name else name.replace("left", "right")
        assert mirrored[twin] == pytest.approx(percent, abs=5)


def test_the_stored_axis_order_changes_nothing(sample, sample_result):
    def stored(image):
        return image.transpose((2, 0, 1)).crop((slice(None, None, -1), ALL, slice(None, None, -1)))

    result = api.sinus(stored(sample))
    assert percentages(result) == pytest.approx(percentages(sample_result), abs=0.2)
    assert result.sinuses.grid.matches(stored(sample).grid)
    assert np.mean(result.sinuses.array != stored(sample_result.sinuses).array) < 1e-4


@pytest.mark.parametrize("degrees", [(-60, 0, 0), (10, 12, -25)])
def test_a_head_that_lies_askew_in_a_large_field_reads_the_same(sample, sample_result, degrees):
    scan = resample_scan(sample.moved(rotation(degrees)), Grid.build((150, 200, 170), 1.0, (-70, -90, -80)))
    found = percentages(api.sinus(scan))
    assert found == pytest.approx(percentages(sample_result), abs=6)


def test_a_sinus_cut_by_the_edge_is_cut_off(sample, sample_result):
    findings = api.sinus(sample.crop((slice(30, None), ALL, ALL))).findings
    cut = findings.regions["maxillary_left"]
    assert (sample_result.findings.regions["maxillary_left"].status, cut.status) == ("measured", "cut_off")
    assert 0 < cut.volume_ml < 0.8 * sample_result.findings.regions["maxillary_left"].volume_ml
    assert any("Cut off" in warning and "left maxillary" in warning for warning in findings.warnings)


def test_plugging_the_ostium_blocks_the_complex_even_beside_an_accessory_ostium(sample, sample_result):
    x, y, z = coordinates(sample.grid)
    ostium = sample_result.findings.drainage["maxillary_left"].ostium_mm
    plug = np.sqrt((x - ostium[0]) ** 2 + (y - ostium[1]) ** 2 + (z - ostium[2]) ** 2) < 5.5
    hole = (np.hypot(y - 2, z - 8) < 2) & (x > 7) & (x < 22)
    hu = np.where(hole, -1000, np.where(plug, np.maximum(sample.array, 35), sample.array))
    region = api.sinus(replace(sample, array=ndimage.gaussian_filter(hu, 0.4))).findings.regions[
        "ostiomeatal_complex_left"
    ]
    assert region.lund_mackay == 2


def test_thick_slices_leave_the_complex_indeterminate(sample):
    grid = Grid.build((18, *sample.grid.shape[1:]), (4, 0.75, 0.75), sample.grid.to_points((1.5, 0, 0)))
    findings = api.sinus(resample_scan(sample, grid)).findings
    assert findings.regions["ostiomeatal_complex_left"].status == "indeterminate"
    assert findings.regions["ostiomeatal_complex_left"].lund_mackay is None
    assert findings.regions["maxillary_right"].lund_mackay == 1


def test_a_septum_bent_to_the_right_is_reported_so(sample, sample_result):
    x, y, z = coordinates(sample.grid)
    indices = np.indices(sample.grid.shape, dtype=float)
    indices[2] += 4 / 0.75 * np.exp(-((x / 12) ** 2) - ((y + 12) / 16) ** 2 - ((z - 5) / 12) ** 2)
    bent = api.sinus(replace(sample, array=ndimage.map_coordinates(sample.array, indices, order=1, mode="nearest")))
    assert sample_result.findings.septal_deviation.deviation_mm < 2
    assert bent.findings.septal_deviation.side == "right"
    assert bent.findings.septal_deviation.deviation_mm == pytest.approx(4, abs=1.3)


@pytest.mark.parametrize("window", [(0, 2000), (500, 2000)])
def test_a_coronal_jpeg_stack_reads_like_the_scan(sample, sample_result, tmp_path, window):
    grey = np.clip((sample.array - window[0]) / window[1] + 0.5, 0, 1) * 255
    for number in range(0, grey.shape[1], 2):
        Image.fromarray(grey[::-1, number].round().astype(np.uint8)).save(tmp_path / f"slice{number}.jpg", quality=92)
    options = ScanOptions(
        plane="coronal", spacing_mm=(0.75, 1, 1.5), towards="back", picture_left="right", window=window
    )
    found, expected = percentages(api.sinus(tmp_path, options=options)), percentages(sample_result)
    assert found == pytest.approx(expected, abs=7)


def test_two_scans_give_the_change_per_region(sample, sample_result, sample_folder, tmp_path):
    left = ndimage.binary_dilation(sample_result.sinuses.array == 2, iterations=2)
    fluid = left & (coordinates(sample.grid)[1] > -4)
    worse = replace(sample, array=np.where(fluid, np.maximum(sample.array, 30), sample.array))
    change = api.sinus(worse, tmp_path, previous=sample_folder).findings.change
    assert change["maxillary_left"].opacification_points == pytest.approx(100 * fluid.sum() / left.sum(), abs=8)
    assert change["maxillary_left"].lund_mackay == 1
    assert change["maxillary_right"].opacification_points == pytest.approx(0, abs=1)
    assert change["frontal_left"].lund_mackay is None
    assert "score +1" in (tmp_path / "report.html").read_text("utf-8")


def test_a_result_of_format_1_still_opens(sample):
    change = api.sinus(sample, previous=Path(__file__).with_name("result_v1.json")).findings.change
    assert change["maxillary_right"].lund_mackay == 0


def test_an_input_is_never_overwritten(sample, sample_result, sample_folder, tmp_path):
    shutil.copy(sample_folder / "result.json", tmp_path)
    with pytest.raises(SettingsError, match="overwritten"):
        api.sinus(sample, tmp_path, previous=tmp_path)


def test_a_file_that_is_no_result_is_named(sample, tmp_path):
    (tmp_path / "other.json").write_text("[1]")
    with pytest.raises(InputError, match=r"other\.json"):
        api.sinus(sample, previous=tmp_path / "other.json")


def test_a_scan_without_a_nose_is_refused_and_writes_nothing(tmp_path):
    grid = Grid.build((60, 100, 100), 2.5, -120)
    x, y, _ = coordinates(grid)
    radius = np.hypot(x, y)
    hu = np.select([np.hypot(x - 30, y) < 20, radius < 80, radius < 88, radius < 96], [-1000, 30, 900, 0], -1000)
    with pytest.raises(UnsuitableError, match="does not show the nose"):
        api.sinus(Scan(hu.astype(np.int16), grid), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_scan_that_is_not_in_hu_is_refused(sample):
    with pytest.raises(UnsuitableError):
        api.sinus(replace(sample, array=(sample.array + 1024) / np.float32(4000)))


def test_a_field_of_view_padded_with_air_cuts_a_sinus_and_adds_nothing_to_it(sample, sample_result):
    x, y, _ = coordinates(sample.grid)
    hu = np.where(np.hypot(x - 30, y) > 58, -1024, np.maximum(sample.array, -1024))
    cut = api.sinus(replace(sample, array=hu)).findings.regions["maxillary_right"]
    visible = (sample_result.sinuses.array == 1) & (np.hypot(x - 30, y) <= 58)
    assert cut.status == "cut_off"
    assert cut.volume_ml == pytest.approx(visible.sum() * sample.grid.voxel_ml, rel=0.15)


def test_dense_content_is_opacification_and_never_an_absent_sinus(sample, sample_result):
    filled = ndimage.binary_dilation(np.isin(sample_result.sinuses.array, (2, 7)), iterations=2)
    regions = api.sinus(
        replace(sample, array=np.where(filled, np.maximum(sample.array, 220), sample.array))
    ).findings.regions
    assert regions["maxillary_left"].lund_mackay == 2
    assert regions["maxillary_left"].volume_ml > 0.7 * sample_result.findings.regions["maxillary_left"].volume_ml
    assert regions["sphenoid_right"].lund_mackay in (None, 1, 2)
