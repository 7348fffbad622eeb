import csv
import datetime
import subprocess
import sys

import numpy as np
import openpyxl
import pytest

from cavum.errors import InputError
from cavum.io.rows import write_csv
from cavum.io.tables import read_table
from cavum.io.tables_cells import columns_of
from cavum.io.tables_join import join
from cavum.io.tables_workbook import write_workbook

CLEAN = "case,age,note\n007,41.5,Müller\n008,,left\n"
RECORDS = [{"case": "007", "age": "41.5", "note": "Müller"}, {"case": "008", "age": "", "note": "left"}]


@pytest.fixture
def table(tmp_path):
    def read(text, name="table.csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(tmp_path / name)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Appendicitis, all wards\nExported 2024\n\n" + CLEAN,
        "Appendicitis;;\n;;\n" + CLEAN.replace(",", ";") + ";;\n;;\n",
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("008", "case,age,note\n008"),
    ],
)
def test_ways_of_saving_give_the_same_cells(table, text):
    assert table(text).records() == RECORDS


def test_any_text_survives_writing_and_reading(tmp_path):
    random = np.random.default_rng(0)
    pieces = ["=", "+", "@", '"', ",", ";", "\t", "|", "\n", "a", "é", "1", " ", "-"]
    for _ in range(60):
        rows = [{c: "".join(random.choice(pieces, 4)).strip() + "x" for c in ("id", "b", "=c")} for _ in range(3)]
        write_csv(tmp_path / "t.csv", rows)
        assert read_table(tmp_path / "t.csv").records() == rows
    write_workbook(tmp_path / "t.xlsx", {"sheet": rows})
    assert read_table(tmp_path / "t.xlsx").records() == rows
    assert {cell.data_type for row in openpyxl.load_workbook(tmp_path / "t.xlsx").active for cell in row} == {"s"}


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for row in (["Study"], [], [None, "case", "age", "day"], [None, 7, 41.5, datetime.datetime(2024, 2, 1)]):
        sheet.append(row)
    sheet["B4"].number_format = "000"
    book.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx")
    assert table.records() == [{"case": "007", "age": "41.5", "day": "2024-02-01"}]
    assert table.lines == (4,) and "'Data'" in table.notes[0]


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        ("", "t.csv", "is empty"),
        ("case,age\n", "t.csv", "no rows"),
        ("case,age,age\n1,2,3\n", "t.csv", "several columns are named age"),
        (CLEAN + "009,41,5,x\n", "t.csv", "line 4 has 4 cells"),
        ("case,age,crp\n1,41,5,3,5\n2,30,1,2,2\n", "t.csv", "line 2 has 5 cells"),
        (CLEAN + "009,4", "t.csv", "line 4 has 2 cells"),
        (CLEAN + '009,4,"open\n', "t.csv", "quotation marks"),
        (CLEAN.encode("cp1252"), "t.csv", "not UTF-8"),
        (CLEAN, "t.xlsx", "not a readable workbook"),
        (CLEAN, "t.xls", "Save the table as .xlsx"),
    ],
)
def test_a_broken_table_is_refused_with_file_and_cause(table, text, name, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        table(text, name)


def column(tmp_path, cells, other="x"):
    with (tmp_path / "t.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=";").writerows([["value", "other"], *([cell, other] for cell in cells)])
    return columns_of(read_table(tmp_path / "t.csv"))["value"]


@pytest.mark.parametrize(
    ("cells", "other", "numbers"),
    [
        (["1.234", "NA", "n/a", "", "-", "1e-3", "#DIV/0!"], "x", [1.234, *[np.nan] * 4, 0.001, np.nan]),
        (["1,234", "0,5", "\N{MINUS SIGN}2,5E+2"], "x", [1.234, 0.5, -250]),
        (["1,234", "1,234.5"], "x", [1234, 1234.5]),
        (["1.234", "1.234,5", "12 345,6"], "x", [1234, 1234.5, 12345.6]),
        (["1.234", "800"], "37,5", [1234, 800]),
        (["1,234", "800"], "37.5", [1234, 800]),
        (["70 %", "8.5%"], "x", [70, 8.5]),
    ],
)
def test_numbers_take_the_decimal_mark_that_the_table_shows(tmp_path, cells, other, numbers):
    np.testing.assert_array_equal(column(tmp_path, cells, other).numbers(), numbers)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["800", "1,234"], "line 3, column 'value': '1,234' could be 1234 or 1.234"),
        (["5", "<5"], "line 3, column 'value': '<5' is not a number"),
        (["1_000"], "not a number"),
        (["70%", "0.7"], "only some cells have a % sign"),
    ],
)
def test_a_doubtful_number_is_never_guessed(tmp_path, cells, cause):
    with pytest.raises(InputError, match=cause):
        column(tmp_path, cells).numbers()


def test_spellings_of_a_category_are_one_level(tmp_path):
    cells = column(tmp_path, ["Yes", "yes", "yes", "1", "TRUE", "no", "0.0", "no", "n/a"])
    assert cells.levels() == ("no", "yes")
    np.testing.assert_array_equal(cells.codes(cells.levels())[0], [1, 1, 1, 1, 1, 0, 0, 0, np.nan])
    assert column(tmp_path, ["d\u00e9fect", "d\u00e9fect", "De\u0301fect."]).levels() == ("d\u00e9fect",)
    assert column(tmp_path, ["+", "-", "++"]).levels() == ("-", "+", "++")
    assert column(tmp_path, ["mild", "None", "-"]).levels() == ("None", "mild")


def test_a_join_pairs_by_id_and_lists_the_rest(table):
    features = table("case,f\n007,1\n008,2\n009,3\n", "f.csv")
    joined = join(features, table("Patient ID,age\n9,90\n008,80\n007,70\n"), None)
    assert joined.columns["age"].texts.tolist() == ["70", "80"]
    assert list(joined.unmatched.values()) == [["009"], ["9"]]
    for text, cause in [
        ("case,age\n007,1\n007,2\n", "several rows for the ids 007"),
        ("case,age\n7,1\n", "leading zeros"),
        ("who,age\n007,1\n", "no column of ids"),
        ("case,f\n007,5\n", "differ in their columns 'f'"),
    ]:
        with pytest.raises(InputError, match=cause):
            join(features, table(text), None)


def test_reading_text_loads_no_heavy_library():
    code = "import sys, cavum.io.tables; sys.exit(bool({'pandas', 'numpy', 'openpyxl'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
