"""DICOM SEG, as highdicom writes it, and RTSTRUCT."""

import highdicom
import numpy as np
import pytest
from matplotlib.path import Path as Polygon
from pydicom import uid

from cavum.errors import InputError
from cavum.io.masks import read_mask, read_segments
from cavum.io.scans import read_scan
from cavum.volume import Grid
from cavum.volume.grid import AXIAL
from cavum.volume.orientation import reorient
from tests.io.synthetic import ORIENTATIONS, ct_slice, decimals, item, ramp, ramp_slices, rotation, save, slices_of

GRID = Grid.build((7, 11, 9), (2, 0.5, 0.8), (-3, 4, 10))
STUDY = dict.fromkeys(["PatientBirthDate", "PatientSex", "AccessionNumber", "StudyID", "StudyDate", "StudyTime"], "")
FIRST, SECOND = np.zeros((2, *GRID.shape), bool)
FIRST[[1, 2, 5], 2:6, 1:4] = True
SECOND[2:4, 4:9, 2:7] = True


def write_seg(path, slices, pixels, kind="BINARY", **options):
    tissue = highdicom.sr.CodedConcept("85756007", "SCT", "Tissue")
    descriptions = [
        highdicom.seg.SegmentDescription(number, name, tissue, tissue, "MANUAL")
        for number, name in enumerate(["first", "second"], 1)
    ]
    numbers = (uid.generate_uid(), 9, uid.generate_uid(), 1)
    highdicom.seg.Segmentation(slices, pixels, kind, descriptions, *numbers, "a", "b", "c", "d", **options).save_as(
        path
    )
    return path


def write_rtstruct(folder, structures, first_number=1):
    dataset = ct_slice(
        np.zeros((1, 1), np.int16), (0, 0, 0), Modality="RTSTRUCT", SOPClassUID=uid.RTStructureSetStorage
    )
    del dataset.PixelData, dataset.Rows, dataset.Columns
    dataset.ReferencedFrameOfReferenceSequence = [item(FrameOfReferenceUID=dataset.pop("FrameOfReferenceUID").value)]
    numbered = list(enumerate(structures.items(), first_number))
    dataset.StructureSetROISequence = [item(ROINumber=number, ROIName=name) for number, (name, _) in numbered]
    dataset.ROIContourSequence = [
        item(
            ReferencedROINumber=number,
            ContourSequence=[item(ContourGeometricType="CLOSED_PLANAR", ContourData=decimals(c)) for c in contours],
        )
        for number, (_, contours) in numbered
    ]
    return save([dataset], folder, "RS") / "RS0"


def outline(plane, rows, columns, grid=GRID):
    """Around the pixels [rows, columns] of one plane."""
    (top, bottom), (left, right) = np.subtract(rows, 0.5), np.subtract(columns, 0.5)
    return grid.to_points([(plane, top, left), (plane, top, right), (plane, bottom, right), (plane, bottom, left)])


@pytest.fixture
def slices():
    return slices_of(ramp(GRID), SliceThickness=2, **STUDY)


@pytest.mark.parametrize("kind", ["BINARY", "FRACTIONAL"])
def test_overlapping_segments_keep_their_names_and_voxels(tmp_path, slices, kind):
    pixels = np.stack([FIRST, SECOND], -1)
    path = write_seg(tmp_path / "seg", slices, pixels if kind == "BINARY" else np.where(pixels, 0.6, 0.4), kind)
    for scan in (ramp(GRID), reorient(ramp(GRID), ORIENTATIONS[21])):
        segments = read_segments(path, scan)
        assert [(one.name, one.value, one.cut_off) for one in segments] == [("first", 1, False), ("second", 2, False)]
        assert np.array_equal(np.stack([reorient(one.mask).array for one in segments], -1), pixels)


def test_a_label_map_seg_is_read_with_or_without_a_scan(tmp_path, slices):
    labels = np.where(SECOND, 2, FIRST).astype(np.uint8)
    path = write_seg(tmp_path / "seg", slices, labels, "LABELMAP", transfer_syntax_uid=uid.RLELossless)
    assert np.array_equal(read_mask(path, GRID).array, labels)
    alone = read_mask(path)
    assert alone.names == {1: "first", 2: "second"}
    assert alone.grid.matches(GRID.crop(np.s_[1:6, :, :]))
    assert np.array_equal(alone.array, labels[1:6])


