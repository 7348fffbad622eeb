"""A table as hospitals save it, through every command that reads one. The right result is that of a clean CSV file."""

import csv
import json
from pathlib import Path

import openpyxl
import pytest

from cavum.io.tables import read_table
from cavum.io.volumes import write_image
from tests.appendix.phantom import appendix, tube_mask
from tests.cli.commands import refuses, succeeds
from tests.study.cohort import cohort

HOSTILE = "=1+1<script>alert(1)</script>"
QUICK = ("--set", "cv_repeats=1", "--set", "bootstraps=100")


def clean_rows():
    table = cohort(60, features=0)[["case", "age", "temperature", "crp"]]
    table["case"] = [f"{number:03}" for number in range(60)]
    table["ill"] = ["yes" if outcome == "complicated" else "no" for outcome in cohort(60, features=0).pathology]
    table[HOSTILE] = table.pop("age")
    rows = [list(table.columns), *table.astype(object).to_numpy().tolist()]
    for row in rows[5:40:7]:
        row[2] = ""
    return rows


def respelled(rows):
    """Under a title, with empty rows, and with every spelling of yes and of a gap."""
    spellings = {"yes": ["yes", "Yes", "1", "yes"], "": ["NA", "n/a", "", ""]}
    body = [[spellings.get(cell, [cell] * 4)[number % 4] for cell in row] for number, row in enumerate(rows[1:])]
    return [["Export from the ward"], [], rows[0], *body[:2], [], *body[2:], []]


def as_text(rows, path, delimiter=",", encoding="utf-8"):
    with Path(path).open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


def semicolons(rows):
    commas = [[str(cell).replace(".", ",") if isinstance(cell, float) else cell for cell in row] for row in rows]
    return as_text(respelled(commas), "Übersicht.csv", ";", "utf-8-sig")


def tabs(rows):
    return as_text(respelled(rows), "table.tsv", "\t")


def workbook(rows):
    book = openpyxl.Workbook()
    for row in respelled(rows):
        book.active.append(row)
    for cell in (cell for row in book.active.iter_rows() for cell in row if cell.data_type == "f"):
        cell.data_type = "s"
    book.save("table.xlsx")
    return "table.xlsx"


FORMS = [semicolons, tabs, workbook]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    table = as_text(clean_rows(), folder / "table.csv")
    succeeds("study", table, "--outcome", "ill", *QUICK, "-o", folder)
    succeeds("predict", folder / "model.json", table, "-o", folder / "risks.csv")
    return folder


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_study_of_tables_in_two_forms_finds_the_same_model_and_lists_the_odd_ids(clean):
    rows = clean_rows()
    first = [[row[0], *row[3:]] for row in rows] + [["900", "no", 40]]
    second = [row[:3] for row in rows] + [["7", 37.0, 1.5]]
    printed = succeeds(
        "study", workbook(first), "--clinical", semicolons(second), "--outcome", "ill", *QUICK, "-o", "out"
    )
    assert "event: ill = yes" in printed.lower()
    assert "not in the clinical table): 900" in printed
    assert "only in the clinical table): 7" in printed
    found, right = (json.loads((folder / "result.json").read_bytes())["models"] for folder in (Path("out"), clean))
    assert set(found["clinical"]["features"]) == set(right["clinical"]["features"])
    assert found["clinical"]["auc_test"] == pytest.approx(right["clinical"]["auc_test"])


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_risks_under_the_same_ids(form, clean):
    assert "ill = yes" in succeeds("predict", clean / "model.json", form(clean_rows()), "-o", "risks.csv")
    assert Path("risks.csv").read_bytes() == (clean / "risks.csv").read_bytes()
    assert read_table("risks.csv").column("case")[7] == "007"


@pytest.mark.parametrize("command", ["study table.csv --outcome ill -o out", "predict {}/model.json table.csv -o out"])
def test_an_id_that_comes_twice_in_the_second_table_is_listed(command, clean):
    rows = clean_rows()
    as_text(rows, "table.csv")
    as_text([["case", "sex"], *([row[0], "f"] for row in [*rows[1:], rows[8]])], "second.csv")
    assert "ids 007" in refuses(*(part.format(clean) for part in command.split()), "--clinical", "second.csv")


def test_a_users_text_stays_text_in_pages_and_spreadsheets(clean):
    assert "1+1" in (page := (clean / "report.html").read_text("utf-8"))
    assert "<script>alert" not in page
    cells = [cell for sheet in openpyxl.load_workbook(clean / "tables.xlsx") for row in sheet for cell in row]
    assert {cell.data_type for cell in cells if cell.value == HOSTILE} == {"s"}
    saved = [path.read_text("utf-8").splitlines() for path in clean.glob("tables/*.csv")]
    assert {cell[0] for lines in saved for row in csv.reader(lines) for cell in row if cell.endswith(HOSTILE)} == {"'"}


@pytest.mark.parametrize("form", FORMS)
def test_a_table_of_cases_keeps_its_ids_and_its_text(form):
    write_image(appendix(12), "scan.nii")
    write_image(tube_mask(12), "mask.nii")
    table = form([["case", "Image", "Mask", "note"], ["007", "scan.nii", "mask.nii", HOSTILE]])
    assert "1 cases" in succeeds("check", table)
    succeeds("features", table, "-o", "out.csv")
    outputs = [Path("out.csv")]
    if form is workbook:
        succeeds("batch", "features", table, "--workers", 1, "-o", "out")
        assert "<script>alert" not in Path("out/index.html").read_text("utf-8")
        outputs.append(Path("out/results.csv"))
    for path in outputs:
        (row,) = csv.DictReader(path.read_text("utf-8-sig").splitlines())
        assert (row["case"], row["status"], row["note"]) == ("007", "ok", f"'{HOSTILE}")
