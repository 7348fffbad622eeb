"""The DICOM and Slicer files say what the result says."""

import shutil
from dataclasses import replace

import highdicom
import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from pydicom.sr.codedict import codes

from cavum import api
from cavum.api._export import export
from cavum.api._sinus import write_views
from cavum.appendix.risk import Risk
from cavum.appendix.signs import TITLES, Sign
from cavum.errors import InputError
from cavum.io.masks import read_mask
from cavum.sinus.lund_mackay import Range
from cavum.sinus.result import Corrections, Overruled, Region
from cavum.volume.changes import MaskChange
from tests.appendix import phantom
from tests.io.synthetic import ramp_slices, save, slices_of
from tests.pacs.programs import run, standard_errors
from tests.pacs.reading import comments, frames, groups


def changed(result, **changes):
    return replace(result, findings=replace(result.findings, **changes))


def report_of(result, scan, folder, **options):
    return pydicom.dcmread(export(result, scan, folder, **options)[-1])


def algorithm_types(path):
    return {segment.SegmentAlgorithmType for segment in pydicom.dcmread(path).SegmentSequence}


@pytest.fixture(scope="module")
def abdomen(tmp_path_factory):
    return save(slices_of(phantom.appendix(9), PatientName="Doe^Jane"), tmp_path_factory.mktemp("abdomen"))


@pytest.fixture(scope="module")
def appendix_result(abdomen):
    return api.appendix(abdomen, points=[phantom.BASE, phantom.TIP])


def test_every_mask_read_again_is_the_results(head_result, head_output):
    for name in ("sinuses", "airway"):
        for ending in ("seg.dcm", "seg.nrrd"):
            mask = getattr(head_result, name)
            assert np.array_equal(read_mask(head_output / f"{name}.{ending}", mask.grid).array, mask.array)
    assert read_mask(head_output / "sinuses.seg.nrrd").names == head_result.sinuses.names
    colour = sitk.ReadImage(head_output / "sinuses.seg.nrrd").GetMetaData("Segment0_Color")
    assert np.array(colour.split(), float) * 255 == pytest.approx([0x38, 0xA3, 0xFF], abs=0.01)


def test_other_programs_find_no_fault(head_result, head_output):
    assert [standard_errors(path) for path in head_output.glob("*.dcm")] == [[], [], []]
    dump = run("dsrdump", head_output / "report.sr.dcm")
    assert dump.returncode == 0
    assert "E: " not in dump.stderr
    content = highdicom.sr.srread(head_output / "report.sr.dcm").content
    assert len(content.get_volumetric_roi_measurement_groups(finding_site=codes.SCT.MaxillarySinus)) == 2


def test_the_report_has_the_results_figures_beside_the_right_segments(head_result, head_output):
    report, seg = (pydicom.dcmread(head_output / name) for name in ("report.sr.dcm", "sinuses.seg.dcm"))
    assert (report.VerificationFlag, report.PreliminaryFlag) == ("UNVERIFIED", "PRELIMINARY")
    assert report.SeriesDescription == "Cavum sinus report: automatic, unverified"
    assert (report.PatientName, report.StudyInstanceUID) == ("Müller^Jörg", "1.2.3")
    assert algorithm_types(head_output / "sinuses.seg.dcm") == {"AUTOMATIC"}
    for number, side in ((1, "Right"), (2, "Left")):
        region, said = (
            head_result.findings.regions[f"maxillary_{side.lower()}"],
            groups(report)[f"{side} maxillary sinus"],
        )
        assert said["Laterality"] == side
        assert said["Referenced Segment"] == (seg.SOPInstanceUID, number)
        assert said["Volume"] == (region.volume_ml, "cm3")
        assert said["Opacification"] == (region.opacification_pct, "%")
        assert said["Lund-Mackay score"] == (region.lund_mackay, "{0:2}")


