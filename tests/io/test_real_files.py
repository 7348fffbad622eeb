"""Files from real scanners and programs. The expected values are those published with the reference data."""

from dataclasses import replace

import numpy as np
import pytest

from cavum import api
from cavum.errors import InputError, UnsuitableError
from cavum.io.hounsfield import require_hounsfield
from cavum.io.masks import read_mask, read_segments
from cavum.io.scans import read_scan

SYNTAXES = ["jpeg_lossless", "jpeg_ls", "jpeg_2000", "rle", "deflated", "big_endian"]
KITS_ORIGIN = (-247.5371, -411.0371)


@pytest.fixture
def odd(data):
    return data / "ct" / "oddities"


@pytest.mark.parametrize(
    ("name", "shape", "origin", "mean"),
    [
        ("abdomen/kits00000_noncontrast_dicom", (93, 512, 512), (*KITS_ORIGIN, -1079.7), -652.855),
        ("abdomen/kits00000_arterial_rlq.nii.gz", (181, 131, 153), (-140.0088, -224.6357, -975), 10.482),
        ("abdomen/totalseg_ct_3mm.nii.gz", (112, 101, 122), (177.9563, -11.319, 94.3018), -360.020),
        ("head/visible_human_male_head.nii.gz", (185, 239, 186), (160, 112, 1060), -404.455),
        ("oddities/seg_liver", (3, 512, 512), (-235.2, -226.8, -128.69), -954.884),
        ("oddities/slicer_seg/CTChest4.nrrd", (34, 128, 128), (193.096, 216.396, -340.25), -1072.838),
        *((f"oddities/transfer_syntaxes/{name}", (2, 512, 512), (*KITS_ORIGIN, -949.7), -636.915) for name in SYNTAXES),
    ],
)
def test_real_scans_have_their_published_geometry_and_mean(data, name, shape, origin, mean):
    scan = read_scan(data / "ct" / name)
    assert scan.grid.shape == shape
    assert scan.grid.origin_mm == pytest.approx(origin, abs=1e-3)
    assert scan.array.mean() == pytest.approx(mean, abs=1e-3)
    assert scan.warnings == ()
    require_hounsfield(scan)


@pytest.mark.parametrize("name", ["head/visible_human_male_head.nii.gz", "abdomen/totalseg_ct_3mm.nii.gz"])
def test_real_scans_offset_by_1024_are_refused(data, name):
    scan = read_scan(data / "ct" / name)
    with pytest.raises(UnsuitableError, match="offset by 1024"):
        require_hounsfield(replace(scan, array=scan.array + 1024))


def test_the_tilted_head_has_its_landmarks_in_place(data):
    scan = read_scan(data / "ct" / "head" / "ge_gantry_tilt_dicom")
    for point, hu in (((-8.79, -26.30, -5.60), -707), ((-2.93, -7.78, 21.96), 11), ((-2.93, -63.34, 93.35), 1126)):
        assert scan.array[tuple(np.rint(scan.grid.to_indices(point)).astype(int))] == pytest.approx(hu, abs=15)
    assert scan.slice_mm == 7
    assert "18.5 degrees" in scan.warnings[0]
    assert "1.08 to 7 mm" in scan.warnings[1]
    require_hounsfield(scan)


def test_the_philips_export_gives_its_tilted_slices(odd):
    found = api.info(odd / "localizer_mixed")
    assert [(one.id, one.unusable) for one in found.series] == [
        ("100", "a scout view"),
        ("301", None),
        ("401", "a secondary capture"),
    ]
    assert "16.5 degrees" in found.series[1].warnings[0]


def test_multi_frame_files(odd):
    slices, frames = read_scan(odd / "seg_tiny" / "ct"), read_scan(odd / "seg_tiny" / "multiframe_ct.dcm")
    assert np.array_equal(slices.array, frames.array)
    assert slices.grid.matches(frames.grid)
    perfusion = read_scan(odd / "enhanced_ct")
    assert perfusion.array.mean() == pytest.approx(-643.962, abs=1e-3)
    with pytest.raises(UnsuitableError, match="perfusion map"):
        require_hounsfield(perfusion)


@pytest.mark.parametrize("case", ["P025", "P039"])
def test_nasalseg_labels_with_a_wrong_header_need_the_option(data, case):
    scan = read_scan(data / "nasalseg" / "images" / f"{case}_img.nrrd")
    path = data / "nasalseg" / "labels" / f"{case}_seg.nrrd"
    with pytest.raises(InputError, match="--align-by-index"):
        read_mask(path, scan)
    assert np.median(scan.array[read_mask(path, scan, by_index=True).array > 0]) < -700


@pytest.mark.parametrize(
    ("folder", "seg", "twin", "voxels"),
    [("seg_liver", "liver.dcm", "liver_seg.nrrd", 107098), ("seg_tiny", "label_seg.dcm", "label.nrrd", 322)],
)
def test_a_dicom_seg_equals_its_nrrd(odd, folder, seg, twin, voxels):
    scan = read_scan(odd / folder / "ct")
    labels = read_mask(odd / folder / seg, scan)
    assert (labels.array.sum(), labels.names) == (voxels, {1: "Liver"})
    assert np.array_equal(labels.array, read_mask(odd / folder / twin, scan).array)


def test_overlapping_dicom_segments_equal_their_nrrd_layers(odd):
    scan = read_scan(odd / "seg_liver" / "ct")
    segments = read_segments(odd / "seg_liver" / "partial_overlaps.dcm", scan)
    assert [one.mask.array.sum() for one in segments] == [9602, 11888, 10743, 6693, 4713]
    for one, layer in zip(segments, (1, 2, 3, 1, 1), strict=True):
        twin = read_mask(odd / "seg_liver" / f"partial_overlaps-{layer}.nrrd", scan)
        assert np.array_equal(one.mask.array, twin.array == one.value)


def test_a_slicer_segmentation_has_its_names_and_overlap(odd):
    segments = read_segments(odd / "slicer_seg" / "SegmentationOverlapping.seg.nrrd")
    assert [one.mask.array.sum() for one in segments] == [8487, 1216, 2712, 3259, 34450, 33700, 154589, 19139]
    assert (segments[0].name, segments[-1].name) == ("ribs", "overlapping sphere")


def test_itk_snap_names(data, odd):
    mask = data / "ct" / "abdomen" / "totalseg_labels_3mm.nii.gz"
    labels = read_mask(mask, label_file=odd / "itksnap" / "totalseg_organs.label")
    assert (labels.names[20], np.count_nonzero(labels.array == 20)) == ("colon", 59968)


def test_structure_sets_say_when_a_slice_is_missing(odd):
    scan = read_scan(odd / "rtstruct")
    [whole] = read_segments(odd / "rtstruct" / "rt.dcm", scan)
    assert (whole.mask.array.any(axis=(1, 2)).tolist(), whole.cut_off) == ([True, False], False)
    assert [one.cut_off for one in read_segments(odd / "rtstruct" / "invalid_reference_rt.dcm", scan)] == [True] * 4
