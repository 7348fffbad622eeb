"""One scan in each of the forms that users bring. A form takes the scan and a folder, and says what it wrote there."""

import shutil
import zipfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pydicom
import SimpleITK as sitk
from PIL import Image
from pydicom import uid
from pydicom.fileset import FileSet

from cavum.io.limits import MAX_UNPACKED_BYTES
from cavum.volume import Grid, Scan
from cavum.volume.itk import to_itk
from cavum.volume.orientation import reorient
from cavum.volume.resample import resample_scan
from tests.io.synthetic import ct_slice, encoded, enhanced, rotation, save, slices_of, write_huge_headers, write_nifti


@dataclass(frozen=True)
class Brought:
    """`says` are words that a command must print. `exact` means that the voxels are the scan's own."""

    path: Path
    options: str = ""
    says: tuple[str, ...] = ()
    exact: bool = True


def plain(scan, folder):
    return Brought(write_nifti(folder / "scan.nii", scan.array, scan.grid, scan.grid))


def other_series(scan, number, **tags):
    """Coarser, and 300 HU too bright, so that using it shows."""
    return slices_of(replace(scan, array=scan.array + 300).crop(np.s_[::6, :, :]), SeriesNumber=number, **tags)


def zipped_export(scan, folder):
    files = FileSet()
    for one in slices_of(scan, StudyDate="20200101", StudyTime="1200", StudyID="1", InstanceNumber=1):
        files.add(one)
    files.write(folder / "export" / "Nebenhöhlen 鼻")
    (folder / "export" / "README.txt").write_bytes(b"Start viewer.exe")
    return Brought(Path(shutil.make_archive(folder / "Schädel 頭部", "zip", folder / "export")))