@pytest.mark.parametrize("name", ["sinuses", "airway"])
def test_a_segment_coded_as_right_lies_on_the_patients_right(name, head_result, head_output):
    seg = pydicom.dcmread(head_output / f"{name}.seg.dcm")
    along = np.array(
        seg.SharedFunctionalGroupsSequence[0].PlaneOrientationSequence[0].ImageOrientationPatient[:3], float
    )
    step = float(seg.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence[0].PixelSpacing[1])
    x_mm = {"24028007": [], "7771000": []}
    for value, _, position, pixels in frames(head_output / f"{name}.seg.dcm"):
        sides = {one.value for one in seg.SegmentSequence[value - 1].iterall() if one.keyword == "CodeValue"}
        for side in sides & x_mm.keys():
            x_mm[side].extend(position[0] + np.nonzero(pixels)[1] * step * along[0])
    assert np.quantile(x_mm["24028007"], 0.9) < np.quantile(x_mm["7771000"], 0.1)


def test_an_unknown_is_left_out_and_a_part_is_not_called_the_whole(head_result, head, tmp_path):
    regions = head_result.findings.regions | {
        "maxillary_left": Region("cut_off", volume_ml=4.5, opacification_pct=0.0, lund_mackay=0),
        "sphenoid_left": Region("not_in_view"),
    }
    said = groups(report_of(changed(head_result, regions=regions, lund_mackay_total=Range(3, 6)), head, tmp_path))
    assert not [value for value in said["Left sphenoid sinus"].values() if isinstance(value[0], float)]
    assert said["Left sphenoid sinus"]["Status"] == "Not in view"
    assert said["Left maxillary sinus"]["Volume of the visible part"] == (4.5, "cm3")
    assert said["Left maxillary sinus"]["Lund-Mackay score of the visible part"] == (0, "{0:2}")
    assert not {"Volume", "Lund-Mackay score"} & said["Left maxillary sinus"].keys()
    assert [said["All sinuses"][f"Lund-Mackay total, at {end}"][0] for end in ("least", "most")] == [3, 6]
    assert "Lund-Mackay total" not in said["All sinuses"]


def test_what_a_person_changed_is_marked(head_result, head, tmp_path):
    corrections = Corrections({"sphenoid_right": MaskChange(0.5, 0)}, {"frontal_left": Overruled(None, 2)})
    regions = head_result.findings.regions | {"frontal_left": Region("cut_off", 1.0, lund_mackay=2)}
    report = report_of(changed(head_result, regions=regions, corrections=corrections), head, tmp_path)
    assert "semi-automatic" in report.SeriesDescription
    assert algorithm_types(tmp_path / "sinuses.seg.dcm") == {"SEMIAUTOMATIC"}
    said = groups(report)["Left frontal sinus"]
    assert (said["Lund-Mackay score"][0], said["Score set by the reader"]) == (2, "Yes")
    assert "Outline corrected by the reader: right sphenoid." in comments(report)


def test_a_report_replaces_only_one_on_the_same_series(appendix_result, abdomen, tmp_path):
    first = report_of(appendix_result, abdomen, tmp_path)
    second = report_of(appendix_result, abdomen, tmp_path, replaces=tmp_path / "report.sr.dcm")
    earlier = second.PredecessorDocumentsSequence[0].ReferencedSeriesSequence[0].ReferencedSOPSequence[0]
    assert earlier.ReferencedSOPInstanceUID == first.SOPInstanceUID != second.SOPInstanceUID
    assert second.SeriesDescription.endswith("v2")
    assert standard_errors(tmp_path / "report.sr.dcm") == []
    other = save(ramp_slices(range(4), SeriesNumber=7), tmp_path / "other")
    with pytest.raises(InputError, match="cannot be replaced"):
        export(appendix_result, other, tmp_path, replaces=tmp_path / "report.sr.dcm")


