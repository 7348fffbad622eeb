"""Each job in a batch gives what it gives alone, in a table that a study takes."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from cavum import api
from cavum.errors import CavumError
from cavum.io.masks import read_mask
from cavum.io.rows import write_csv
from cavum.io.tables import read_table
from cavum.io.volumes import write_image
from cavum.radiomics import read_settings
from cavum.segment.model import BUILT_IN
from cavum.sinus.sample import sample_scan
from tests.appendix.phantom import appendix, scan_of, tube_mask
from tests.browser import browser_page  # noqa: F401
from tests.radiomics.phantoms import blob, images, tissue

MARKUP = '<img src=x onerror="throw 1">'
NAMES = ["007", "=1+1", MARKUP, "../Erika Mustermann", *(f"p{n}" for n in range(26))]
WATCH = """
import os, socket, sys
def watch(event, arguments):
    writes = event == "os.mkdir" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
    path = os.path.abspath(arguments[0]) if writes and not isinstance(arguments[0], int) else os.devnull
    stray = not (path == os.devnull or path.startswith(os.path.abspath("out")) or "__pycache__" in path)
    # Where there is no other kind, the event loop wakes itself through a connected pair on loopback.
    opens = event in ("socket.bind", "socket.connect", "socket.sendto") and sys._getframe(1).f_code.co_name != PAIR
    if opens or event in ("socket.getaddrinfo", "socket.gethostbyname") or (stray and not os.path.isdir(path)):
        os.write(REPORT, f"{event} {arguments}\\n".encode())
        raise OSError("not allowed")
