import json

import numpy as np
import pytest

from cavum import api
from cavum.errors import SettingsError, UnsuitableError
from cavum.io.masks import read_mask
from cavum.io.tables import read_table
from cavum.io.volumes import write_image
from cavum.volume import Scan
from tests.appendix.phantom import BASE, GRID, TIP, appendix, scan_of, tube_mask
from tests.browser import browser_page  # noqa: F401

POINTS = ["--point=-24,0,0", "--point=24,0,0"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, cavum):
    folder = tmp_path_factory.mktemp("Erika Mustermann")
    write_image(appendix(15), folder / "Mustermann.nii.gz")
    options = ["--mucinous", "--unenhanced", "--value", "age=64", "--sign", "abscess=no", "--case", "P7", "--simulated"]
    done = cavum("appendix", folder / "Mustermann.nii.gz", *POINTS, *options, "-o", folder / "out")
    assert done.returncode == 0, done.stderr
    assert "found (simulated)" in done.stdout
    return folder / "out"


def test_the_result_holds_the_measurements_and_nothing_of_the_patient(folder):
    text = (folder / "result.json").read_text("utf-8")
    result = json.loads(text)
    assert (result["format_version"], result["status"], result["simulated"]) == (1, "found", True)
    assert result["width_mm"] == pytest.approx(15, abs=0.6)
    assert np.linalg.norm(np.diff(result["centreline"], axis=0), axis=1).sum() == pytest.approx(
        result["length_mm"], abs=0.1
    )
    assert read_mask(folder / "appendix.nii.gz").array.sum() * GRID.voxel_ml == pytest.approx(result["volume_ml"])
    assert "Mustermann" not in text + (folder / "report.html").read_text("utf-8")
    assert "P7" not in text


def test_the_feature_tables_say_how_they_were_made(folder):
    (row,) = read_table(folder / "features_fluid.csv").records()
    assert (row["case"], row["diagnostics_region"], row["abscess"]) == ("P7", "luminal fluid", "no")
    assert json.loads(row["diagnostics_settings"])["setting"]["resampledPixelSpacing"] == [0.68, 0.68, 2.0]


def test_the_report_opens_offline_with_all_its_pictures(folder, browser_page):  # noqa: F811
    browser_page.goto((folder / "report.html").as_uri())
    assert browser_page.evaluate("[...document.images].filter(image => image.naturalWidth > 100).length") == 9
    text = browser_page.inner_text("body")
    assert all(words in text for words in ("a simulated patient", "unvalidated", "Not assessed"))


def test_not_found_leaves_nothing_of_an_earlier_run(tmp_path):
    api.appendix(appendix(15), tmp_path, points=[BASE, TIP])
    api.appendix(scan_of(), tmp_path, points=[BASE, TIP])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["appendix.nii.gz", "report.html", "result.json"]
    assert json.loads((tmp_path / "result.json").read_bytes())["width_mm"] is None
    assert not read_mask(tmp_path / "appendix.nii.gz").array.any()
    assert "does not exclude appendicitis" in (tmp_path / "report.html").read_text("utf-8")


def test_a_mask_in_the_output_folder_is_not_overwritten(folder):
    with pytest.raises(SettingsError, match="overwritten"):
        api.appendix(appendix(15), folder, mask=folder / "appendix.nii.gz")
    assert (folder / "result.json").exists()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"points": [BASE]},
        {"points": [BASE, TIP], "mask": tube_mask(8)},
        {"mask": tube_mask(8), "model": "m"},
        {"points": [BASE, TIP], "signs": {"stne": "yes"}},
        {"points": [BASE, TIP], "signs": {"stone": "maybe"}},
        {"points": [BASE, TIP], "box": [1, 2, 3]},
        {"points": [BASE, TIP], "region": "liver"},
        {"points": [BASE, TIP], "params": {}},
        {"points": [BASE, TIP], "mucinous": True, "values": {"age": 640}},
    ],
)
def test_wrong_options_are_refused_before_the_scan_is_read(options):
    with pytest.raises(SettingsError):
        api.appendix("never read", **options)


def test_an_mri_is_refused():
    with pytest.raises(UnsuitableError, match="not CT"):
        api.appendix(Scan(appendix(8).array, GRID, "MR"), points=[BASE, TIP])


def test_a_point_that_is_no_point_is_a_usage_error(cavum, tmp_path):
    done = cavum("appendix", "scan.nii", "--point=1,2", "--point=1,2,3", "-o", tmp_path)
    assert done.returncode == 2
    assert "3 numbers" in done.stderr