def test_the_appendix_command_writes_its_mask_and_figures(cavum, abdomen, appendix_result, tmp_path):
    points = [f"--point={','.join(map(str, point))}" for point in (phantom.BASE, phantom.TIP)]
    done = cavum("appendix", abdomen, *points, "--sign", "abscess=no", "-o", tmp_path, "--dicom", "--slicer")
    assert done.returncode == 0, done.stderr
    for name in ("appendix.seg.dcm", "appendix.seg.nrrd"):
        assert np.array_equal(read_mask(tmp_path / name, phantom.GRID).array, appendix_result.images.mask.array)
    report = pydicom.dcmread(tmp_path / "report.sr.dcm")
    said = groups(report)["Appendix"]
    assert said["Width"] == (pytest.approx(appendix_result.width_mm, abs=1e-3), "mm")
    assert (said["Abscess"], "Perforation" in said) == ("Absent", False)
    assert "SpecificCharacterSet" not in report
    assert algorithm_types(tmp_path / "appendix.seg.dcm") == {"SEMIAUTOMATIC"}
    assert [standard_errors(path) for path in tmp_path.glob("*.dcm")] == [[], []]


def test_an_appendix_that_was_not_found_has_a_report_but_no_figure_and_no_seg(abdomen, appendix_result, tmp_path):
    export(appendix_result, abdomen, tmp_path)
    api.appendix(abdomen, tmp_path, mask=phantom.mask_of(phantom.X > 1000), dicom=True)
    (path,) = tmp_path.glob("*.dcm")
    assert groups(pydicom.dcmread(path)) == {"Appendix": {"Finding Site": "Appendix", "Status": "Not found"}}
    assert any("does not exclude appendicitis" in text for text in comments(pydicom.dcmread(path)))
    assert standard_errors(path) == []


def test_every_code_is_in_pydicoms_dictionaries_or_is_private(
    head_result, head_output, appendix_result, abdomen, tmp_path
):
    risk = Risk("model", "Komplikation", "bestätigt", 0.3, None, None, ("Age is imputed.",), 0.42)
    full = replace(appendix_result, risk=risk, signs=dict.fromkeys(TITLES, Sign(True, "reader")))
    paths = [*export(full, abdomen, tmp_path), *export(replace(full, status="cut_off"), abdomen, tmp_path / "cut")]
    assert groups(pydicom.dcmread(paths[1]))["Probability that Komplikation is bestätigt"]["Probability"] == (0.42, "1")
    used = {
        (item.CodingSchemeDesignator, item.CodeValue, item.CodeMeaning)
        for path in (*paths, *head_output.glob("*.dcm"))
        for element in pydicom.dcmread(path).iterall()
        if element.VR == "SQ"
        for item in element.value
        if "CodeMeaning" in item
    }
    schemes = {name: getattr(codes, name) for name in ("SCT", "DCM", "LN", "UCUM")}
    known = {(name, code.value) for name, scheme in schemes.items() for code in scheme.concepts.values()}
    unlisted = {(scheme, value) for scheme, value, _ in used if scheme != "99CAVUM"} - known
    ranges = {("UCUM", f"{{0:{highest}}}") for highest in (2, 5, 24, 50)}
    assert unlisted == {("UMLS", "C0034375"), ("RFC5646", "en-US"), *ranges}
    private = [value for scheme, value, _ in used if scheme == "99CAVUM"]
    assert len(private) == len(set(private)) > 30


def test_a_later_run_removes_earlier_exports_but_not_what_a_person_saved(head_result, head_output, tmp_path):
    shutil.copytree(head_output, tmp_path, dirs_exist_ok=True)
    sitk.WriteImage(sitk.Image(2, 2, 2, sitk.sitkUInt8), tmp_path / "airway.seg.nrrd")
    write_views(head_result, tmp_path)
    assert [path.name for path in tmp_path.glob("*.s[er]*")] == ["airway.seg.nrrd"]


def test_a_real_tilted_head_gives_valid_files_that_hold_its_mask(data, tmp_path):
    result = api.sinus(data / "ct/head/ge_gantry_tilt_dicom", tmp_path, dicom=True)
    assert [standard_errors(path) for path in tmp_path.glob("*.dcm")] == [[], [], []]
    read, made = read_mask(tmp_path / "sinuses.seg.dcm", result.scan).array, result.sinuses.array
    # The slices are up to 7 mm apart, and the mask also has planes between them.
    assert 2 * np.sum((read == made) & (made > 0)) / (np.sum(read > 0) + np.sum(made > 0)) > 0.8
