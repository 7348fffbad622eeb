import numpy as np
import pytest

from cavum.io.meshes import ColouredMesh
from cavum.report.slices import Trace
from cavum.report.still import still_picture
from cavum.volume import Grid
from cavum.volume.images import Image
from cavum.volume.mesh import Mesh, surface
from cavum.volume.transforms import apply, rotation

BALL = surface(Image(np.linalg.norm(np.indices((21, 21, 21)) - 10, axis=0) <= 10, Grid.build((21, 21, 21), 1, -10)))


def ball(colour, centre_mm, scale=1.0, opacity=1.0):
    return ColouredMesh(colour, Mesh(BALL.vertices_mm * scale + centre_mm, BALL.faces), colour, opacity)


def where(picture, channel):
    """(x, y) of the pixels in which red (0) or blue (2) dominates."""
    rgb = np.asarray(picture).astype(int)
    return np.argwhere(rgb[..., channel] - rgb[..., 1] > 40)[:, ::-1]


@pytest.mark.parametrize(
    ("seen_from", "red_is"),
    [("front", (-1, -1)), ("back", (1, -1)), ("left", (-1, -1)), ("right", (1, -1)), ("below", (-1, -1))],
)
def test_right_front_top_lies_where_a_viewer_would_see_it(seen_from, red_is):
    picture = still_picture([ball("red", (-20, -20, 20)), ball("blue", (0, 0, 0))], seen_from)
    offset = where(picture, 0).mean(axis=0) - where(picture, 2).mean(axis=0)
    assert offset / np.abs(offset).max() == pytest.approx(red_is, abs=0.02)


def test_ball_is_a_shaded_disc_without_holes():
    picture = still_picture([ball("red", (0, 0, 0))], size_px=(268, 268))
    found = where(picture, 0)
    assert len(found) == pytest.approx(np.pi * 100**2, rel=0.06)
    middle = np.asarray(picture)[74:194, 74:194]
    assert middle[..., 1].max() == 0
    assert np.ptp(middle[..., 0]) > 80


def test_what_lies_behind_shows_only_through_a_translucent_surface():
    behind = ball("red", (0, 30, 0), scale=0.5)
    assert not len(where(still_picture([ball("blue", (0, 0, 0)), behind]), 0))
    assert len(where(still_picture([ball("blue", (0, 0, 0), opacity=0.4), behind]), 0)) > 10_000


def test_frame_straightens_a_tilted_patient_and_traces_follow():
    tilt = rotation((0, 25, 0))
    meshes = [ball("blue", apply(tilt, (x, 0, 0))) for x in (-30, 30)]
    picture = still_picture(meshes, frame=tilt[:3, :3], traces=[Trace(apply(tilt, [(-30, 0, 0), (0, 0, 0)]), "red")])
    assert np.ptp(where(picture, 2)[:, 1]) < 115
    assert where(picture, 0).max(axis=0) == pytest.approx((242, 212), abs=3)


def test_no_meshes_give_a_blank_picture():
    assert np.asarray(still_picture([])).min() == 255
