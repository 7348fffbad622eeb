import csv

import numpy as np
import pytest

from cavum import api
from cavum.errors import CavumError
from cavum.io.volumes import write_image
from cavum.radiomics import read_settings
from cavum.volume import LabelMap
from tests.radiomics.phantoms import blob, images, measure, tissue


@pytest.fixture
def folder(tmp_path):
    labels = blob(0) * np.where(np.arange(32) < 16, 1, 2).astype(np.uint8)
    labels[0, 0, 0] = 3
    scan, mask = images(tissue(0), labels)
    write_image(scan, tmp_path / "007.nrrd")
    write_image(LabelMap(labels, mask.grid, {1: "right", 2: "left"}), tmp_path / "masks" / "mask.nrrd")
    return tmp_path


def rows(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_a_row_per_label_and_reading_with_its_status_and_provenance(cavum, folder):
    (folder / "p.yaml").write_text("setting: {binWidth: 10}", encoding="utf-8")
    done = cavum(
        "features", "007.nrrd", "masks/mask.nrrd", "--params", "p.yaml", "--perturb", "-o", "f.csv", cwd=folder
    )
    assert done.returncode == 0, done.stderr
    table = rows(folder / "f.csv")
    assert len(table) == 3 * 9
    drawn = [row for row in table if row["reading"] == "as_drawn"]
    assert [(row["case"], row["label"], row["diagnostics_region"], row["status"]) for row in drawn] == [
        ("007", "1", "right", "ok"),
        ("007", "2", "left", "ok"),
        ("007", "3", "label 3", "unsuitable"),
    ]
    assert "single voxel" in drawn[2]["message"]
    assert "single voxel" in done.stderr
    assert read_settings(drawn[0]["diagnostics_settings"]) == read_settings(folder / "p.yaml")
    expected = measure(tissue(0), blob(0) * (np.arange(32) < 16), binWidth=10)
    assert {name: float(drawn[0][name]) for name in expected} == pytest.approx(expected)


def test_a_batch_table_goes_on_past_a_bad_case_and_keeps_its_own_columns(folder):
    lines = ["ID;Image;Mask;Label;Site", "01;007.nrrd;masks\\mask.nrrd;2,0;A", "02;gone.nrrd;masks/mask.nrrd;;B"]
    lines += ["03;007.nrrd;masks/mask.nrrd;;=C", "04;007.nrrd;masks/mask.nrrd;left;D"]
    (folder / "cases.csv").write_text("\n".join(lines), encoding="utf-8-sig")
    api.features(folder / "cases.csv", output=folder / "f.csv", convention="ibsi")
    table = rows(folder / "f.csv")
    assert [(row["case"], row["label"], row["status"], row["Site"]) for row in table] == [
        ("01", "2", "ok", "A"),
        ("02", "", "failed", "B"),
        ("03", "1", "ok", "'=C"),
        ("04", "2", "ok", "D"),
    ]
    assert "gone.nrrd" in table[1]["message"]
    assert table[0]["diagnostics_convention"] == "ibsi"
    assert table[0]["original_gldzm_ZonePercentage"] == table[3]["original_gldzm_ZonePercentage"] != ""


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Image,Segmentation\na,b", "no column 'Mask'"),
        ("Image,Mask,Label\na,b,1\na,,1", "line 3: 'Mask' is empty"),
        ("Image,Mask,Status\na,b,c", "writes itself"),
        ("Image,Mask\na,b", "No case could be measured"),
    ],
)
def test_a_bad_batch_table_is_refused(folder, text, message):
    (folder / "cases.csv").write_text(text, encoding="utf-8")
    with pytest.raises(CavumError, match=message):
        api.features(folder / "cases.csv", output=folder / "f.csv")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--label", "9", "-o", "f.csv"], "mask.nrrd: The mask has no label 9. Choose one of 1 (right), 2 (left), 3."),
        (["-o", "007.nrrd"], "would be overwritten"),
        (["-o", "masks"], "cannot be written"),
    ],
)
def test_a_refusal_is_one_message_and_leaves_the_files_as_they_were(cavum, folder, arguments, message):
    (folder / "f.csv").write_text("earlier results", encoding="utf-8")
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    done = cavum("features", "007.nrrd", "masks/mask.nrrd", *arguments, cwd=folder)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert message in done.stderr
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before
