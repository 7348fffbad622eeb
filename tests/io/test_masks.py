"""Masks in volume files."""

import numpy as np
import pytest
import SimpleITK as sitk

from cavum.errors import InputError
from cavum.io.masks import only_label, read_mask, read_segments
from cavum.io.volumes import write_image
from cavum.volume import Grid, LabelMap
from cavum.volume.itk import to_itk
from tests.io.synthetic import write_nifti

GRID = Grid.build((8, 10, 12), (1.5, 0.6, 0.6), (5, -20, 100))
ARRAY = np.zeros(GRID.shape, np.uint8)
ARRAY[2:4, 2:6, 4:8] = 3
ARRAY[4:6, 6:8, 2:4] = 7
LABELS = LabelMap(ARRAY, GRID)


@pytest.fixture
def file(tmp_path):
    def write(labels, name="mask.nii.gz"):
        write_image(labels, tmp_path / name)
        return tmp_path / name

    return write


def layered(path, layers, segments):
    image = sitk.Compose([to_itk(layer.astype(np.uint8), GRID) for layer in layers])
    for number, fields in enumerate(segments):
        for key, value in fields.items():
            image.SetMetaData(f"Segment{number}_{key}", str(value))
    sitk.WriteImage(image, path)
    return path


def test_a_cropped_flipped_or_coarser_mask_is_aligned(file):
    coarse = Grid.build((4, 5, 6), GRID.spacing_mm * 2, GRID.to_points([0.5] * 3))
    rounded = Grid.build(GRID.shape, GRID.spacing_mm.round(1) + 0.001, GRID.origin_mm + 0.01)
    for stored in (
        LABELS.crop(np.s_[1:7, 2:9, 1:9]),
        LABELS.crop(np.s_[::-1, :, ::-1]),
        LABELS.crop(np.s_[6:0:-1, :, 1:]).transpose((2, 0, 1)),
        LabelMap(ARRAY[::2, ::2, ::2], coarse),
        LabelMap(ARRAY, rounded),
    ):
        assert np.array_equal(read_mask(file(stored), GRID).array, ARRAY)


@pytest.mark.parametrize("spacing", [(-1.5, 0.6, 0.6), (1, 0.6, 0.6), (1.5, 0.6, -0.6)])
def test_the_scans_shape_in_another_place_is_never_guessed(file, spacing):
    wrong = Grid.build(GRID.shape, spacing, GRID.origin_mm)
    path = file(LabelMap(ARRAY, wrong))
    with pytest.raises(InputError) as error:
        read_mask(path, GRID)
    assert all(part in str(error.value) for part in (str(path), wrong.describe(), GRID.describe(), "--align-by-index"))
    aligned = read_mask(path, GRID, by_index=True)
    assert aligned.grid is GRID
    assert np.array_equal(aligned.array, ARRAY)


def test_aligning_by_index_needs_the_same_shape():
    with pytest.raises(InputError, match="shapes differ"):
        read_mask(LABELS.crop(np.s_[1:, :, :]), GRID, by_index=True)


def test_a_mask_with_contradicting_transforms_needs_a_choice(tmp_path):
    path = write_nifti(tmp_path / "a.nii", ARRAY, sform=GRID.crop(np.s_[:, :, ::-1]), qform=GRID)
    with pytest.raises(InputError, match="left and right"):
        read_mask(path, GRID)
    assert np.array_equal(read_mask(path, GRID, transform="sform").array, ARRAY[:, :, ::-1])
    assert np.array_equal(read_mask(path, GRID, by_index=True).array, ARRAY)


def test_what_lies_outside_the_scan_is_marked_or_refused():
    segments = read_segments(LABELS, GRID.crop(np.s_[:5, :, :]))
    assert [(segment.value, segment.cut_off) for segment in segments] == [(3, False), (7, True)]
    with pytest.raises(InputError, match="lies outside the scan"):
        read_mask(LABELS, GRID.crop(np.s_[7:, :, :]))


@pytest.mark.parametrize(("value", "dtype"), [(255, np.uint8), (1, np.float32), (255, np.float64), (1000, np.float32)])
def test_the_one_non_zero_value_is_the_label(file, value, dtype):
    labels = read_mask(file(LabelMap((ARRAY > 0).astype(dtype) * value, GRID)))
    assert labels.array.dtype.kind == "u"
    assert only_label(labels) == value
    assert only_label(LABELS) is None


@pytest.mark.parametrize("value", [0.5, np.nan, np.inf])
def test_fractions_are_refused(file, value):
    with pytest.raises(InputError, match="not whole numbers"):
        read_mask(file(LabelMap(np.where(ARRAY, value, 0), GRID)))


def test_an_empty_mask_or_a_single_voxel_is_read_for_the_job_to_judge(file):
    array = np.zeros((3, 3, 3), np.uint8)
    path = file(LabelMap(array, GRID.crop(np.s_[:3, :3, :3])))
    assert not read_mask(path, GRID).array.any()
    assert read_segments(path, GRID) == []
    array[1, 1, 1] = 1
    [segment] = read_segments(file(LabelMap(array, GRID.crop(np.s_[:3, :3, :3]))), GRID)
    assert np.argwhere(segment.mask.array).tolist() == [[1, 1, 1]]


def test_overlapping_slicer_layers_lose_nothing(tmp_path):
    fields = [
        {"Name": "Höhle", "Layer": 0, "LabelValue": 3},
        {"Name": "wall", "Layer": 0, "LabelValue": 7},
        {"Name": "both", "Layer": 1, "LabelValue": 3},
        {"Name": "not drawn", "Layer": 1, "LabelValue": 4},
    ]
    path = layered(tmp_path / "a.seg.nrrd", [ARRAY, (ARRAY > 0) * 3], fields)
    counts = {segment.name: segment.mask.array.sum() for segment in read_segments(path, GRID)}
    assert counts == {"Höhle": 32, "wall": 8, "both": 40, "not drawn": 0}
    with pytest.raises(InputError, match='overlap, such as "wall" and "both"'):
        read_mask(path)


def test_layers_that_do_not_overlap_become_one_label_map(tmp_path):
    labels = read_mask(layered(tmp_path / "a.seg.nrrd", [ARRAY == 3, ARRAY == 7], [{"Name": "a"}, {"Name": "b"}]))
    assert labels.names == {1: "a", 2: "b"}
    assert np.array_equal(labels.array, (ARRAY == 3) + 2 * (ARRAY == 7))


def test_an_itk_snap_label_file_gives_names(file, tmp_path):
    names = tmp_path / "names.txt"
    names.write_text('# IDX\n0 0 0 0 0 0 0 "Clear Label"\n  3  255 0 0  0.50 1 1  "left sinus"\n9 1 1 1 1 1 1 "x"\n')
    assert read_mask(file(LABELS), label_file=names).names == {3: "left sinus"}
    names.rename(tmp_path / "mask.label")
    assert [segment.name for segment in read_segments(file(LABELS))] == ["left sinus", None]
    names.write_text("3,left sinus")
    with pytest.raises(InputError, match=r"names\.txt, line 1"):
        read_mask(file(LABELS), label_file=names)