def several_series(scan, folder):
    picture = scan.array[0]
    report = ct_slice(picture, (0, 0, 0), SeriesNumber=997, Modality="SR", SOPClassUID=uid.XRayRadiationDoseSRStorage)
    del report.PixelData, report.Rows, report.Columns
    scout = ct_slice(picture, (0, 0, 0), SeriesNumber=1, ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"])
    capture = ct_slice(picture, (0, 0, 0), SeriesNumber=999, SOPClassUID=uid.SecondaryCaptureImageStorage)
    wanted = slices_of(scan, SeriesNumber=3, SeriesDescription="Dünn")
    return Brought(save([report, scout, capture, *other_series(scan, 2), *wanted], folder / "ct"), says=("Dünn",))


def second_of_two_phases(scan, folder):
    first = slices_of(replace(scan, array=scan.array + 300), AcquisitionNumber=1)
    return Brought(save(first + slices_of(scan, AcquisitionNumber=2), folder / "ct"), "--series 2.2", ("2 phases",))


def missing_slices(scan, folder):
    """Near the feet: six are lost, and the first stretch has every second one."""
    slices = slices_of(scan, SliceThickness=scan.grid.spacing_mm[0])
    return Brought(save(slices[:3:2] + slices[9:], folder / "ct"), says=("Slices are missing",), exact=False)


def leaning(scan, degrees):
    affine = scan.grid.affine.copy()
    affine[:3, 1] = rotation(degrees, 0) @ affine[:3, 1]
    grid = Grid(np.add(scan.grid.shape, (10, 2, 0)), affine)
    grid = Grid.build(grid.shape, grid.spacing_mm, affine[:3, 3] + scan.grid.centre_mm - grid.centre_mm, grid.direction)
    return Scan(np.rint(resample_scan(scan, grid).array).astype(np.int16), grid)


def gantry_tilt(scan, folder):
    slices = slices_of(leaning(scan, 8), GantryDetectorTilt=-8)
    return Brought(save(slices, folder / "ct"), says=("tilted by 8.0 degrees",), exact=False)


def prone_coronal(scan, folder):
    turned = scan.transpose((1, 0, 2)).crop(np.s_[:, :, ::-1])
    return Brought(save(slices_of(turned), folder / "ct"))


def every_transfer_syntax(scan, folder):
    """Also a slope and an intercept of each slice's own. The last slices are one multi-frame file."""
    syntaxes = [uid.JPEGLosslessSV1, uid.JPEGLSLossless, uid.JPEG2000Lossless, uid.ExplicitVRBigEndian]
    syntaxes += [uid.DeflatedExplicitVRLittleEndian, uid.RLELossless, uid.ImplicitVRLittleEndian]
    slices = slices_of(scan)
    for number, (one, pixels) in enumerate(zip(slices, scan.array, strict=True)):
        one.RescaleSlope, one.RescaleIntercept = 1 / (1 + number % 2), -1024 - number
        one.PixelData = ((pixels - one.RescaleIntercept) / one.RescaleSlope).astype(np.int16).tobytes()
    single = [encoded(one, syntaxes[number % len(syntaxes)]) for number, one in enumerate(slices[:-20])]
    for one in single:
        one.AcquisitionNumber = None
    return Brought(save([*single, enhanced(slices[-20:])], folder / "ct"))


def padding(scan, folder):
    """Around the scan, each slice has one of the three usual values."""
    array = np.stack([np.pad(one, 6, constant_values=(-1500, -2000, -3024)[n % 3]) for n, one in enumerate(scan.array)])
    grid = Grid.build(array.shape, scan.grid.spacing_mm, scan.grid.to_points([0, -6, -6]))
    return Brought(save(slices_of(Scan(array, grid)), folder / "ct"), exact=False)


def flipped_mha_with_a_fourth_axis(scan, folder):
    turned = scan.transpose((2, 0, 1)).crop(np.s_[::-1, ::-1, ::-1])
    sitk.WriteImage(sitk.JoinSeries([to_itk(turned.array.copy(), turned.grid)]), folder / "scan.mha", True)
    return Brought(folder / "scan.mha")


def sheared_nrrd(scan, folder):
    sheared = leaning(scan, -8)
    sitk.WriteImage(to_itk(sheared.array, sheared.grid), folder / "scan.nrrd")
    return Brought(folder / "scan.nrrd", says=("sheared by 8.0 degrees",), exact=False)


def contradicting_transforms(scan, folder):
    path = write_nifti(folder / "scan.nii.gz", scan.array, sform=scan.grid.crop(np.s_[:, :, ::-1]), qform=scan.grid)
    return Brought(path, says=("scan.nii.gz", "left and right", "--transform qform"))


def chosen_transform(scan, folder):
    return Brought(contradicting_transforms(scan, folder).path, "--transform qform")


def coronal_pictures(scan, folder, window=(0, 2000)):
    """Their first voxel lies at 0, 0, 0, so the scan's top front right corner must."""
    coronal = reorient(scan, np.column_stack([(0, 1, 0), (0, 0, -1), (1, 0, 0)]))
    level, width = window or (0, 2000)
    (folder / "slices").mkdir()
    for number, pixels in enumerate(np.clip((coronal.array - level) / width + 0.5, 0, 1) * 255, start=1):
        picture = Image.fromarray(pixels.round().astype(np.uint8))
        picture.save(folder / "slices" / f"{number}.{('png', 'jpg')[number % 2]}", quality=100)
    spacing = " ".join(map(str, coronal.grid.spacing_mm[::-1]))
    options = f"--plane coronal --spacing {spacing} --towards back --picture-left right"
    return Brought(folder / "slices", options + f" --window {level} {width}" * bool(window), ("as stated",), False)


READ = [
    zipped_export,
    several_series,
    second_of_two_phases,
    missing_slices,
    gantry_tilt,
    prone_coronal,
    every_transfer_syntax,
    padding,
    flipped_mha_with_a_fourth_axis,
    sheared_nrrd,
    chosen_transform,
    coronal_pictures,
]


def two_patients(scan, folder):
    other = other_series(scan, 3, PatientID="Q1", PatientName="Doe^Jane")
    return Brought(save(other_series(scan, 2) + other, folder / "ct"), says=("2 patients", "P4711", "Q1", "--series"))


def pictures_without_geometry(scan, folder):
    return Brought(coronal_pictures(scan, folder).path, says=("--plane", "--spacing", "--towards", "--picture-left"))


def truncated_slice(scan, folder):
    file = save(slices_of(scan.crop(np.s_[:5, :, :])), folder / "ct") / "IM3"
    file.write_bytes(file.read_bytes()[:500])
    return Brought(folder / "ct", says=("IM3", "truncated"))


def truncated_volume(scan, folder):
    path = write_nifti(folder / "scan.nii.gz", scan.array[:5], scan.grid)
    path.write_bytes(path.read_bytes()[:-900])
    return Brought(path, says=("scan.nii.gz", "truncated"))


def empty_file(scan, folder):
    (folder / "scan.nrrd").touch()
    return Brought(folder / "scan.nrrd", says=("scan.nrrd", "empty"))


REFUSED = [two_patients, contradicting_transforms, pictures_without_geometry, truncated_slice, truncated_volume]
REFUSED += [empty_file]


def as_series(words, **tags):
    return lambda scan, folder: Brought(save(slices_of(scan.crop(np.s_[::6, :, :]), **tags), folder / "ct"), "", words)


def rescaled(scan, folder):
    return replace(plain(replace(scan, array=(scan.array + 1024) / np.float32(4096)), folder), says=("rescaled",))


NOT_HOUNSFIELD = {
    "MRI": as_series(("an MRI",), Modality="MR"),
    "PET": as_series(("a PET scan",), Modality="PT"),
    "perfusion": as_series(("perfusion map",), ImageType=["DERIVED", "SECONDARY", "CBF"]),
    "cone beam": as_series(("grey values are not HU",), Manufacturer="Xoran"),
    "0 to 1": rescaled,
    "no window": lambda scan, folder: replace(coronal_pictures(scan, folder, None), says=("--window",)),
    "narrow window": lambda scan, folder: replace(coronal_pictures(scan, folder, (40, 400)), says=("-500 HU",)),
}


def past_the_limits(folder):
    """Small files that promise too much, each with the words of its refusal."""
    headers = write_huge_headers(folder)
    pixels = np.zeros((2, 2), np.int16)
    pydicom.dcmwrite(folder / "frames.dcm", ct_slice(pixels, (0, 0, 0), NumberOfFrames=2**30), enforce_file_format=True)
    save([ct_slice(pixels, (0, 0, z), Rows=30000, Columns=30000) for z in range(3)], folder / "wide")
    save([ct_slice(pixels, (0, 0, z)) for z in (0, 1, 2, 3, 10**9)], folder / "far apart")
    with zipfile.ZipFile(folder / "bomb.zip", "w") as archive:
        archive.writestr("IM1", b"x")
        archive.infolist()[0].file_size = MAX_UNPACKED_BYTES + 1
    with zipfile.ZipFile(folder / "escaping.zip", "w") as archive:
        archive.writestr("../IM1", b"x")
    too_many = dict.fromkeys([*headers, "frames.dcm", "wide", "far apart"], "the limit is 2,147,483,648")
    return too_many | {"bomb.zip": "the limit is 16 GiB", "escaping.zip": "outside its folder"}
