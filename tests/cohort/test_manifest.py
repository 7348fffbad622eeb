"""From a manifest or a folder to tasks. Nothing is run."""

import re

import pytest

from cavum import api
from cavum.api._batch_appendix import _points
from cavum.cohort.folder_names import folder_names
from cavum.errors import CavumError
from cavum.io.cases import cases_in
from cavum.radiomics.batch import read_batch


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("x")


def test_any_names_give_safe_and_distinct_folders():
    names = ["007", "P1", "p1", "../up", "a/b", "a\\b", "a:b", "CON", "nul.txt", ".", "..", "end.", "end", "x" * 300]
    names += ["x" * 301, "M\u00fcller", "Mu\u0308ller", "\u738b", "\u674e", "<b>", "-rf", "twice", "twice"]
    folders = folder_names([(name, str(n)) for n, name in enumerate(names)])
    assert len({folder.casefold() for folder in folders}) == len(names)
    assert all(re.fullmatch(r"\w([\w.~-]{0,62}\w)?", folder, re.ASCII) for folder in folders)
    assert not any(folder.lower().startswith(("con", "nul")) for folder in folders)
    assert (folders[0], folders[12]) == ("007", "end")
    assert folder_names([("../up", "3")]) == [folders[3]]


@pytest.mark.parametrize(
    ("scans", "masks"),
    [
        (["P2_img.nrrd", "P10.zip"], ["P2_seg.nrrd", "P10.seg.nrrd"]),
        (["imagesTr/P2_0000.nii.gz", "imagesTr/P10_0000.nii.gz"], ["labelsTr/P2.nii.gz", "labelsTr/P10.nii.gz"]),
        (["P2/image.nii.gz", "P10/ct.mha"], ["P2/mask.nii.gz", "P10/tumour_seg.mha"]),
        (["P2/series/1.dcm", "P10/IM1"], ["masks/P2.nii", "P10/Segmentation.seg.nrrd"]),
    ],
)
def test_a_folder_s_scans_and_masks_are_paired(tmp_path, scans, masks):
    touch(tmp_path, *scans, *masks, "notes.txt", ".DS_Store", "out/cases/P2/case.json")
    found = cases_in(tmp_path, tmp_path / "out")
    assert list(found.scans) == ["P2", "P10"]
    assert all((tmp_path / file).is_relative_to(scan) for file, scan in zip(scans, found.scans.values(), strict=True))
    assert found.masks == {"P2": tmp_path / masks[0], "P10": tmp_path / masks[1]}
    assert found.passed_over == [tmp_path / "notes.txt"]


def test_a_manifest_from_r_pandas_or_windows_reads_as_a_clean_one(tmp_path):
    def read(text):
        (tmp_path / "cases.csv").write_text(text, encoding="utf-8")
        cases = read_batch(tmp_path / "cases.csv", needs_mask=False)
        return [(case.name, case.image, case.mask, case.label, case.series, case.cell("points")) for case in cases]

    clean = read("case,Image,Mask,Label,Series,Points\n007,a/b,,,12,\n8,c,m,2,,1 2 3")
    assert clean == [
        ("007", tmp_path / "a/b", None, None, "12", ""),
        ("8", tmp_path / "c", tmp_path / "m", 2, None, "1 2 3"),
    ]
    assert read('\ufeffID;scan;MASK;label;series;points\n007;"""a\\b""";NA;NA;12.0;NA\n\n8;c;m;2,0;NA;1 2 3') == clean


@pytest.mark.parametrize("text", ["(-1.5, 2, 3), (4, 5, 6)", "-1.5 2 3; 4 5 6", "[[\u22121.5,2,3],[4,5,6e0]]"])
def test_points_are_read_however_they_are_bracketed(text):
    assert _points(text) == [[-1.5, 2, 3], [4, 5, 6]]


@pytest.mark.parametrize(
    ("job", "text", "options", "message"),
    [
        ("sinus", "case,File\na,b", {}, "no column 'Image'"),
        ("sinus", "case,Scan\na,b\nc,", {}, "line 3: 'Scan' is empty"),
        ("sinus", "case,Image\na,b\nc,d\na,b", {}, "lines 2 and 4 have the same case and scan"),
        ("sinus", "case,Image\na,b", {"labels": [1]}, "--label does not apply"),
        ("segment", "case,Image\na,b", {"model": "nowhere"}, "nowhere"),
        ("features", "case,Image\na,b", {}, "no column 'Mask'"),
        ("features", "Image,Mask\na,b", {"params": {"setting": {"binWidht": 5}}}, "binWidth"),
        ("features", "Image,Mask\na,out/cases/a/mask.nii.gz", {}, "would be overwritten"),
        ("features", "Image,Mask\n.,b", {}, "lies within the input"),
        ("appendix", "Image;Points\na;(1,5 2,5 3,5) (4,5 5,5 6,5)", {}, "line 2: Points is"),
        ("appendix", "Image,Mask\na,b", {"region": "colon"}, "box, fluid, appendix"),
    ],
)
def test_a_bad_request_is_refused_before_anything_is_written(tmp_path, job, text, options, message):
    (tmp_path / "cases.csv").write_text(text)
    with pytest.raises(CavumError, match=message):
        api.batch(job, tmp_path / "cases.csv", tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("names", "message"),
    [(["1.dcm"], "folder above the scans"), (["a.nii"], "holds no masks"), (["a.nii", "a.zip"], "both stand for")],
)
def test_a_folder_without_clear_cases_is_refused(tmp_path, names, message):
    touch(tmp_path, *names)
    with pytest.raises(CavumError, match=message):
        api.batch("features", tmp_path, tmp_path / "out")
