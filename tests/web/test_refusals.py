"""Who may ask, what may be uploaded, and what is logged."""

import pytest

from cavum import api
from cavum.web.limits import MAX_REQUEST_BYTES, MAX_UPLOAD_BYTES, MAX_UPLOAD_FILES
from tests.io.synthetic import save, slices_of
from tests.web.client import POINTS, PORT, ROOT, TOKEN, edit, files_of, ok, small_tube, tube_case, upload


@pytest.mark.parametrize("path", ["", "main.js", "vendor/niivue.umd.js", "api/workspace"])
def test_nothing_is_served_without_the_token(client, path):
    assert client.get(f"{ROOT}/{TOKEN}/{path}").status_code == 200
    for prefix in ("", "wrong/", f"{TOKEN[:-1]}/", f"{TOKEN}x/", "ü/"):
        response = client.get(f"{ROOT}/{prefix}{path}")
        assert response.status_code == 401
        assert TOKEN not in response.text


@pytest.mark.parametrize(
    "origin", ["https://example.org", "null", f"http://127.0.0.1:{PORT + 1}", f"{ROOT}.example.org"]
)
def test_a_foreign_origin_is_refused(client, origin):
    announced = {"files": 1, "size": 1}
    assert client.post("uploads", json=announced, headers={"Origin": origin}).status_code == 403
    assert client.post("uploads", json=announced, headers={"Origin": ROOT}).status_code == 200


@pytest.mark.parametrize("host", [f"example.org:{PORT}", "127.0.0.1", f"localhost.example.org:{PORT}"])
def test_a_foreign_host_is_refused(client, host):
    assert client.get("workspace", headers={"Host": host}).status_code == 403
    assert client.get("workspace", headers={"Host": f"localhost:{PORT}"}).status_code == 200


def test_nothing_is_cached_and_there_are_no_pages_that_load_from_the_internet(client):
    assert client.get("workspace").headers["cache-control"] == "no-store"
    assert {client.get(f"{ROOT}/{TOKEN}/{page}").status_code for page in ("docs", "redoc", "openapi.json")} == {404}


def test_an_upload_cannot_be_named_to_lie_outside_its_folder(client, workspace, tmp_path):
    id, before = ok(client.post("uploads", json={"files": 20, "size": 20}))["id"], files_of(tmp_path)
    for name in ("../x", "../../../../x", "a/../../x", "..\\x", ".. /x", str(tmp_path / "x"), "C:x", "", "a\0"):
        response = client.put(f"uploads/{id}", params={"name": name}, content=b"x")
        assert (response.status_code, "outside" in response.text) == (400, True), name
    assert files_of(tmp_path) == before


def test_no_file_outside_a_result_can_be_read_or_deleted(client, workspace, tmp_path):
    (tmp_path / "secret.txt").write_text("secret")
    case = tube_case(client, tmp_path)
    ok(edit(client, case, points_mm=POINTS))
    ok(client.get(f"{case}/files/result.json"))
    for name in ("%2e%2e/case.json", "..%2f..%2f..%2f..%2fsecret.txt", "..%5ccase.json", tmp_path / "secret.txt"):
        assert client.get(f"{case}/files/{name}").status_code == 404
    for path in ("%2e%2e/app.py", "vendor/%2e%2e/page.py"):
        assert client.get(f"{ROOT}/{TOKEN}/{path}").status_code == 404
    for path in ("cases/%2e%2e", "studies/%2e%2e"):
        assert client.delete(path).status_code == 404
    assert client.get("dataset", params={"case": "../.."}).status_code == 404
    assert (workspace / "workspace.json").exists()


def test_what_is_past_a_limit_is_refused_before_it_is_read(client):
    for announced in ({"files": 1, "size": MAX_UPLOAD_BYTES + 1}, {"files": MAX_UPLOAD_FILES + 1, "size": 1}):
        response = client.post("uploads", json=announced)
        assert (response.status_code, "20,000 files and 8 GiB" in response.text) == (413, True)
    id = ok(client.post("uploads", json={"files": 1, "size": 4}))["id"]
    assert client.put(f"uploads/{id}?name=a", content=b"12345").status_code == 413
    assert client.put(f"uploads/{id}?name=a", content=iter([b"12345"])).status_code == 411
    assert (
        client.post("cases", content=b"{}", headers={"Content-Length": str(MAX_REQUEST_BYTES + 1)}).status_code == 413
    )


def test_an_upload_that_lacks_a_file_makes_no_case(client, workspace):
    before = files_of(workspace)
    id = ok(client.post("uploads", json={"files": 2, "size": 2}))["id"]
    ok(client.put(f"uploads/{id}?name=a", content=b"1"))
    assert "1 of the files did not arrive" in client.post("cases", json={"upload": id, "title": "A"}).text
    ok(client.delete(f"uploads/{id}"))
    assert files_of(workspace) == before


@pytest.mark.parametrize(
    ("kind", "files", "message"),
    [
        ("cases", {"scan.nii.gz": b"not a scan"}, "scan.nii.gz "),
        ("cases", {"scan.zip": b""}, "scan.zip is empty"),
        ("cases", {"a/notes.txt": b"1", "a/more.txt": b"2"}, "The upload holds no DICOM"),
        ("studies", {"table.xlsx": b"not a workbook"}, "table.xlsx"),
    ],
)
def test_a_bad_file_is_named_and_not_kept(client, workspace, kind, files, message):
    before, response = files_of(workspace), upload(client, kind, files)
    assert response.status_code == 400
    assert response.text.startswith(message)
    assert files_of(workspace) == before


def test_two_patients_in_one_upload_are_refused(client, tmp_path):
    save(slices_of(small_tube()), tmp_path / "in" / "a")
    save(slices_of(small_tube(), SeriesNumber=3, PatientName="Other", PatientID="2"), tmp_path / "in" / "b")
    assert "2 patients" in upload(client, "cases", files_of(tmp_path / "in")).text


def test_an_unexpected_error_is_logged_without_its_text(client, monkeypatch, caplog):
    def fail(path):
        raise ValueError(path.read_text("utf-8"))

    monkeypatch.setattr(api, "info", fail, raising=False)
    assert upload(client, "cases", {"Muller.dcm": b"Muller^Jorg"}, title="Muller").status_code == 500
    logged = "".join(record.getMessage() for record in caplog.records if record.name.startswith("cavum"))
    assert "ValueError" in logged
    assert "in fail" in logged
    assert "Muller" not in logged
