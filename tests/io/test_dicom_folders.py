"""Finding the right slices in what a PACS exports."""

import shutil
import zipfile

import numpy as np
import pydicom
import pytest
from pydicom import uid
from pydicom.fileset import FileSet

from cavum import api
from cavum.errors import InputError, SettingsError
from cavum.io import folders
from cavum.io.scans import ScanOptions, read_scan
from tests.io.synthetic import ORIENTATIONS, ct_slice, enhanced, ramp_error, ramp_slices, save

FLAT = np.zeros((12, 10), np.int16)


def series(number, step_mm=1.0, length_mm=45, **tags):
    heights = np.arange(0, length_mm + 0.01, step_mm)
    return [ct_slice(FLAT, (0, 0, z), SeriesNumber=number, SliceThickness=step_mm, **tags) for z in heights]


def phase(value, heights, **tags):
    return [ct_slice(FLAT + value, (0, 0, z), **tags) for z in heights]


@pytest.mark.parametrize("packed", [False, True])
def test_nested_folders_with_copies_and_stray_files_are_read(tmp_path, packed):
    slices, root = ramp_slices(range(6)), tmp_path / "export"
    save(slices[:4], root / "Nebenhöhlen" / "a")
    save(slices[3:], root / "鼻")
    for name, content in {
        "README.txt": b"hello",
        "LOCKFILE": b"",
        "logo.png": b"x",
        "._IM1": b"x",
        "run": b"\2\0" * 99,
    }.items():
        (root / "鼻" / name).write_bytes(content)
    scan = read_scan(shutil.make_archive(root, "zip", root) if packed else root)
    assert scan.grid.shape == (6, 12, 10)
    assert ramp_error(scan) == 0
    assert scan.warnings == ()


def test_a_dicomdir_stands_for_its_folder(tmp_path):
    files = FileSet()
    for one in ramp_slices(range(3), StudyDate="20200101", StudyTime="1200", StudyID="1", InstanceNumber=1):
        files.add(one)
    files.write(tmp_path)
    assert read_scan(tmp_path / "DICOMDIR").grid.shape == read_scan(tmp_path).grid.shape == (3, 12, 10)


def test_one_slice_stands_for_its_series(tmp_path):
    save(series(2), tmp_path, "A")
    save(series(3, 5), tmp_path, "B")
    assert read_scan(tmp_path / "B4").grid.shape[0] == 10


def test_old_files_without_a_preamble_are_read(tmp_path):
    for number, one in enumerate(ramp_slices(range(3))):
        del one.file_meta
        pydicom.dcmwrite(tmp_path / str(number), one, implicit_vr=True)
    assert read_scan(tmp_path).grid.shape == (3, 12, 10)