def test_masks_of_a_tilted_uneven_series_follow_their_slices(tmp_path):
    heights, direction = [0, 4, 8, 12, 19, 26, 33], rotation(18, 0) @ AXIAL
    slices = ramp_slices(heights, direction, GRID.shape[1:], SliceThickness=4, **STUDY)
    drawn = np.zeros((*GRID.shape, 2), bool)
    drawn[1:6, 3:8, 2:6, 0] = True
    for one, inside in zip(slices, drawn[..., 0], strict=True):
        one.PixelData = (inside * 1000).astype(np.int16).tobytes()
    scan = read_scan(save(slices, tmp_path / "ct"))
    planes = [Grid.build((1, 1, 1), 1, (0, 0, z), direction) for z in heights[1:6]]
    seg = write_seg(tmp_path / "seg", slices, drawn)
    rtstruct = write_rtstruct(tmp_path, {"a": [outline(0, (3, 8), (2, 6), plane) for plane in planes]})
    for path in (seg, rtstruct):
        inside = read_mask(path, scan).array > 0
        assert inside[scan.array > 900].all()
        assert scan.array[inside].min() > 200
        assert inside.sum() == pytest.approx(20 * 26.5 * np.cos(np.radians(18)) / scan.grid.spacing_mm[0], rel=0.1)


def test_contours_are_filled_with_holes_and_may_overlap(tmp_path):
    ring = [outline(2, (1, 9), (1, 8)), outline(2, (3, 5), (3, 5)), outline(5, (0, 2), (0, 2))]
    path = write_rtstruct(tmp_path, {"ring": ring, "edge": [outline(2, (7, 14), (0, 3))], "none": []}, first_number=0)
    expected = np.zeros((3, *GRID.shape), bool)
    expected[0, 2, 1:9, 1:8] = expected[0, 5, :2, :2] = expected[1, 2, 7:, :3] = True
    expected[0, 2, 3:5, 3:5] = False
    for scan in (ramp(GRID), reorient(ramp(GRID), ORIENTATIONS[21])):
        segments = read_segments(path, scan)
        assert [(one.name, one.cut_off) for one in segments] == [("ring", False), ("edge", True), ("none", False)]
        assert np.array_equal([reorient(one.mask).array for one in segments], expected)


def test_any_polygon_holds_the_voxels_whose_centres_it_holds(tmp_path):
    random = np.random.default_rng(0)
    polygons = []
    for _ in range(7):
        angles = np.sort(random.uniform(0, 2 * np.pi, 9))
        polygons.append((5, 4) + random.uniform(1, 7, (9, 1)) * np.column_stack([np.sin(angles), np.cos(angles)]))
    contours = [GRID.to_points(np.insert(polygon, 0, plane, axis=1)) for plane, polygon in enumerate(polygons)]
    filled = read_mask(write_rtstruct(tmp_path, {"star": contours}), GRID).array
    centres = np.argwhere(np.ones(GRID.shape[1:]))
    assert np.array_equal(filled.reshape(7, -1), [Polygon(polygon).contains_points(centres) for polygon in polygons])


def test_contours_need_the_scan_they_were_drawn_on(tmp_path):
    path = write_rtstruct(tmp_path, {"a": [outline(2, (1, 9), (1, 8))]})
    with pytest.raises(InputError, match="Give the scan"):
        read_mask(path)
    with pytest.raises(InputError, match="lies outside the scan"):
        read_mask(path, Grid.build(GRID.shape, origin_mm=500))
    with pytest.raises(InputError, match="do not lie in the scan's planes"):
        read_mask(path, Grid.build(GRID.shape, direction=rotation(30, 0)))


def test_a_truncated_mask_or_a_ct_slice_is_named(tmp_path, slices):
    seg = write_seg(tmp_path / "seg", slices, np.stack([FIRST, SECOND], -1))
    rtstruct = write_rtstruct(tmp_path, {"a": [outline(plane, (1, 9), (1, 8)) for plane in range(7)]})
    for path, lost in ((seg, 20), (seg, 900), (rtstruct, 20), (rtstruct, 300)):
        (tmp_path / "cut").write_bytes(path.read_bytes()[:-lost])
        with pytest.raises(InputError, match="cut is empty, truncated"):
            read_segments(tmp_path / "cut", GRID)
    with pytest.raises(InputError, match="IM0 is not a mask"):
        read_mask(save(slices, tmp_path) / "IM0")


def test_a_contour_with_a_damaged_number_is_never_dropped_in_silence(tmp_path):
    path = write_rtstruct(tmp_path, {"a": [outline(plane, (1, 9), (1, 8)) for plane in range(3)]})
    path.write_bytes(path.read_bytes().replace(b"\\12.000000", b"\\12.0#0000", 1))
    with pytest.raises(InputError, match="damaged"):
        read_mask(path, GRID)


def test_a_mask_of_another_examination_is_refused_although_it_overlaps(tmp_path, slices):
    seg = write_seg(tmp_path / "seg", slices, np.stack([FIRST, SECOND], -1))
    rtstruct = write_rtstruct(tmp_path, {"a": [outline(2, (1, 9), (1, 8))]})
    same = read_scan(save(slices, tmp_path / "same"))
    other = read_scan(
        save(slices_of(ramp(GRID), FrameOfReferenceUID="1.2.5", SeriesInstanceUID="1.2.6"), tmp_path / "other")
    )
    for path in (seg, rtstruct):
        assert read_segments(path, same)[0].mask.array.any()
        with pytest.raises(InputError, match="another examination or patient"):
            read_segments(path, other)
