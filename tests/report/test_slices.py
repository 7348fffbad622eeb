import base64
import io

import numpy as np
import pytest
from PIL import Image as Pillow

from cavum.report.marks import side_letters
from cavum.report.slices import PADDING_COLOUR, FlatOverlay, Overlay, Trace, data_uri, flat_picture, slice_picture
from cavum.volume import Grid, Scan
from cavum.volume.images import Image
from cavum.volume.transforms import apply, rotation

GRID = Grid.build((41, 81, 81), (1.5, 0.75, 0.75), (-30, -30, -30))
SPOT_MM = (-10.0, -6.0, 9.0)  # right, front, top
WINDOW = (-1000, 1000)


def ball(centre_mm=SPOT_MM, radius_mm=5.0, grid=GRID):
    points = grid.to_points(np.moveaxis(np.indices(grid.shape), 0, -1))
    return Image(np.linalg.norm(points - centre_mm, axis=-1) <= radius_mm, grid)


SCAN = Scan(np.where(ball().array, 1000, -1000).astype(np.int16), GRID)


def pixels(scan=SCAN, plane="axial", centre_mm=(0, 0, 9), **options):
    return np.asarray(slice_picture(scan, plane, centre_mm, (50, 40), window_hu=WINDOW, **options)).astype(int)


def offsets_mm(found):
    """Right and down from the picture's centre."""
    return (np.argwhere(found) + 0.5 - np.array(found.shape) / 2)[:, ::-1] * 0.25


def red(picture):
    return picture[..., 0] - picture[..., 1] > 100


def bone(picture):
    clear_of_marks = np.pad(np.ones((120, 150), bool), [(10, 30), (25, 25)])
    return (picture.min(axis=-1) > 127) & clear_of_marks


@pytest.mark.parametrize(
    ("plane", "centre_mm", "expected_mm"),
    [("axial", (0, 0, 9), (-10, -6)), ("coronal", (0, -6, 0), (-10, -9)), ("sagittal", (-10, 0, 0), (-6, -9))],
)
def test_planes_are_radiological_and_in_true_proportion(plane, centre_mm, expected_mm):
    found = offsets_mm(bone(pixels(SCAN, plane, centre_mm)))
    assert found.mean(axis=0) == pytest.approx(expected_mm, abs=0.25)
    assert np.ptp(found, axis=0) == pytest.approx((10, 10), abs=1)


def test_storage_order_does_not_change_the_picture():
    turned = SCAN.transpose((2, 0, 1)).crop(np.s_[::-1, :, ::-1])
    assert np.abs(pixels(turned) - pixels()).max() <= 1


def test_frame_straightens_a_tilted_patient():
    tilt = rotation((20, -10, 15))
    straightened = pixels(SCAN.moved(tilt), centre_mm=apply(tilt, (0, 0, 9)), frame=tilt[:3, :3])
    assert np.abs(straightened - pixels()).max() <= 1


def test_letters_follow_the_geometry():
    assert [side_letters(np.array(v)) for v in [(1, 0, 0), (-1, 0.2, 0), (0, 1, 0)]] == [
        ("R", "L"),
        ("L", "R"),
        ("A", "P"),
    ]
    blank = np.full((40, 50), -1000)
    for plane, frame, letters in [
        ("coronal", None, ("R", "L")),
        ("sagittal", None, ("A", "P")),
        ("axial", rotation((0, 0, 180))[:3, :3], ("L", "R")),
    ]:
        drawn = pixels(plane=plane, centre_mm=(0, 0, 0), frame=frame)
        assert (drawn == flat_picture(blank, 1.0, window_hu=WINDOW, letters=letters)).all()
        assert (drawn != flat_picture(blank, 1.0, window_hu=WINDOW, letters=letters[::-1])).any()


def test_scale_bar_has_its_stated_length():
    assert (pixels()[-8].min(axis=-1) == 255).sum() == 10 / 0.25


def test_outline_is_thin_and_lies_on_the_edge_of_a_mask_from_another_grid():
    mask = ball(grid=Grid.build((60, 60, 60), 0.5, (-25, -20, -5)).moved(rotation((10, 0, 5), SPOT_MM)))
    radii = np.linalg.norm(offsets_mm(red(pixels(overlays=[Overlay(mask, "red")]))) - SPOT_MM[:2], axis=1)
    assert len(radii) > 2 * np.pi * 5 / 0.25
    assert np.abs(radii - 5).max() < 0.5


def test_fill_covers_the_mask():
    found = offsets_mm(red(pixels(overlays=[Overlay(ball((12, 0, 9), 7), "red", "fill")])))
    assert len(found) * 0.25**2 == pytest.approx(np.pi * 49, rel=0.06)
    assert found.mean(axis=0) == pytest.approx((12, 0), abs=0.2)


def test_plane_midway_between_slices_does_not_flood_the_outline():
    block = np.zeros(GRID.shape, bool)
    block[21:, 20:60, 20:60] = True
    drawn = red(pixels(centre_mm=(0, 0, 0.75), overlays=[Overlay(Image(block, GRID), "red")]))
    assert drawn.any()
    assert not drawn[40:120, 60:140].any()


def test_mask_off_the_plane_and_trace_off_the_picture_draw_nothing():
    drawn = pixels(overlays=[Overlay(ball((0, 0, -15)), "red")], traces=[Trace([(90, 0, 0)], "red"), Trace([], "red")])
    assert (drawn == pixels()).all()


def test_padding_and_what_lies_beyond_the_scan_differ_from_air():
    array = SCAN.array.copy()
    array[:, :, 60:] = -3024
    assert tuple(pixels(Scan(array, GRID))[20, 180]) == PADDING_COLOUR
    assert tuple(pixels(centre_mm=(20, 0, 9))[20, 180]) == PADDING_COLOUR
    assert tuple(pixels()[20, 180]) == (0, 0, 0)


def test_trace_is_projected_on_the_plane():
    found = offsets_mm(red(pixels(traces=[Trace([(0, 5, -20), (16, 5, 25)], "red")])))
    assert found.mean(axis=0) == pytest.approx((8, 5), abs=0.2)
    assert np.ptp(found[:, 0]) == pytest.approx(17, abs=0.5)


def test_flat_picture_honours_unequal_spacing():
    mask = np.zeros((20, 100), bool)
    mask[5:10, 60:80] = True
    picture = flat_picture(np.zeros(mask.shape), (2, 0.5), window_hu=(0, 1), overlays=[FlatOverlay(mask, "red")])
    assert picture.size == (200, 160)
    assert np.ptp(offsets_mm(red(np.asarray(picture).astype(int))), axis=0) == pytest.approx((10, 10), abs=0.6)


def test_data_uri_holds_the_picture():
    picture = slice_picture(SCAN, "axial", (0, 0, 9), (50, 40), window_hu=WINDOW)
    kind, payload = data_uri(picture).split(",")
    decoded = Pillow.open(io.BytesIO(base64.b64decode(payload)))
    assert kind == f"data:{decoded.get_format_mimetype()};base64"
    assert np.abs(np.asarray(decoded).astype(int) - picture).mean() < 1