def test_scouts_reports_and_captures_are_listed_and_passed_over(tmp_path):
    report = ct_slice(FLAT, (0, 0, 0), SeriesNumber=997, Modality="SR", SOPClassUID=uid.XRayRadiationDoseSRStorage)
    del report.PixelData, report.Rows, report.Columns
    scout = ct_slice(FLAT, (0, 0, 0), ORIENTATIONS[0], ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"])
    capture = ct_slice(FLAT, (0, 0, 0), SeriesNumber=999, SOPClassUID=uid.SecondaryCaptureImageStorage)
    save([report, scout, capture, *series(2, 5)], tmp_path)
    kinds = {one.id: one.unusable for one in api.info(tmp_path).series}
    assert kinds == {"2.1": None, "2.2": "a scout view", "997": "a report", "999": "a secondary capture"}
    assert read_scan(tmp_path).grid.shape[0] == 10
    with pytest.raises(InputError, match="series 999 is a secondary capture"):
        read_scan(tmp_path, ScanOptions(series="999"))


@pytest.mark.parametrize(
    ("loser", "winner", "reason"),
    [
        ({"Modality": "MR", "step_mm": 3}, {}, "is a CT"),
        ({"BodyPartExamined": "CHEST", "step_mm": 3}, {"BodyPartExamined": "HEAD"}, "shows the head"),
        ({"pixel_mm": (50, 50), "step_mm": 3}, {}, "shows the head"),
        ({"step_mm": 1, "length_mm": 12}, {}, "more than a thin slab"),
        ({"SeriesDescription": "MIP ax", "step_mm": 3}, {}, "not a projection"),
        ({}, {"step_mm": 2, "ImageType": ["DERIVED", "SECONDARY"]}, "has thin slices"),
        ({"ImageType": ["DERIVED", "SECONDARY"], "step_mm": 4}, {}, "original"),
        ({"ConvolutionKernel": "H70h"}, {"step_mm": 4}, "thinnest"),
        ({"ConvolutionKernel": "H31s"}, {"ConvolutionKernel": ["Hr64", "3"]}, "bone kernel"),
        ({"ConvolutionKernel": "STANDARD"}, {"ConvolutionKernel": "BONEPLUS"}, "bone kernel"),
    ],
)
def test_the_sinus_job_gets_the_series_that_suits_it(tmp_path, loser, winner, reason):
    save(series(2, **{"step_mm": 5, **loser}) + series(3, **{"step_mm": 5, **winner}), tmp_path)
    assert read_scan(tmp_path, job="sinus").source == "DICOM series 3"
    assert reason in api.info(tmp_path).chosen_for_sinus.reason


def test_a_series_is_picked_by_id_or_uid(tmp_path):
    save(series(2, 3) + series(3, 5, SeriesDescription="Schädel 5 mm"), tmp_path)
    assert read_scan(tmp_path).source == "DICOM series 2"
    for wanted in ("3", "1.2.3.3"):
        assert read_scan(tmp_path, ScanOptions(series=wanted)).source == "DICOM series 3 (Schädel 5 mm)"
    with pytest.raises(SettingsError, match=r"no series 7.*series 2 has 16 slices"):
        read_scan(tmp_path, ScanOptions(series="7"))


def test_a_description_that_names_the_patient_is_dropped(tmp_path):
    assert read_scan(save(series(2, 5, SeriesDescription="NNH_müller"), tmp_path)).source == "DICOM series 2"


def test_two_patients_are_refused_and_listed(tmp_path):
    save(series(2, 5) + series(2, 9, PatientID="Q1", PatientName="Doe^Jane"), tmp_path)
    with pytest.raises(InputError, match=r"(?s)2 patients.*P4711.*series 2\.1.*DOE JANE \(id Q1\).*series 2\.2"):
        read_scan(tmp_path)
    assert read_scan(tmp_path, ScanOptions(series="2.2")).grid.shape[0] == 6


def stepped(value, first_number):
    return [
        one
        for block in range(3)
        for one in phase(value, [block * 2, block * 2 + 1], AcquisitionNumber=first_number + block)
    ]


def counted(value, first_number):
    return [ct_slice(FLAT + value, (0, 0, z), InstanceNumber=first_number + z) for z in range(6)]


PHASES = {
    "same positions": lambda: phase(10, range(6), AcquisitionNumber=9) + phase(20, range(6), AcquisitionNumber=10),
    "in between": lambda: phase(10, range(6), AcquisitionNumber=1) + phase(20, np.arange(6) + 0.5, AcquisitionNumber=2),
    "partly": lambda: phase(10, range(6), AcquisitionNumber=1) + phase(20, range(3, 9), AcquisitionNumber=2),
    "step and shoot": lambda: stepped(10, 1) + stepped(20, 4),
    "by time": lambda: phase(10, range(6), AcquisitionTime="101500") + phase(20, range(6), AcquisitionTime="101545"),
    "by time, in between": lambda: (
        phase(10, range(6), AcquisitionTime="091500") + phase(20, np.arange(6) + 0.05, AcquisitionTime="101545.5")
    ),
    "by instance number": lambda: counted(10, 1) + counted(20, 7),
    "enhanced": lambda: [enhanced(PHASES["same positions"]())],
}


@pytest.mark.parametrize("case", PHASES)
def test_two_phases_in_one_series_are_never_interleaved(tmp_path, case):
    save(PHASES[case](), tmp_path)
    for wanted, value in (("2.1", 10), ("2.2", 20)):
        scan = read_scan(tmp_path, ScanOptions(series=wanted))
        assert np.array_equal(scan.array, np.full((6, 12, 10), value))
        assert "2 phases" in scan.warnings[0]


def test_acquisitions_that_follow_each_other_stay_one_volume(tmp_path):
    blocks = [one for n in range(3) for one in phase(0, range(4 * n, 4 * n + 4), AcquisitionNumber=3 - n)]
    scan = read_scan(save(blocks, tmp_path))
    assert (scan.grid.shape[0], scan.warnings) == (12, ())


def test_one_repeated_slice_does_not_cut_a_series_in_two(tmp_path):
    heights = [0, 1, 2, 3, 3, 4, 5, 6]
    kinds = [["ORIGINAL", "PRIMARY", "AXIAL", "ADD"][: 3 + z % 2] for z in heights]
    slices = [ct_slice(FLAT, (0, 0, z), AcquisitionNumber=n, ImageType=kinds[n]) for n, z in enumerate(heights)]
    scan = read_scan(save(slices, tmp_path))
    assert (scan.grid.shape[0], scan.warnings) == (7, ())


def test_a_broken_file_of_another_series_does_not_matter(tmp_path):
    save(series(2, 3), tmp_path / "a")
    (save(series(3, 5), tmp_path / "b") / "IM1").write_bytes(b"")
    assert read_scan(tmp_path).source == "DICOM series 2"
    assert "IM1" in api.info(tmp_path).warnings[0]


def test_a_slice_cut_at_any_length_is_never_dropped_in_silence(tmp_path):
    file = save(ramp_slices(range(3)), tmp_path) / "IM1"
    whole = file.read_bytes()
    for length in range(0, len(whole), 7):
        file.write_bytes(whole[:length])
        with pytest.raises(InputError, match="IM1"):
            read_scan(tmp_path)


@pytest.mark.parametrize("name", ["../outside", "/etc/outside", "a\\..\\..\\outside", "C:\\outside"])
def test_a_zip_that_reaches_outside_its_folder_is_refused(tmp_path, name):
    with zipfile.ZipFile(tmp_path / "scan.zip", "w") as archive:
        archive.writestr(name, b"x")
    with pytest.raises(InputError, match="outside its folder"):
        read_scan(tmp_path / "scan.zip")


def test_a_zip_that_unpacks_past_the_limit_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "scan.zip", "w") as archive:
        archive.writestr("IM1", b"x")
        archive.infolist()[0].file_size = folders.MAX_UNPACKED_BYTES + 1
    with pytest.raises(InputError, match="limit is 16 GiB"):
        read_scan(tmp_path / "scan.zip")


