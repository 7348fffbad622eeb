"""A case's life through the app's requests, on a tube from plain formulas."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from cavum.io.masks import read_mask
from cavum.volume import Grid, Scan
from cavum.volume.orientation import reorient
from cavum.web import display
from tests.appendix.phantom import turned
from tests.io.synthetic import save, slices_of
from tests.web.client import POINTS, ball, edit, files_of, ok, points_in, small_tube, started, tube_case, upload

WIDER = ball(1, (5, 0, 0), 6)


def risk_model(**changes):
    stored = json.loads(Path(__file__).parents[1].joinpath("study", "model_v1.json").read_bytes())
    return stored | {"formula": {"intercept": -3.0, "terms": stored["formula"]["terms"][1:]}} | changes


def unzipped(content, folder):
    zipfile.ZipFile(io.BytesIO(content)).extractall(folder)
    return folder


@pytest.fixture
def case(client, tmp_path):
    case = tube_case(client, tmp_path)
    ok(edit(client, case, points_mm=POINTS))
    return case


def test_one_point_gives_no_result_and_two_give_the_width(client, tmp_path):
    case = tube_case(client, tmp_path)
    assert ok(edit(client, case, points_mm=POINTS[:1]))["result"] is None
    assert "no result yet" in client.get(f"{case}/files/report.html").text
    assert ok(edit(client, case, points_mm=POINTS))["result"]["width_mm"] == pytest.approx(8, abs=0.7)


def test_the_width_follows_the_brush_and_undoing_restores_it(client, case):
    traced = ok(client.get(f"{case}/review"))["result"]
    result = ok(edit(client, case, strokes=[WIDER | {"points_mm": [(0, 0, 0), (10, 0, 0)]}]))["result"]
    assert result["width_mm"] == pytest.approx(12, abs=0.7)
    assert result["volume_ml"] - traced["volume_ml"] == pytest.approx(
        result["corrections"]["mask"]["added_ml"], abs=1e-3
    )
    assert result["corrections"]["traced_width_mm"] == traced["width_mm"]
    assert ok(client.get(f"{case}/files/result.json")) == result
    assert b"Corrected by the reader" in ok(client.get(f"{case}/files/report.html"))
    assert ok(edit(client, case, strokes=[]))["result"] == traced
    assert ok(client.get(f"{case}/files/result.json")) == traced


def test_strokes_stay_when_a_point_moves(client, case):
    before = ok(edit(client, case, strokes=[WIDER]))["result"]
    after = ok(edit(client, case, points_mm=[(-12, 0, 0), POINTS[1]]))["result"]
    assert after["length_mm"] < before["length_mm"] - 8
    assert after["width_mm"] == pytest.approx(before["width_mm"], abs=0.5)


def test_an_appendix_can_be_painted_without_points(client, tmp_path):
    result = ok(edit(client, tube_case(client, tmp_path), strokes=[ball(1, (0, 0, 0), 4) | {"points_mm": POINTS}]))[
        "result"
    ]
    assert result["width_mm"] == pytest.approx(8, abs=0.5)
    assert result["corrections"]["traced_width_mm"] is None
    assert "only what was painted" in result["warnings"][-1]


def test_a_stroke_does_not_silence_the_doubts_about_a_trace(client, case):
    result = ok(edit(client, case, points_mm=[POINTS[0], (10, 0, 0)], strokes=[ball(1, (0, 0, 0), 5)]))["result"]
    assert any(text.startswith("Before the correction: The tube seems to go on") for text in result["warnings"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"points_mm": [(900, 0, 0)]}, "outside the scan"),
        ({"points_mm": [(0, 0)]}, "points_mm"),
        ({"strokes": [WIDER | {"radius_mm": 900}]}, "radius"),
        ({"strokes": [WIDER] * 5001}, "at most 5,000"),
        ({"signs": {"stones": True}}, "no sign"),
        ({"mucinous": True, "age": "old"}, "in years"),
    ],
)
def test_a_refused_edit_loses_nothing(client, case, workspace, changes, message):
    before, stored = ok(client.get(f"{case}/review")), files_of(workspace)
    response = edit(client, case, **changes)
    assert response.status_code in (400, 422)
    assert message in response.text
    assert (ok(client.get(f"{case}/review")), files_of(workspace)) == (before, stored)


def test_a_window_that_is_out_of_date_cannot_overwrite(client, case):
    stale = ok(client.get(f"{case}/review"))
    ok(edit(client, case, signs={"abscess": True}))
    assert client.put(f"{case}/edits", json={"revision": stale["revision"], "edits": stale["edits"]}).status_code == 409
    assert ok(client.get(f"{case}/review"))["result"]["signs"]["abscess"]["source"] == "reader"


def test_a_job_that_is_refused_keeps_the_earlier_work(client, case):
    before = ok(edit(client, case, strokes=[WIDER]))
    assert "does not show" in client.post(f"{case}/start", json={"job": "sinus", "series": "1"}).text
    assert ok(client.get(f"{case}/review")) == before


def test_the_risk_needs_a_model_and_values_and_flags_what_is_imputed(client, case):
    state = ok(client.put(f"{case}/risk-model", json={"text": json.dumps(risk_model())}))
    assert [term["name"] for term in state["risk_model"]["inputs"]] == ["age", "stranding"]
    assert state["result"]["risk"] is None
    assert "not a number" in edit(client, case, values={"age": "sixty"}).text
    risk = ok(edit(client, case, values={"age": "60"}))["result"]["risk"]
    assert risk["probability"] == pytest.approx(0.2)
    assert "stranding" in str(risk["flags"])


def test_a_sign_is_passed_to_the_risk_model(client, case):
    model = json.dumps(risk_model()).replace('"stranding"', '"fat_stranding"')
    ok(client.put(f"{case}/risk-model", json={"text": model}))
    risk = ok(edit(client, case, values={"age": "60"}, signs={"fat_stranding": True}))["result"]["risk"]
    assert (risk["probability"], risk["flags"]) == (pytest.approx(np.e / (np.e + 4)), [])
    assert "The upload is not a risk model" in client.put(f"{case}/risk-model", json={"text": "[]"}).text
    assert ok(client.get(f"{case}/review"))["result"]["risk"] == risk


def test_work_survives_a_restart_and_a_deleted_case_leaves_nothing(workspace, tmp_path):
    with started(workspace) as client:
        empty = files_of(workspace)
        case = tube_case(client, tmp_path)
        ok(client.put(f"{case}/title", json={"title": "Müller"}))
        ok(client.put(f"{case}/risk-model", json={"text": json.dumps(risk_model())}))
        before = ok(edit(client, case, points_mm=POINTS, strokes=[WIDER], values={"age": "30"}))
    with started(workspace) as client:
        assert ok(client.get(f"{case}/review")) == before
        assert ok(client.get("workspace"))["cases"][0]["corrected"]
        ok(client.get(f"{case}/archive"))
        ok(client.delete(case))
        assert files_of(workspace) == empty
        assert client.get(f"{case}/review").status_code == 404


def test_corrected_masks_export_as_a_data_set_that_training_reads(client, tmp_path):
    pytest.importorskip("torch")
    from cavum.training.dataset import find_cases
    from cavum.training.recipe import Corrections

    cases = [tube_case(client, tmp_path, scan) for scan in (small_tube(), turned(small_tube(), (1, 2, 0), (1, -1, -1)))]
    ids = {"case": [case.removeprefix("cases/") for case in cases]}
    assert "no mask yet" in client.get("dataset", params=ids).text
    for case in cases:
        ok(edit(client, case, points_mm=POINTS, strokes=[ball(1, (10, -11, 0), 2)]))
    found = find_cases(unzipped(ok(client.get("dataset", params=ids)), tmp_path / "out") / "cavum-dataset", 0, 0)
    assert [case.name for case in found] == sorted(ids["case"])
    for case in found:
        scan, labels = case.read(Corrections())
        assert np.array_equal(scan.array, small_tube().array)
        assert labels.names == {1: "appendix"}
        points = points_in(labels, labels.array)
        assert points[points[:, 1] < -8].mean(axis=0) == pytest.approx((10, -11, 0), abs=0.3)


def test_a_dicom_case_downloads_as_seg_and_sr_that_follow_the_brush(client, tmp_path):
    files = files_of(save(slices_of(small_tube()), tmp_path / "dicom"))
    case = f"cases/{ok(upload(client, 'cases', files))['id']}"
    ok(client.post(f"{case}/start", json={"job": "appendix", "series": "2"}))
    assert ok(edit(client, case, points_mm=POINTS, strokes=[WIDER]))["is_dicom"]
    results, dicom = (
        unzipped(ok(client.get(f"{case}/{name}")), tmp_path / f"{name}-out") for name in ("archive", "dicom")
    )
    mask = read_mask(results / "appendix.nii.gz")
    assert mask.array[tuple(np.rint(mask.grid.to_indices((5, 5, 0))).astype(int))]
    assert np.array_equal(read_mask(dicom / "appendix.seg.dcm", mask.grid).array, mask.array)
    assert b"corrected by the reader" in (dicom / "report.sr.dcm").read_bytes()
    assert not any("Müller".encode() in content for content in files_of(results).values())


@pytest.mark.parametrize("around", [None, [30, -20, 10], [1e6, 0, 0]])
def test_a_scan_too_large_to_show_is_thinned_or_cropped_in_its_place(monkeypatch, around):
    monkeypatch.setattr(display, "MAX_VOXELS", 30_000)
    grid = Grid.build((60, 80, 100), (0.5, 1, 1), (-50, -40, -15))
    scan = Scan(np.random.default_rng(0).integers(-1000, 1000, grid.shape, np.int16), grid)
    part = display.shown(turned(scan, (2, 0, 1), (1, -1, 1)), around)
    geometry, hu = display.geometry(part, scan), np.frombuffer(display.voxels(part), "<i2")
    assert 10_000 < hu.size <= 30_000
    assert not geometry["is_whole"]
    indices = np.indices(geometry["size"]).reshape(3, -1, order="F").T
    points = geometry["origin_mm"] + indices @ geometry["steps_mm"]
    assert np.array_equal(scan.array[tuple(np.rint(grid.to_indices(points)).astype(int).T)], hu)
    assert np.array_equal(np.sign(geometry["steps_mm"]), np.diag([-1, -1, 1]))
    if around:
        assert reorient(part).grid.spacing_mm == pytest.approx(grid.spacing_mm)
        assert np.abs(points[:, 0] - min(around[0], 49)).min() < 1
