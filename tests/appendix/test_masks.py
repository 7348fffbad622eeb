from dataclasses import replace

import numpy as np
import pytest

from cavum import api
from cavum.appendix.labels import appendix_label
from cavum.errors import SettingsError
from tests.appendix.phantom import BASE, FROM_AXIS, TIP, X, Y, Z, appendix, ball, mask_of, tube_mask, turned


@pytest.fixture(scope="module")
def scan():
    return appendix(10, 45)


def test_a_mask_gives_width_length_volume_and_its_base(scan):
    result = api.appendix(scan, mask=tube_mask(10))
    assert result.status == "found"
    assert result.width_mm == pytest.approx(10, abs=0.5)
    assert result.length_mm == pytest.approx(53, abs=1.5)
    assert result.volume_ml == pytest.approx((np.pi * 25 * 48 + 2 / 3 * np.pi * 125) / 1000, rel=0.05)
    assert result.centreline[0] == pytest.approx(BASE, abs=1.5)


def test_a_mask_that_is_too_wide_for_the_scan_is_pointed_out(scan):
    doubted = ["does not follow a wall" in str(api.appendix(scan, mask=tube_mask(mm)).warnings) for mm in (10, 15)]
    assert doubted == [False, True]


def test_one_point_says_which_end_is_the_base(scan):
    assert api.appendix(scan, mask=tube_mask(10), points=[TIP]).centreline[0][0] > 20


@pytest.mark.parametrize("seed", range(4))
def test_a_slanted_oval_tube_is_measured_across_and_not_in_its_slices(scan, seed):
    rng = np.random.default_rng(seed)
    along, short, long = np.moveaxis(np.stack([X, Y, Z], -1) @ np.linalg.qr(rng.normal(size=(3, 3)))[0], -1, 0)
    radius = rng.uniform(3, 6)
    mask = mask_of((np.hypot(short, long / 1.3) < radius) & (np.abs(along) < 22))
    assert api.appendix(scan, mask=mask).width_mm == pytest.approx(2 * radius, abs=0.5)


def test_a_flared_base_is_not_taken_for_the_width():
    distance = FROM_AXIS - 3 * np.clip((-16 - X) / 8, 0, 1) ** 2
    result = api.appendix(appendix(5, distance=distance), mask=mask_of((distance < 2.5) & (BASE[0] <= X)))
    assert result.width_mm == pytest.approx(5, abs=0.5)
    assert result.centreline[0] == pytest.approx(BASE, abs=1.5)


def test_the_two_arms_of_a_u_are_not_joined():
    from_bend = np.where(X > 10, np.hypot(X - 10, Y) - 5, np.hypot(np.abs(Y) - 5, np.minimum(X + 20, 0)))
    distance = np.hypot(from_bend, Z)
    result = api.appendix(appendix(7, distance=distance), mask=mask_of(distance < 3.5))
    assert result.length_mm == pytest.approx(60 + 5 * np.pi + 7, abs=4)
    assert result.width_mm == pytest.approx(7, abs=0.6)


def test_fat_stranding_is_never_part_of_the_width(scan):
    labels = mask_of(np.where(tube_mask(10).array, 1, 2 * (FROM_AXIS < 11)))
    assert api.appendix(scan, mask=labels).width_mm == pytest.approx(10, abs=0.5)
    only_stranding = replace(tube_mask(10), names={1: "fat stranding"})
    assert api.appendix(scan, mask=only_stranding).status == "not_found"


@pytest.mark.parametrize(
    ("names", "wanted", "value"),
    [
        ({255: None}, None, 255),
        ({1: "label_1", 2: "label_2"}, None, 1),
        ({1: "Periappendiceal fat", 2: "Appendix"}, None, 2),
        ({1: "colon", 7: None}, "7", 7),
        ({}, None, None),
    ],
)
def test_the_label_is_picked_by_name_or_convention(names, wanted, value):
    assert appendix_label("m", names, wanted) == value


@pytest.mark.parametrize(
    ("names", "wanted"),
    [({2: None}, None), ({1: "liver"}, None), (dict.fromkeys([1, 2, 3]), None), ({1: "a", 2: "stranding"}, "2")],
)
def test_a_doubtful_label_is_not_guessed(names, wanted):
    with pytest.raises(SettingsError, match="--label"):
        appendix_label("m", names, wanted)


@pytest.mark.parametrize(
    "inside",
    [X > 99, ball(TIP, 0.7) < 0, ball(TIP, 9) < 0, (np.abs(Z) < 1.5) & (np.hypot(X, Y) < 20), X < 99],
    ids=["empty", "speck", "ball", "disc", "everything"],
)
def test_what_is_no_tube_is_not_found_and_excludes_nothing(scan, inside):
    result = api.appendix(scan, mask=mask_of(inside))
    assert (result.status, result.width_mm, result.box) == ("not_found", None, None)
    assert "does not exclude appendicitis" in result.warnings[0]


def test_a_gap_is_bridged_and_a_far_piece_is_left_out(scan):
    result = api.appendix(scan, mask=mask_of((tube_mask(10).array & (np.abs(X) > 1.5)) | (ball((0, 22, 20), 5) < 0)))
    assert result.length_mm == pytest.approx(53, abs=2)
    assert result.width_mm == pytest.approx(10, abs=0.6)
    assert any("left out" in warning for warning in result.warnings)


def test_a_trail_of_specks_does_not_lead_the_centreline_away(scan):
    specks = np.min([ball((-20, y, 0), 1.2) for y in range(9, 30, 5)], axis=0) < 0
    assert api.appendix(scan, mask=mask_of(tube_mask(10).array | specks)).length_mm == pytest.approx(53, abs=1.5)


def test_a_mask_at_the_edge_of_the_scan_is_cut_off(scan):
    box = (slice(None), slice(None), slice(0, 76))
    assert api.appendix(scan.crop(box), mask=tube_mask(10).crop(box)).status == "cut_off"


def test_features_do_not_depend_on_the_stored_axes_and_the_mask_keeps_them():
    scan = appendix(14)
    other = turned(scan, (2, 0, 1), (-1, 1, -1))
    first, second = (api.appendix(image, mask=tube_mask(14)) for image in (scan, other))
    for region in ("box", "fluid"):
        assert second.features[region].measurement.features == pytest.approx(
            first.features[region].measurement.features
        )
    assert second.images.mask.grid.matches(other.grid)
