from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from cavum.errors import InputError, SettingsError, UnsuitableError
from cavum.io.hounsfield import require_hounsfield
from cavum.io.scans import ScanOptions, read_scan
from cavum.volume import Grid, Scan
from cavum.volume.orientation import reorient

STATED = ScanOptions(plane="coronal", spacing_mm=(0.4, 0.5, 2), towards="back", picture_left="right")
GREY = np.random.default_rng(0).integers(0, 256, (12, 11, 10), np.uint8)


def stack(folder, array, ending=".png", mode=None):
    for number, pixels in enumerate(array, 1):
        Image.fromarray(np.ascontiguousarray(pixels)).convert(mode).save(folder / f"slice {number}{ending}")
    return folder


@pytest.mark.parametrize(
    ("plane", "towards", "left", "pictures", "spacing"),
    [
        ("axial", "head", "right", GREY, (1, 2, 3)),
        ("axial", "feet", "left", GREY[::-1, :, ::-1], (1, 2, 3)),
        ("coronal", "back", "right", GREY.transpose(1, 0, 2)[:, ::-1], (1, 3, 2)),
        ("coronal", "front", "left", GREY.transpose(1, 0, 2)[::-1, ::-1, ::-1], (1, 3, 2)),
        ("sagittal", "left", "front", GREY.transpose(2, 0, 1)[:, ::-1], (2, 3, 1)),
        ("sagittal", "right", "back", GREY.transpose(2, 0, 1)[::-1, ::-1, ::-1], (2, 3, 1)),
    ],
)
def test_pictures_in_natural_order_lie_as_stated(tmp_path, plane, towards, left, pictures, spacing):
    options = ScanOptions(plane=plane, spacing_mm=spacing, towards=towards, picture_left=left)
    scan = reorient(read_scan(stack(tmp_path, pictures), options))
    assert np.array_equal(scan.array, GREY)
    assert np.allclose(scan.grid.affine[:3, :3], Grid.build(GREY.shape, (3, 2, 1)).affine[:3, :3])


@pytest.mark.parametrize(
    ("ending", "mode", "dtype"), [(".png", None, np.uint8), (".JPG", "RGB", np.uint8), (".png", None, np.uint16)]
)
def test_a_stated_window_turns_grey_into_hu(tmp_path, ending, mode, dtype):
    grey = (np.array([0, 0.2, 1])[:, None, None] * np.full((8, 8), np.iinfo(dtype).max)).astype(dtype)
    scan = read_scan(stack(tmp_path, grey, ending, mode), replace(STATED, window=(0, 2000)))
    assert scan.array[:, 0, 0] == pytest.approx([-1000, -600, 1000])
    assert scan.window_hu == (-1000, 1000)
    require_hounsfield(scan)


@pytest.mark.parametrize(("window", "reason"), [(None, "--window"), ((40, 400), "ends at -160 HU")])
def test_without_a_window_that_shows_air_nothing_is_measured(tmp_path, window, reason):
    scan = read_scan(stack(tmp_path, GREY), replace(STATED, window=window))
    assert isinstance(scan, Scan)
    with pytest.raises(UnsuitableError, match=reason):
        require_hounsfield(scan)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"plane": None, "picture_left": None}, "State --plane, --picture-left"),
        ({"towards": "head"}, "--towards must be front or back"),
        ({"spacing_mm": (1, 0, 1)}, "above 0 mm"),
        ({"window": (0, -5)}, "width above 0"),
    ],
)
def test_geometry_is_never_guessed(tmp_path, change, message):
    with pytest.raises(SettingsError, match=message):
        read_scan(stack(tmp_path, GREY), replace(STATED, **change))


def test_a_skipped_number_is_reported(tmp_path):
    assert len(read_scan(stack(tmp_path, GREY), STATED).warnings) == 1
    (tmp_path / "slice 5.png").unlink()
    assert "skip after 4" in read_scan(tmp_path, STATED).warnings[1]


def test_an_odd_picture_is_named(tmp_path):
    odd = stack(tmp_path, GREY) / "slice 7.png"
    odd.write_bytes(odd.read_bytes()[:90])
    with pytest.raises(InputError, match=r"slice 7\.png is empty, truncated"):
        read_scan(tmp_path, STATED)
    Image.new("L", (3, 3)).save(odd)
    with pytest.raises(InputError, match=r"slice 7\.png differs in size"):
        read_scan(tmp_path, STATED)
