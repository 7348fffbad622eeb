"""A SEG must lie on the slices that it names, whatever they are like."""

import highdicom
import numpy as np
import pydicom
import pytest
from pydicom import uid

from cavum.api._export import export
from cavum.errors import InputError, SettingsError, UnsuitableError
from cavum.io.masks import read_mask
from cavum.io.scans import ScanOptions, read_scan
from cavum.volume import Grid, LabelMap
from cavum.volume.orientation import reorient
from tests.io.synthetic import ORIENTATIONS, encoded, enhanced, ramp_slices, rotation, save
from tests.pacs.programs import standard_errors
from tests.pacs.reading import frames

AXIAL = Grid.build((1, 1, 1)).direction
TILTED = rotation(20, 0) @ AXIAL


def bands(values):
    """Labels that follow from a ramp scan's values, and so from the place in the patient."""
    return np.where(values > -1400, (values // 25) % 3, 0).astype(np.uint8)


def exported(datasets, tmp_path, options=None):
    folder = save(datasets, tmp_path / "scan")
    scan = read_scan(folder, options)
    mask = LabelMap(bands(scan.array), scan.grid, {1: "maxillary_left", 2: "Größe"})
    (path,) = export(mask, folder, tmp_path, options=options)
    return mask, path


def agreement(path, datasets):
    """The share of the slices' pixels at which the SEG, followed by its references, has the label of that place."""
    slices = {one.SOPInstanceUID: one for one in datasets}
    drawn = {name: np.zeros(one.pixel_array.shape, np.uint8) for name, one in slices.items()}
    for value, reference, position, pixels in frames(path):
        assert position == pytest.approx(slices[reference.ReferencedSOPInstanceUID].ImagePositionPatient)
        assert reference.SpatialLocationsPreserved == "YES"
        drawn[reference.ReferencedSOPInstanceUID][pixels] = value
    return np.mean([drawn[name] == bands(one.pixel_array) for name, one in slices.items()])


@pytest.mark.parametrize("direction", [*ORIENTATIONS[::7], TILTED])
def test_a_regular_series_in_any_order_gives_the_mask_exactly(direction, tmp_path):
    datasets = ramp_slices([direction[:, 0] * step for step in range(0, 15, 3)], direction, shape=(11, 9))
    mask, path = exported(datasets, tmp_path)
    assert agreement(path, datasets) == 1
    assert np.array_equal(read_mask(path, mask.grid).array, mask.array)
    assert standard_errors(path) == []


def test_highdicom_reads_the_mask_by_its_source_slices(tmp_path):
    datasets = ramp_slices(range(6))
    _, path = exported(datasets, tmp_path)
    seg = highdicom.seg.segread(path)
    read = seg.get_pixels_by_source_instance([one.SOPInstanceUID for one in datasets], combine_segments=True)
    assert np.array_equal(read, [bands(one.pixel_array) for one in datasets])
    assert [one.SegmentLabel for one in seg.SegmentSequence] == ["Left maxillary sinus", "Größe"]


@pytest.mark.parametrize(
    ("heights", "direction", "least"),
    [([0, 2, 4, 8, 12, 16, 40, 42], AXIAL, 1), (range(0, 24, 3), TILTED, 0.9), ([0, 4, 8, 9, 16, 23], TILTED, 0.85)],
)
def test_frames_of_a_tilted_or_uneven_series_lie_on_its_own_slices(heights, direction, least, tmp_path):
    datasets = ramp_slices(heights, direction)
    mask, path = exported(datasets, tmp_path)
    assert mask.grid.shape != (len(datasets), 12, 10)
    assert agreement(path, datasets) >= least
    assert standard_errors(path) == []


@pytest.mark.parametrize("files", [1, 2])
def test_one_phase_of_multi_frame_files_is_referred_to_by_frame(files, tmp_path):
    first, second = (ramp_slices(range(0, 12, 2), AcquisitionNumber=number) for number in (1, 2))
    datasets = [enhanced((first + second)[part::files]) for part in range(files)]
    mask, path = exported(datasets, tmp_path, ScanOptions(series="2.2"))
    by_uid = {one.SOPInstanceUID: one for one in datasets}
    for value, reference, position, pixels in frames(path):
        source, index = by_uid[reference.ReferencedSOPInstanceUID], reference.ReferencedFrameNumber - 1
        group = source.PerFrameFunctionalGroupsSequence[index]
        assert reference.ReferencedSOPClassUID == uid.EnhancedCTImageStorage
        assert group.FrameContentSequence[0].FrameAcquisitionNumber == 2
        assert position == pytest.approx(group.PlanePositionSequence[0].ImagePositionPatient)
        assert np.array_equal(pixels, bands(source.pixel_array[index]) == value)
    assert np.array_equal(read_mask(path, mask.grid).array, mask.array)
    assert standard_errors(path) == []


@pytest.mark.parametrize(
    "syntax", [uid.ImplicitVRLittleEndian, uid.ExplicitVRBigEndian, uid.DeflatedExplicitVRLittleEndian, uid.RLELossless]
)
def test_the_sources_encoding_does_not_matter(syntax, tmp_path):
    mask, path = exported([encoded(one, syntax) for one in ramp_slices(range(4))], tmp_path)
    assert np.array_equal(read_mask(path, mask.grid).array, mask.array)
    assert pydicom.dcmread(path).PatientName == "Müller^Jörg"


@pytest.mark.parametrize(
    ("character_set", "name"),
    [
        ("ISO_IR 100", "Åström^Éva"),
        ("GB18030", "Wang^XiaoDong=王^小东"),
        (["", "ISO 2022 IR 87"], "Yamada^T=山田^太郎"),
    ],
)
def test_names_in_any_character_set_are_kept(character_set, name, tmp_path):
    _, path = exported(ramp_slices(range(4), SpecificCharacterSet=character_set, PatientName=name), tmp_path)
    assert str(pydicom.dcmread(path).PatientName) == name
    assert standard_errors(path) == []


@pytest.mark.filterwarnings("ignore:Invalid value")
@pytest.mark.parametrize(
    "tags",
    [
        {"PatientName": None, "PatientID": None, "FrameOfReferenceUID": None, "SpecificCharacterSet": None},
        {"PatientBirthDate": "00000000", "PatientSex": "U", "StudyDate": "19XX0101", "StudyTime": "99"},
        {"PatientIdentityRemoved": "YES", "DeidentificationMethod": "", "SliceThickness": ""},
    ],
)
def test_what_an_anonymiser_removed_or_garbled_gives_a_valid_seg(tags, tmp_path):
    mask, path = exported(ramp_slices(range(4), **tags), tmp_path)
    assert np.array_equal(read_mask(path, mask.grid).array, mask.array)
    assert standard_errors(path) == []


def test_slices_that_share_one_uid_cannot_be_referred_to(tmp_path):
    with pytest.raises(InputError, match="lacks a UID"):
        exported(ramp_slices(range(4), SOPInstanceUID="1.2.5"), tmp_path)


def test_a_mask_is_written_only_onto_its_own_scan(tmp_path):
    mask, path = exported(ramp_slices(range(4)), tmp_path)
    turned = reorient(mask, ORIENTATIONS[13])
    assert np.array_equal(
        read_mask(export(turned, tmp_path / "scan", tmp_path / "turned")[0], mask.grid).array, mask.array
    )
    with pytest.raises(InputError, match="not the scan that this result was made from"):
        export(mask, save(ramp_slices(range(1, 5)), tmp_path / "other"), tmp_path)
    with pytest.raises(UnsuitableError, match="empty"):
        export(LabelMap(mask.array * 0, mask.grid), tmp_path / "scan", tmp_path)
    assert path.is_file()


def test_a_scan_that_is_not_dicom_is_refused_before_any_work(tmp_path):
    from cavum import api

    (tmp_path / "scan.nii.gz").write_bytes(b"never read")
    with pytest.raises(SettingsError, match="is not DICOM"):
        api.sinus(tmp_path / "scan.nii.gz", tmp_path / "out", dicom=True)
    assert not (tmp_path / "out").exists()
