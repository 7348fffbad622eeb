"""A rerun does what is missing or changed, and nothing else."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk

from cavum.cohort.fingerprint import content_digest
from cavum.cohort.folder import Folder, opened
from cavum.cohort.record import read_record
from cavum.cohort.review import review
from cavum.cohort.table import write_table
from cavum.cohort.task import Line, Task
from cavum.errors import CavumError
from tests.cohort.toy import cases, run_toy
from tests.cohort.toy_job import starts

STORED = Path(__file__).with_name("batch_v1")


def test_only_what_is_missing_changed_or_failed_is_done_again(tmp_path):
    names = ["same", "touched", "edited", "deleted", "damaged"]
    files, out = cases(tmp_path, **dict.fromkeys(names, "fine"), knee="wrong body part", bug="bug"), tmp_path / "out"
    run_toy(files, out, workers=1)
    os.utime(files[1], (1e9, 1e9))
    before = files[2].stat()
    files[2].write_text("nice")
    os.utime(files[2], ns=(before.st_atime_ns, before.st_mtime_ns))
    (out / "cases/deleted/copy.txt").unlink()
    (out / "cases/damaged/case.json").write_text('{"format_version": 1, "ca')
    found, counts = run_toy(files, out, workers=1)
    assert [len(starts(file)) for file in files] == [1, 1, 2, 2, 2, 1, 2]
    assert (found["edited"].rows[0][0]["text"], counts.kept) == ("nice", 3)


def test_other_settings_a_missing_input_or_a_shorter_list_lose_no_result(tmp_path):
    files, out = cases(tmp_path, a="fine", b="fine", c="fine"), tmp_path / "out"
    run_toy(files, out, {"width": 25}, workers=1)
    files[1].unlink()
    found, _ = run_toy(files[:2], out, {"width": 10}, workers=1)
    assert (found["b"].status, len(starts(files[0]))) == ("failed", 2)
    assert [path.parent.name for path in out.glob("cases/*/copy.txt")] == ["a"]
    files[1].write_text("fine")
    _, counts = run_toy(files, out, {"width": 25}, workers=1)
    assert (counts.ok, counts.kept, len(list(out.glob("cases/*/copy.txt")))) == (3, 3, 3)


def test_a_case_whose_folder_is_held_open_fails_alone(tmp_path, monkeypatch):
    def accept(folder, source, name, accept=Folder.accept):
        if name == "a":
            raise PermissionError(13, "The file is in use")
        accept(folder, source, name)

    monkeypatch.setattr(Folder, "accept", accept)
    found, counts = run_toy(cases(tmp_path, a="fine", b="fine"), tmp_path / "out", workers=1)
    assert (counts.ok, counts.failed, found["a"].status, found["a"].rows) == (1, 1, "failed", ())


@pytest.mark.parametrize(
    ("named", "changed"),
    [("a.nhdr", "a.raw"), ("a.mhd", "a.raw"), ("a.nii.gz", "a.label"), (".", "deep/slice"), ("DICOMDIR", "deep/slice")],
)
def test_a_file_that_is_read_beside_the_named_one_counts(tmp_path, named, changed):
    (tmp_path / "deep").mkdir()
    if named.startswith("a."):
        sitk.WriteImage(sitk.GetImageFromArray(np.zeros((2, 2, 2), np.uint8)), tmp_path / named)
    (tmp_path / changed).write_bytes(bytes(8))
    before = content_digest(tmp_path / named)
    (tmp_path / ".DS_Store").write_text("noise")
    assert content_digest(tmp_path / named) == before
    (tmp_path / changed).write_bytes(bytes(7) + b"\1")
    assert content_digest(tmp_path / named) != before


def test_one_dicom_slice_stands_for_its_neighbours_too(tmp_path, data):
    shutil.copytree(data / "ct/oddities/transfer_syntaxes/rle", tmp_path / "series", copy_function=shutil.copyfile)
    first, second = sorted((tmp_path / "series").iterdir())
    before = content_digest(first)
    second.write_bytes(second.read_bytes()[:-1])
    assert content_digest(first) != before


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("results.csv", "my own", "holds results.csv"),
        ("batch.json", '{"format_version": 1, "job": "sinus"}', "holds a batch of the job sinus"),
        ("batch.json", '{"format_version": 2}', "newer Cavum"),
        ("batch.json", "[]", "damaged"),
    ],
)
def test_a_folder_with_other_work_is_left_alone(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(CavumError, match=message), opened(tmp_path, "toy"):
        pass
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: text}


def test_a_folder_of_format_1_still_opens(tmp_path):
    shutil.copytree(STORED, tmp_path / "out")
    with opened(tmp_path / "out", "features") as folder:
        tasks = [Task(name, name, None, [], lines=[Line({"age": age})]) for name, age in (("P1", "40"), ("P2", "51"))]
        stored = [(task, read_record(folder.of_case(task.folder))) for task in tasks]
        write_table(tmp_path / "results.csv", stored)
        fingerprint = json.loads((STORED / "cases/P1/case.json").read_text())["fingerprint"]
        assert stored[0][1].stands_for(fingerprint, folder.of_case("P1"))
    assert (tmp_path / "results.csv").read_text() == (STORED / "results.csv").read_text()
    assert [(entry.case, entry.group) for entry in review(stored)[0]] == [("P2", "failed"), ("P1", "doubtful")]
