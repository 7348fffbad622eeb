import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from cavum.errors import InputError, SettingsError
from cavum.io.tables_workbook import write_workbook
from cavum.io.volumes import write_image
from cavum.training.dataset import Case, all_cases, find_cases
from cavum.training.recipe import Corrections, load_recipe
from cavum.training.splits import folds_by_patient, with_validation
from tests.training.labelled import bodies, body, put


def names_of(case):
    return dict(case.read(Corrections())[1].names)


def test_the_sinus_recipe_trains_on_all_but_the_test_scans(data):
    recipe = load_recipe("sinus")
    cases = find_cases(data / "nasalseg", recipe.validation_share, recipe.seed)
    assert len(cases) == 70
    assert {case.split for case in cases} == {"train"}


@pytest.mark.parametrize(
    ("ending", "description"),
    [
        ("_0000", {"channel_names": {"0": "CT"}, "labels": {"background": 0, "stone": 1, "fat": 2}}),
        ("_0000", {"labels": {"background": 0, "both": [1, 2], "stone": [1], "fat": "2"}}),
        *(
            (
                ending,
                {
                    "modality": {"0": "CT"},
                    "labels": {"0": "background", "1": "stone", "2": "fat"},
                    "training": [{"image": "./imagesTr/a_001.nii.gz", "label": "./labelsTr/a_001.nii.gz"}],
                    "test": ["./imagesTs/a_003.nii.gz"],
                },
            )
            for ending in ("", "_0000")
        ),
    ],
)
def test_nnunet_and_decathlon_folders_give_their_label_names(tmp_path, ending, description):
    for number in (1, 2):
        scan, labels = body(number)
        write_image(scan, tmp_path / "imagesTr" / f"a_00{number}{ending}.nii.gz")
        write_image(labels, tmp_path / "labelsTr" / f"a_00{number}.nii.gz")
    (tmp_path / "imagesTr" / "._a_001.nii.gz").write_text("left by macOS")
    (tmp_path / "dataset.json").write_text(json.dumps(description), encoding="utf-8-sig")
    cases = find_cases(tmp_path, 0, 0)
    assert [case.name for case in cases] == ["a_001", "a_002"]
    assert names_of(cases[1]) == {1: "stone", 2: "fat"}


def test_dataset_json_pairs_files_of_different_names(tmp_path):
    bodies(tmp_path, 2)
    for number in range(2):
        (tmp_path / "labels" / f"c{number}.nii").rename(tmp_path / "labels" / f"label{number}.nii")
    entries = [[{"image": f"images/c{n}.nii", "label": f"labels\\label{n}.nii"}] for n in range(2)]
    (tmp_path / "dataset.json").write_text(json.dumps({"training": entries[0], "validation": entries[1]}))
    assert [(c.mask.name, c.split) for c in find_cases(tmp_path, 0, 0)] == [
        ("label0.nii", "train"),
        ("label1.nii", "validation"),
    ]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("{", "JSON"),
        ("[]", "laid out"),
        ('{"labels": {"a": 1.5}}', "1.5"),
        ('{"labels": {"background": 0, "a": 1, "ignore": 2}}', "ignore"),
        ('{"channel_names": {"0": "CT", "1": "PET"}}', "2 channels"),
        ('{"training": [{"image": "images/x.nii", "label": "labels/x.nii"}]}', "x.nii"),
    ],
)
def test_a_wrong_dataset_json_names_its_fault(tmp_path, text, named):
    (bodies(tmp_path, 1) / "dataset.json").write_text(text)
    with pytest.raises(InputError, match=named):
        find_cases(tmp_path, 0, 0)


