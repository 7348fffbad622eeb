"""NIfTI, NRRD and MHA."""

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk

from cavum.errors import InputError, SettingsError
from cavum.io.masks import read_mask
from cavum.io.scans import ScanOptions, read_scan
from cavum.io.volumes import write_image
from cavum.volume import Grid, LabelMap
from cavum.volume.itk import grid_of, to_itk
from tests.io.synthetic import ramp, ramp_error, rotation, write_nifti

GRID = Grid.build((6, 14, 10), (2.5, 1, 0.8), (4, -7, 11))
SCAN = ramp(GRID)


def leaning(cosine):
    affine = GRID.affine.copy()
    affine[1, 0] = cosine * 2.5
    return Grid(GRID.shape, affine)


def turned(matrix):
    return Grid.build(GRID.shape, GRID.spacing_mm, GRID.origin_mm, matrix @ GRID.direction)


def written(path, array, grid):
    if path.suffix == ".nii":
        return write_nifti(path, array, sform=grid, qform=GRID)
    sitk.WriteImage(to_itk(array, grid), path)
    return path


@pytest.mark.parametrize("ending", [".nii", ".nrrd", ".mha"])
def test_a_slightly_crooked_affine_keeps_its_voxels(tmp_path, ending):
    scan = read_scan(written(tmp_path / f"a{ending}", SCAN.array, leaning(8e-4)))
    assert np.array_equal(scan.array, SCAN.array)
    assert np.allclose(scan.grid.direction.T @ scan.grid.direction, np.eye(3), atol=1e-9)
    assert scan.warnings == ()


@pytest.mark.parametrize("ending", [".nii", ".nrrd", ".mha"])
def test_a_real_shear_is_resampled_and_its_mask_follows(tmp_path, ending):
    sheared = ramp(leaning(0.31))
    scan = read_scan(written(tmp_path / f"a{ending}", sheared.array, sheared.grid))
    assert np.allclose(scan.grid.direction, GRID.direction, atol=1e-6)
    assert ramp_error(scan.crop(np.s_[:, 5:-5, :])) <= 1
    assert scan.in_view.sum() == sheared.array.size
    assert "sheared by 17.2 degrees" in scan.warnings[0]
    path = written(tmp_path / f"m{ending}", np.ones(GRID.shape, np.uint8), sheared.grid)
    assert np.array_equal(read_mask(path, scan).array, scan.in_view)
    assert read_mask(path).grid.matches(scan.grid)


@pytest.mark.parametrize("signs", [(-1, 1, 1), (1, 1, -1), (-1, -1, 1)])
def test_transforms_that_disagree_on_sides_are_refused_until_one_is_picked(tmp_path, signs):
    other = turned(np.diag(signs))
    path = write_nifti(tmp_path / "a.nii", SCAN.array, sform=other, qform=GRID)
    with pytest.raises(InputError, match=r"(?s)a\.nii.*left and right.*qform: .*sform: .*--transform qform"):
        read_scan(path)
    assert read_scan(path, ScanOptions(transform="qform")).grid.matches(GRID)
    assert read_scan(path, ScanOptions(transform="sform")).grid.matches(other)


@pytest.mark.parametrize(("code", "name"), [(1, "sform"), (2, "qform")])
def test_a_lesser_disagreement_is_settled_as_simpleitk_does_and_reported(tmp_path, code, name):
    path = write_nifti(tmp_path / "a.nii", SCAN.array, sform=turned(rotation(10, 2)), qform=GRID, codes=(1, code))
    scan = read_scan(path)
    assert scan.grid.matches(grid_of(sitk.ReadImage(path)))
    assert f"the {name} was used" in scan.warnings[0]


def test_a_file_without_an_orientation_says_so(tmp_path):
    path = write_nifti(tmp_path / "a.nii", SCAN.array)
    assert read_scan(path).grid.matches(grid_of(sitk.ReadImage(path)))
    (tmp_path / "a.nrrd").write_bytes(
        b"NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2 2 2\nencoding: raw\n\n" + bytes(8)
    )
    for name in ("a.nii", "a.nrrd"):
        assert "left and right may be swapped" in read_scan(tmp_path / name).warnings[0]


@pytest.mark.parametrize("ending", [".nii.gz", ".nrrd", ".mha"])
def test_a_fourth_axis_is_dropped_if_its_length_is_one(tmp_path, ending):
    for count in (1, 2):
        sitk.WriteImage(sitk.JoinSeries([to_itk(SCAN.array, GRID)] * count), tmp_path / f"{count}{ending}")
    scan = read_scan(tmp_path / f"1{ending}")
    assert np.array_equal(scan.array, SCAN.array)
    assert scan.grid.matches(GRID)
    with pytest.raises(InputError, match="holds 2 volumes"):
        read_scan(tmp_path / f"2{ending}")


def test_scaling_and_units_follow_simpleitk(tmp_path):
    image = nibabel.Nifti1Image(SCAN.array.T, np.diag([0.001, 0.002, 0.003, 1]))
    image.header.set_slope_inter(0.3, -1024)
    image.header.set_xyzt_units("meter")
    image.to_filename(tmp_path / "a.nii")
    scan, peer = read_scan(tmp_path / "a.nii"), sitk.ReadImage(tmp_path / "a.nii")
    assert scan.array.dtype == np.float32
    assert np.array_equal(scan.array, sitk.GetArrayViewFromImage(peer))
    assert scan.grid.matches(grid_of(peer))


def test_voxels_that_are_not_numbers_become_padding(tmp_path):
    array = SCAN.array.astype(np.float32)
    array[0, 0, :3] = np.nan
    scan = read_scan(write_nifti(tmp_path / "a.nii", array, GRID))
    assert np.array_equal(scan.in_view, np.isfinite(array))
    assert "3 voxels" in scan.warnings[0]


def test_a_changed_byte_in_a_compressed_nifti_is_noticed(tmp_path):
    path = write_nifti(tmp_path / "a.nii.gz", SCAN.array, GRID)
    content = bytearray(path.read_bytes())
    content[-6] ^= 1
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        read_scan(path)


def test_headers_that_promise_too_many_voxels_are_refused(tmp_path):
    header = nibabel.Nifti1Header()
    header.set_data_shape((2000, 2000, 2000))
    files = {
        "a.nii": header.binaryblock + bytes(8),
        "a.nrrd": b"NRRD0004\ntype: short\ndimension: 3\nsizes: 2000 2000 2000\nendian: little\nencoding: raw\n\n00",
        "a.mha": b"NDims = 3\nDimSize = 2000 2000 2000\nElementType = MET_SHORT\nElementDataFile = LOCAL\n00",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match="promises 8,000,000,000 voxels"):
            read_scan(tmp_path / name)


def test_nrrd_keeps_the_names_of_labels(tmp_path):
    labels = LabelMap((SCAN.array % 3).astype(np.uint8), GRID, {1: "Kieferhöhle rechts", 2: "left"})
    write_image(labels, tmp_path / "a.seg.nrrd")
    assert read_mask(tmp_path / "a.seg.nrrd").names == labels.names


def test_a_failed_write_leaves_nothing(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SettingsError, match="no known ending"):
        write_image(SCAN, tmp_path / "a.png")
    with pytest.raises(InputError, match="cannot be written"):
        write_image(SCAN, tmp_path / "file" / "a.nii.gz")
    assert [path.name for path in tmp_path.iterdir()] == ["file"]
