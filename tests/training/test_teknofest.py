from dataclasses import replace

import numpy as np
import pydicom
import pytest
from openpyxl import Workbook

from cavum import api
from cavum.errors import InputError
from cavum.io.volumes import write_image
from cavum.training.dataset import find_cases
from cavum.training.recipe import Corrections
from tests.io.synthetic import slices_of
from tests.training.labelled import body

HEADER = ["Case Number", "Image Id", "Type", "Class", "Data"]
BOX, FOUND = "Bounding Box", "Compatible with acute appendicitis"


def series(folder, first_id, seed=0, kept=range(12)):
    """Ids count from the head down, as a scanner's do. Slice z has the id `first_id + 11 - z`."""
    folder.mkdir(parents=True)
    for z, dataset in enumerate(slices_of(body(seed)[0], SliceThickness=2)):
        if z in kept:
            pydicom.dcmwrite(folder / f"{first_id + 11 - z}.dcm", dataset, enforce_file_format=True)


def workbook(path, **sheets):
    book = Workbook()
    book.active.append(["A note"])
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)


@pytest.fixture
def download(tmp_path):
    series(tmp_path / "E─ƒitim Verisi" / "20001", 100000, 1)
    series(tmp_path / "E─ƒitim Verisi" / "20002", 100100, 2)
    series(tmp_path / "Yarışma Veri Seti" / "20001", 500000, 3)  # noqa: RUF001
    training = [
        [*HEADER, None, None],
        [20001, 100002, BOX, FOUND, "5,10-8,20"],
        [20001, 100002, BOX, FOUND, "5,10-8,20"],
        ["20001", 100002.0, "Bounding\N{NO-BREAK SPACE}Box ", FOUND, "20, 10 - 21, 11"],
        [20001, 100003, BOX, "Kidney stone", "1,1-30,30"],
        [20001, 100004, "Boundary Slice", FOUND, None],
        [20002, 100101, "Boundary Slice", "appendix", None],
    ]
    competition = [HEADER, [20001, 500011, BOX, FOUND, "0,0-1,2"], [20001, 500003, "Boundary Slice", "Colon", 0]]
    workbook(tmp_path / "Bilgi.xlsx", COMPETITIONDATA=competition, TRAIININGDATA=training)
    return tmp_path


def test_boxes_of_appendicitis_land_on_their_own_slices(download):
    cases = find_cases(download, 0, 0)
    assert [(case.name, case.boxes_only) for case in cases] == [
        ("competition-20001", True),
        ("training-20001", True),
        ("training-20002", True),
    ]
    expected = np.zeros((3, 12, 32, 40), np.uint8)
    expected[0, 0, :3, :2] = expected[1, 9, 10:21, 5:9] = expected[1, 9, 10:12, 20:22] = 1
    for case, seed, mask in zip(cases, (3, 1, 2), expected, strict=True):
        scan, labels = case.read(Corrections())
        assert np.array_equal(scan.array, body(seed)[0].array)
        assert np.array_equal(labels.array, mask)


def test_the_folder_of_one_part_finds_the_workbook_above_it(download):
    (folder,) = download.glob("Yar*")
    assert [case.name for case in find_cases(folder, 0, 0)] == ["competition-20001"]


def test_a_folder_that_fits_both_sheets_must_be_named(tmp_path):
    series(tmp_path / "scans" / "20001", 100000)
    rows = [HEADER, [20001, 100002, BOX, FOUND, "5,10-8,20"], [20002, 100100, BOX, FOUND, "5,10-8,20"]]
    workbook(tmp_path / "Information.xlsx", TRAIININGDATA=rows, COMPETITIONDATA=rows)
    with pytest.raises(InputError, match="Rename"):
        find_cases(tmp_path, 0, 0)
    (tmp_path / "scans").rename(tmp_path / "Test Verisi")
    with pytest.warns(UserWarning, match="20002"):
        assert [case.name for case in find_cases(tmp_path, 0, 0)] == ["competition-20001"]


def test_the_turkish_sheets_keep_a_patients_series_together_and_survive_a_gap(tmp_path):
    series(tmp_path / "10238" / "Seri4", 700, kept={0, 1, 2, 3, 5, 6, 7, 8, 9})
    series(tmp_path / "10238" / "Seri5", 800)
    rows = [
        ["Olgu Numarası", "Kesit Numarası", "Tip", "Sınıf", "Veri"],  # noqa: RUF001
        ["10238/Seri4", "704", "BB", "Akut apandisit ile uyumlu", "5,10-8,20"],
        ["10238/Seri5", 801, "Bitiş Kesiti", "Apandiks", None],
    ]
    workbook(tmp_path / "Training set-extra1.xlsx", Sayfa1=rows)
    first, second = find_cases(tmp_path, 0, 0)
    assert first.group == second.group
    labels = first.read(Corrections())[1]
    assert labels.grid.to_points(np.argwhere(labels.array).mean(axis=0)) == pytest.approx((6.5, 15, 14))


def test_a_broken_box_names_its_row(download):
    workbook(download / "Bilgi.xlsx", TRAIININGDATA=[HEADER, [20001, 100002, BOX, FOUND, "5,10"]])
    with pytest.raises(InputError, match="TRAIININGDATA, row 2"):
        find_cases(download, 0, 0)


def test_predictions_are_scored_as_detections(download):
    for case in find_cases(download, 0, 0):
        labels = case.read(Corrections())[1]
        array = labels.array.copy()
        array[9, :, 20:] = 0
        array[5, 20:24, 20:24] = case.name == "training-20002"
        write_image(replace(labels, array=array), download / "found" / f"{case.name}.nii.gz")
    rows = [score.row() for score in api.evaluate(download / "found", download, split="all")]
    assert [(r["boxes_found"], r["boxes_missed"], r["boxes_spurious"]) for r in rows] == [
        (1, 0, 0),
        (1, 1, 0),
        (0, 0, 1),
    ]
