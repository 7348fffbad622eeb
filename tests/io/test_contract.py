"""What every reader owes: each value where it belongs in the patient, whatever the format and the axis order."""

import shutil
import subprocess
import sys

import nibabel
import numpy as np
import pytest
import SimpleITK as sitk
from pydicom import uid

from cavum.errors import InputError
from cavum.io.masks import read_mask
from cavum.io.scans import read_scan
from cavum.io.volumes import write_image
from cavum.volume import LabelMap
from cavum.volume.itk import grid_of, to_itk
from cavum.volume.orientation import reorient
from tests.io import synthetic
from tests.io.synthetic import ORIENTATIONS, ramp, ramp_error, random_grid, rotation, save, slices_of


def by_itk(ending):
    def write(scan, folder):
        sitk.WriteImage(to_itk(scan.array, scan.grid), folder / f"scan{ending}", useCompression=ending != ".nii")
        return folder / f"scan{ending}"

    return write


def by_nibabel(*transforms, **options):
    return lambda scan, folder: synthetic.write_nifti(
        folder / "scan.nii.gz", scan.array, **dict.fromkeys(transforms, scan.grid), **options
    )


def by_cavum(ending):
    def write(scan, folder):
        write_image(scan, folder / f"scan{ending}")
        return folder / f"scan{ending}"

    return write


def as_dicom(syntax):
    return lambda scan, folder: save([synthetic.encoded(one, syntax) for one in slices_of(scan)], folder / "dicom")


def as_zip(scan, folder):
    return folder / shutil.make_archive(folder / "scan", "zip", save(slices_of(scan), folder / "dicom"))


WRITERS = {
    **{f"itk{ending}": by_itk(ending) for ending in (".nii", ".nii.gz", ".nrrd", ".mha")},
    **{f"cavum{ending}": by_cavum(ending) for ending in (".nii.gz", ".nrrd", ".mha")},
    "qform only": by_nibabel("qform"),
    "sform only, big endian": by_nibabel("sform", order=">"),
    "NIfTI-2": by_nibabel("qform", "sform", kind=nibabel.Nifti2Image),
    "DICOM": as_dicom(uid.ExplicitVRLittleEndian),
    "implicit": as_dicom(uid.ImplicitVRLittleEndian),
    "big endian": as_dicom(uid.ExplicitVRBigEndian),
    "deflated": as_dicom(uid.DeflatedExplicitVRLittleEndian),
    "RLE": as_dicom(uid.RLELossless),
    "JPEG lossless": as_dicom(uid.JPEGLosslessSV1),
    "JPEG-LS": as_dicom(uid.JPEGLSLossless),
    "JPEG 2000": as_dicom(uid.JPEG2000Lossless),
    "enhanced": lambda scan, folder: save([synthetic.enhanced(slices_of(scan))], folder) / "IM0",
    "zip": as_zip,
}
OBLIQUE = rotation(20, 0) @ rotation(-15, 1) @ ORIENTATIONS[13]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "Schädel 頭部").mkdir()
    return tmp_path / "Schädel 頭部"


@pytest.mark.parametrize("writer", WRITERS)
def test_every_format_gives_the_same_voxels_in_the_same_place(writer, folder):
    scan = ramp(random_grid(0, OBLIQUE))
    path = WRITERS[writer](scan, folder)
    read = read_scan(str(path))
    assert read.array.dtype == np.int16
    assert read.array.flags.writeable
    assert np.array_equal(reorient(read, OBLIQUE).array, scan.array)
    assert reorient(read, OBLIQUE).grid.matches(scan.grid)
    assert read.warnings == ()
    assert read.source
    assert not any(private in read.source for private in ("Müller", "P4711", folder.name, path.name))


@pytest.mark.parametrize("kept", [0, 0.3, 0.9])
@pytest.mark.parametrize("writer", WRITERS)
def test_a_truncated_or_empty_file_is_named(writer, kept, folder):
    path = WRITERS[writer](ramp(random_grid(0, OBLIQUE)), folder)
    file = path / "IM2" if path.is_dir() else path
    file.write_bytes(file.read_bytes()[: int(file.stat().st_size * kept)])
    with pytest.raises(InputError) as error:
        read_scan(path)
    assert str(file) in str(error.value)


@pytest.mark.parametrize("writer", ["qform only", "cavum.nii.gz", "cavum.nrrd", "cavum.mha", "DICOM"])
def test_all_48_orientations_agree_in_patient_space_and_with_simpleitk(writer, tmp_path):
    for seed, direction in enumerate(ORIENTATIONS):
        (tmp_path / str(seed)).mkdir()
        scan = ramp(random_grid(seed, direction))
        path = WRITERS[writer](scan, tmp_path / str(seed))
        read = read_scan(path)
        assert ramp_error(read) < 0.51
        peer = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(path) if path.is_dir() else path)
        assert read.grid.matches(grid_of(peer))
        assert np.array_equal(read.array, sitk.GetArrayViewFromImage(peer))


def test_a_mask_in_any_orientation_comes_back_on_the_scans_grid(tmp_path):
    for seed, direction in enumerate(ORIENTATIONS):
        grid = random_grid(seed, ORIENTATIONS[(seed * 7) % 48])
        labels = LabelMap(np.random.default_rng(seed).integers(0, 4, grid.shape, np.uint8), grid)
        write_image(reorient(labels, direction), tmp_path / "mask.nii.gz")
        read = read_mask(tmp_path / "mask.nii.gz", grid)
        assert read.grid is grid
        assert np.array_equal(read.array, labels.array)


def test_reading_a_volume_file_imports_no_other_library(tmp_path):
    scan = ramp(random_grid(0, OBLIQUE))
    paths = [str(by_itk(ending)(scan, tmp_path)) for ending in (".nii.gz", ".nrrd")]
    code = (
        "import sys, cavum.io.hounsfield\n"
        "from cavum.io.scans import read_scan\nfrom cavum.io.masks import read_mask\n"
        "for path in sys.argv[1:]: read_mask(path, read_scan(path))\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code, *paths], capture_output=True, text=True, check=True).stdout
    assert {"SimpleITK", "pydicom", "imagecodecs", "scipy", "PIL", "pandas"} & set(loaded.split()) == {"SimpleITK"}