def test_a_manifest_is_read_as_a_spreadsheet_saves_it(tmp_path):
    bodies(tmp_path / "files", 3)
    rows = [f"00{n};{split};{patient};files\\images\\c{n}.nii;files/labels/c{n}.nii" for n, split, patient in
            [(0, "Train", "A"), (1, "train", "a"), (2, "Val", "B"), (3, "test", "C")]]  # fmt: skip
    text = "\r\n".join(["Our scans;;;;", "Case;Split;Patient ID;Image;Mask", *rows])
    (tmp_path / "manifest.csv").write_text(text, encoding="utf-8-sig")
    cases = all_cases(tmp_path / "manifest.csv", 0.5, 0)
    assert [(c.name, c.split, c.group) for c in cases] == [
        ("000", "train", "a"),
        ("001", "train", "a"),
        ("002", "validation", "b"),
    ]
    assert cases == all_cases(tmp_path, 0.5, 0)
    assert np.array_equal(cases[2].read(Corrections())[1].array, body(2)[1].array)


@pytest.mark.parametrize(
    ("rows", "named"),
    [
        (["a,images/c0.nii,labels/c0.nii,p,train", "a,images/c1.nii,labels/c1.nii,q,train"], "twice"),
        (["a,images/c0.nii,labels/c0.nii,p,train", "b,images/c1.nii,labels/c1.nii,p,test"], "one patient"),
        (["a,images/c0.nii,labels/c9.nii,p,train"], "line 2.*c9.nii"),
        (["a,images/c0.nii,,p,train"], "blank"),
        (["../a,images/c0.nii,labels/c0.nii,p,train"], "a file could have"),
        (["a,images/c0.nii,labels/c0.nii,p,trian"], "trian"),
    ],
)
def test_a_wrong_manifest_names_its_fault(tmp_path, rows, named):
    (bodies(tmp_path, 2) / "list.csv").write_text("\n".join(["case,image,mask,patient,split", *rows]))
    with pytest.raises(InputError, match=named):
        find_cases(tmp_path / "list.csv", 0, 0)


def test_split_csv_excludes_cases_and_names_those_without_files(tmp_path):
    (bodies(tmp_path, 3) / "labels" / "c2.nii").unlink()
    (tmp_path / "split.csv").write_text("case,split\nc0.nii,train\nc1,exclude\nc2,exclude\nc9,train\n")
    with pytest.warns(UserWarning, match="no files: c9"):
        assert [case.name for case in find_cases(tmp_path, 0.9, 0)] == ["c0"]


def test_a_split_saved_as_a_workbook_still_keeps_the_test_cases_out(tmp_path):
    put(bodies(tmp_path, 1), "Mu\N{COMBINING DIAERESIS}ller", *body(1))
    rows = [{"Case": "c0", "Subset": "Training"}, {"Case": "Müller", "Subset": "Test"}]
    write_workbook(tmp_path / "Split.xlsx", {"Sheet1": rows})
    assert [case.name for case in find_cases(tmp_path, 0, 0)] == ["c0"]


def test_no_patient_is_ever_on_two_sides():
    for seed in range(50):
        rng = np.random.default_rng(seed)
        patients = rng.integers(0, 15, 30)
        cases = [Case(f"c{n}", Path(), Path(), patient=f"p{patient}") for n, patient in enumerate(patients)]
        largest, share = max(Counter(patients).values()), rng.uniform(0.1, 0.6)
        split = with_validation(cases, share, seed)
        assert len({(case.patient, case.split) for case in split}) == len(set(patients))
        assert 0 <= sum(case.split == "validation" for case in split) - round(30 * share) < largest

        labelled = [case for case in cases if case.patient in {f"p{p}" for p in np.unique(patients)[:4]}]
        folds = folds_by_patient(cases, {case.name for case in labelled}, 4, seed)
        assert len({(case.patient, folds[case.name]) for case in cases}) == len(set(patients))
        assert {folds[case.name] for case in labelled} == {1, 2, 3, 4}
        assert np.ptp(list(Counter(folds.values()).values())) <= largest
    with pytest.raises(SettingsError, match="here 4"):
        folds_by_patient(cases, {case.name for case in labelled}, 5, 0)
