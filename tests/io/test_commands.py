"""`cavum info` and `cavum convert`."""

import json

import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image

from cavum import api
from cavum.errors import SettingsError
from cavum.volume import Scan
from cavum.volume.itk import grid_of
from tests.io.synthetic import ramp_error, ramp_slices, save


@pytest.fixture
def export(tmp_path):
    chest = ramp_slices(range(0, 60, 4), SeriesNumber=2, SeriesDescription="Chest")
    sinus = ramp_slices([0, 5, 10, 20, 25, 30, 35, 40], SeriesNumber=3, SeriesDescription="Sinus")
    return save(chest + sinus, tmp_path / "export")


def test_info_lists_the_series_and_the_reason_for_the_choice(cavum, export):
    printed = cavum("info", export).stdout
    assert "Series 2 would be used: it has the most slices." in printed
    assert "For the sinuses, series 3: it shows the head." in printed
    assert "Slices are missing" in printed
    document = cavum("info", export, "--json").stdout
    assert json.loads(document)["series"][1]["grid"] == {
        "size": [10, 12, 9],
        "spacing_mm": [1, 1, 5],
        "origin_mm": [0, 0, 0],
        "direction": [1, 0, 0, 0, 1, 0, 0, 0, 1],
    }
    assert not any(private in printed + document for private in ("ller", "P4711"))


def test_convert_writes_what_simpleitk_reads_in_the_right_place(cavum, export, tmp_path):
    run = cavum("convert", export, tmp_path / "out.nii.gz", "--series", "3")
    assert "Slices are missing" in run.stderr
    image = sitk.ReadImage(tmp_path / "out.nii.gz")
    assert image.GetSize() == (10, 12, 9)
    assert ramp_error(Scan(sitk.GetArrayFromImage(image), grid_of(image))) == 0
    assert api.info(tmp_path / "out.nii.gz").series[0].grid.matches(grid_of(image))


def test_convert_takes_the_geometry_of_pictures(cavum, tmp_path):
    for number in range(3):
        Image.fromarray(np.zeros((4, 5), np.uint8)).save(tmp_path / f"{number}.png")
    run = cavum("convert", tmp_path, tmp_path / "out.nrrd")
    assert (run.returncode, "Traceback" in run.stderr, "--plane" in run.stderr) == (1, False, True)
    stated = "--plane axial --spacing 0.4 0.5 2 --towards head --picture-left right --window -100 2000"
    cavum("convert", tmp_path, tmp_path / "out.nrrd", *stated.split())
    image = sitk.ReadImage(tmp_path / "out.nrrd")
    assert (image.GetSpacing(), image[0, 0, 0]) == ((0.4, 0.5, 2), -1100)


def test_convert_never_overwrites_its_input(export, tmp_path):
    api.convert(export, tmp_path / "a.nii.gz")
    with pytest.raises(SettingsError, match="would be overwritten"):
        api.convert(tmp_path / "a.nii.gz", tmp_path / "a.nii.gz")
