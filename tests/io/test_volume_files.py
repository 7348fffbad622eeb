"""NIfTI, NRRD and MHA."""

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk

from cavum.errors import InputError, SettingsError
from cavum.io.masks import read_mask
from cavum.io.scans import ScanOptions, read_scan
from cavum.io.volumes import write_image
from cavum.radiomics.images import load_scan
from cavum.volume import Grid, LabelMap, Scan
from cavum.volume.itk import grid_of, to_itk
from tests.io.synthetic import ORIENTATIONS, ramp, ramp_error, rotation, write_huge_headers, write_nifti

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
    for name in write_huge_headers(tmp_path):
        with pytest.raises(InputError, match="promises 2,151,685,171 voxels"):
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


def test_a_header_that_is_analyze_or_half_a_pair_is_refused(tmp_path):
    content = write_nifti(tmp_path / "a.nii", SCAN.array, GRID).read_bytes()
    for magic in (b"\0\0\0", b"ni1"):
        (tmp_path / "a.nii").write_bytes(content[:344] + magic + content[347:])
        with pytest.raises(InputError, match="Analyze, or a header without its voxels"):
            read_scan(tmp_path / "a.nii")


def test_a_nifti_file_without_a_voxel_size_says_so(tmp_path):
    content = write_nifti(tmp_path / "a.nii", SCAN.array, qform=GRID).read_bytes()
    (tmp_path / "a.nii").write_bytes(content[:88] + bytes(4) + content[92:])
    assert "states no voxel size" in read_scan(tmp_path / "a.nii").warnings[0]


def test_both_written_transforms_are_the_grids_as_nibabel_reads_them(tmp_path):
    for direction in (*ORIENTATIONS, *(rotation(25, 0) @ rotation(140, 2) @ one for one in ORIENTATIONS)):
        grid = Grid.build(GRID.shape, GRID.spacing_mm, GRID.origin_mm, direction)
        write_image(Scan(SCAN.array, grid), tmp_path / "a.nii")
        header = nibabel.load(tmp_path / "a.nii").header
        for affine, code in (header.get_qform(coded=True), header.get_sform(coded=True)):
            assert code == 1
            assert Grid(grid.shape, (np.diag([-1, -1, 1, 1]) @ affine)[:, [2, 1, 0, 3]]).matches(grid, 0.02)


@pytest.mark.parametrize("ending", [".nii", ".nii.gz", ".nrrd", ".mha"])
@pytest.mark.parametrize("dtype", ["?", "i1", "u1", ">i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"])
def test_every_type_of_number_is_written_as_simpleitk_reads_it(tmp_path, ending, dtype):
    array = (SCAN.array % 100).astype(dtype)[:, ::-1]
    write_image(Scan(array, GRID), tmp_path / f"a{ending}")
    peer = sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / f"a{ending}"))
    own = read_scan(tmp_path / f"a{ending}").array
    assert np.array_equal(peer, array)
    assert np.array_equal(own, array)
    assert own.dtype == peer.dtype


@pytest.mark.parametrize("ending", [".nii.gz", ".nrrd", ".mha"])
def test_no_path_is_left_to_simpleitk_which_fails_on_most_letters_under_windows(tmp_path, monkeypatch, ending):
    for name in ("ReadImage", "WriteImage", "ImageFileReader", "ImageFileWriter"):
        monkeypatch.delattr(sitk, name)
    write_image(SCAN.crop(np.s_[:1, :, :]), tmp_path / f"Müller 頭部{ending}")
    assert np.array_equal(load_scan(tmp_path / f"Müller 頭部{ending}")[0].array, SCAN.array[:1])
    assert b"ller" not in (tmp_path / f"Müller 頭部{ending}").read_bytes()