PAIR, REPORT = socket.socketpair.__name__, os.open("watched.txt", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
os.write(REPORT, b"started\\n")
sys.addaudithook(watch)
"""


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    """Thirty cases with two labels, of which one scan is cut short and one mask lacks a label, run as a user would."""
    folder = tmp_path_factory.mktemp("cohort")
    lines = []
    for n, name in enumerate(NAMES):
        labels = blob(n) * np.where(np.arange(32) < 16, 1, 2 * (name != "p1")).astype(np.uint8)
        for image, kind in zip(images(tissue(n) + 40 * (n % 2), labels), ("scan", "mask"), strict=True):
            write_image(image, folder / "Mustermann" / f"{kind}{n}.nrrd")
        files = {"Image": f"Mustermann\\scan{n}.nrrd", "Mask": f"Mustermann/mask{n}.nrrd"}
        clinical = {"age": 40 + n * 7 % 23, "ill": n % 2, "@site": "-A" if n % 3 else "B"}
        lines += [{"case": name, **files, "Label": label, **clinical} for label in (1, 2)]
    (folder / "Mustermann/scan3.nrrd").write_bytes((folder / "Mustermann/scan3.nrrd").read_bytes()[:500])
    write_csv(folder / "cases.csv", lines)
    (folder / "p.yaml").write_text("setting: {binWidth: 10}")
    api.features(folder / "cases.csv", output=folder / "serial.csv", params=folder / "p.yaml")
    (folder / "sitecustomize.py").write_text(WATCH)
    command = [sys.executable, "-m", "cavum", "batch", "features", "cases.csv", "-p", "p.yaml", "-o", "out"]
    environment = os.environ | {"PYTHONPATH": str(folder)}
    done = subprocess.run(
        [*command, "--workers", "2"], cwd=folder, env=environment, capture_output=True, encoding="utf-8", check=False
    )
    assert done.returncode == 0, done.stderr + (folder / "watched.txt").read_text()
    (folder / "log").write_text(done.stdout + done.stderr)
    return folder


def test_a_local_batch_opens_no_port_and_writes_only_in_its_folder(cohort):
    assert (cohort / "watched.txt").read_text().splitlines() == ["started"] * 3


def test_the_log_counts_the_cases_and_names_none(cohort):
    assert "30 of 30 cases: 29 ok, 0 unsuitable, 1 failed" in (cohort / "log").read_text()
    assert "Mustermann" not in (cohort / "log").read_text()


def test_the_table_is_that_of_cavum_features(cohort):
    rows, serial = (read_table(cohort / name).records() for name in ("out/results.csv", "serial.csv"))
    assert [row["status"] for row in rows] == ["ok"] * 6 + ["failed"] * 2 + ["ok"] * 3 + ["unsuitable"] + ["ok"] * 48
    assert all((cohort / "out" / row.pop("diagnostics_folder") / "case.json").is_file() for row in rows)
    assert rows == serial
    assert rows[0]["original_shape_VoxelVolume"] != rows[1]["original_shape_VoxelVolume"]
    alone = api.features(cohort / "Mustermann/scan0.nrrd", cohort / "Mustermann/mask0.nrrd", labels=[2])
    assert float(rows[1]["original_firstorder_Mean"]) == alone.rows()[0]["original_firstorder_Mean"]


def test_text_stays_text_in_a_spreadsheet(cohort):
    with (cohort / "out/results.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert (rows[0]["case"], rows[2]["case"], rows[2]["'@site"]) == ("007", "'=1+1", "'-A")


def test_the_table_goes_straight_into_a_study(cohort):
    study = api.study(cohort / "out/results.csv", "ill", label="2", settings={"cv_repeats": 1})
    candidates = [column.name for column in study.dataset.columns]
    assert [name for name in candidates if not name.startswith("original_")] == ["age", "@site"]
    assert list(study.dataset.rows.left_out.values()) == [["../Erika Mustermann", "p1"]]
    assert read_settings(study.model.features["settings"]) == read_settings(cohort / "p.yaml")


def test_the_index_shows_doubtful_cases_first_and_markup_as_text(cohort, browser_page):  # noqa: F811
    browser_page.goto((cohort / "out/index.html").as_uri())
    names = browser_page.locator(".case a").all_inner_texts()
    assert names[:2] == ["../Erika Mustermann", "p1"]
    assert sorted(names) == sorted(NAMES)
    assert "no label 2" in browser_page.locator(".card").first.inner_text()
    assert browser_page.locator("img").count() == 29
    assert browser_page.locator("img").first.evaluate("image => image.decode().then(() => image.naturalWidth)") == 192


def test_a_table_that_is_open_costs_no_case_and_a_new_column_needs_no_work(cohort, tmp_path, monkeypatch):
    files = f"{cohort}/Mustermann/scan0.nrrd,{cohort}/Mustermann/mask0.nrrd"
    manifest, out = tmp_path / "cases.csv", tmp_path / "out"

    def replace_unless_open(path, target, replace=Path.replace):
        if target.name == "results.csv":
            raise PermissionError(13, "Access is denied")
        return replace(path, target)

    manifest.write_text(f"case,Image,Mask\na,{files}")
    with monkeypatch.context() as windows, pytest.raises(CavumError, match=r"Close it.*Every case is kept"):
        windows.setattr(Path, "replace", replace_unless_open)
        api.batch("features", manifest, out)
    manifest.write_text(f"case,Image,Mask,age\na,{files},64")
    assert api.batch("features", manifest, out).counts.kept == 1
    assert read_table(out / "results.csv").column("age") == ["64"]
    manifest.write_text(f"case,Image,Mask,Label\na,{files},2")
    assert api.batch("features", manifest, out).counts.kept == 0
    assert api.batch("features", manifest, out, params={"setting": {"binWidth": 7}}).counts.kept == 0


def test_the_sinus_table_holds_each_case_s_own_result(tmp_path):
    write_image(sample_scan(), tmp_path / "scans/head.nii.gz")
    write_image(appendix(9), tmp_path / "scans/belly.nii.gz")
    done = api.batch("sinus", tmp_path / "scans", tmp_path / "scans/out", workers=1)
    belly, head = read_table(done.table).records()
    assert (belly["status"], belly["opacification_pct"], head["status"]) == ("unsuitable", "", "ok")
    folder = done.table.parent / head["diagnostics_folder"]
    for name, region in json.loads((folder / "result.json").read_text())["regions"].items():
        assert head[f"diagnostics_{name}_status"] == region["status"]
        assert head[f"{name}_lund_mackay"] == ("" if region["lund_mackay"] is None else str(region["lund_mackay"]))
    assert float(head["maxillary_right_opacification_pct"]) > float(head["maxillary_left_opacification_pct"])
    assert 'href="cases/head/report.html"' in done.index.read_text("utf-8")


def test_a_batch_segments_as_a_single_run_does_and_again_when_the_model_changes(tmp_path):
    model = tmp_path / "model"
    shutil.copytree(BUILT_IN / "sinus", model)
    write_image(sample_scan(), tmp_path / "scans/head.nii.gz")
    done = api.batch("segment", tmp_path / "scans", tmp_path / "out", model=model)
    mask = api.segment(tmp_path / "scans/head.nii.gz", model=model)
    assert np.mean(read_mask(tmp_path / "out/cases/head/mask.nii.gz").array != mask.array) < 1e-5
    [volume_ml] = read_table(done.table).column(f"{mask.names[2]}_volume_ml")
    assert float(volume_ml) == pytest.approx((mask.array == 2).sum() * mask.grid.voxel_ml, rel=1e-3)
    for network in model.rglob("*.onnx"):
        network.write_bytes(network.read_bytes()[:1000])
    assert api.batch("segment", tmp_path / "scans", tmp_path / "out", model=model).counts.failed == 1


def test_the_appendix_is_measured_from_each_line_s_points_or_mask(tmp_path):
    for name, image in {"a": appendix(12), "m": tube_mask(12), "fat": scan_of(), "none": tube_mask(0)}.items():
        write_image(image, tmp_path / f"{name}.nrrd")
    lines = ["case;Scan;Mask;Points;width_mm", "clicked;a.nrrd;;(-24, 0, 0) (24, 0, 0);11", "drawn;a.nrrd;m.nrrd;;13"]
    (tmp_path / "cases.csv").write_text("\n".join([*lines, "absent;fat.nrrd;none.nrrd;;", "untold;a.nrrd;;;"]))
    rows = read_table(api.batch("appendix", tmp_path / "cases.csv", tmp_path / "out", workers=1).table).records()
    assert [row["status"] for row in rows] == ["ok", "ok", "unsuitable", "failed"]
    assert [float(row["width_mm"]) for row in rows[:2]] == pytest.approx([12, 12], abs=0.8)
    assert [row["manifest_width_mm"] for row in rows] == ["11", "13", "", ""]
    assert "does not exclude appendicitis" in rows[2]["message"]
    [own] = read_table(tmp_path / "out/cases/drawn/features_box.csv").records()
    del own["label"], own["diagnostics_warnings"]
    assert {name: rows[1][name] for name in own} == own