@pytest.mark.parametrize(
    "tags", [{"Rows": 65535, "Columns": 65535}, {"Rows": 30000, "Columns": 30000}, {"NumberOfFrames": 2**30}]
)
def test_headers_that_promise_too_many_voxels_are_refused(tmp_path, tags):
    with pytest.raises(InputError, match="limit is 2,147,483,648"):
        read_scan(save(phase(0, range(3), **tags), tmp_path))


def test_a_path_without_a_scan_says_what_is_there(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_scan(tmp_path / "nowhere")
    (tmp_path / "notes.txt").write_text("hello")
    with pytest.raises(InputError, match="no DICOM files"):
        read_scan(tmp_path)
    with pytest.raises(InputError, match=r"notes\.txt is not DICOM"):
        read_scan(tmp_path / "notes.txt")
    (tmp_path / "ct.nii.gz").write_text("hello")
    with pytest.raises(InputError, match=r"holds .*ct\.nii\.gz"):
        read_scan(tmp_path)


def test_a_choice_among_series_and_lossy_compression_are_reported(tmp_path):
    save(series(2, 3) + series(3, 5, LossyImageCompression="01"), tmp_path)
    assert read_scan(tmp_path).warnings == (
        "Of several scans, series 2 was used: it has the most slices. --series chooses.",
    )
    [warning] = read_scan(tmp_path, ScanOptions(series="3")).warnings
    assert "compressed with loss" in warning
