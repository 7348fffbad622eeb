"""`workspace_v1` is a workspace as the first version wrote it. Never write it again: later versions must open it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from cavum.errors import InputError
from cavum.io.volumes import write_image
from cavum.sinus.sample import sample_scan
from tests.web.client import files_of, ok, started

SINUS, APPENDIX, STUDY = "cases/00000000000a", "cases/00000000000b", "studies/00000000000c"
SINUS_VOXELS, APPENDIX_VOXELS = 96189, 3505
"""What the masks held when they were saved."""


@pytest.fixture
def first_version(workspace):
    shutil.copytree(Path(__file__).with_name("workspace_v1"), workspace)
    write_image(sample_scan(), workspace / SINUS / "source" / "average-head.nii.gz")
    return workspace


def painted_voxels(client, case):
    return np.count_nonzero(np.frombuffer(ok(client.get(f"{case}/overlay")), np.uint8))


def test_a_workspace_of_format_1_still_opens_with_the_masks_as_they_were_left(first_version):
    with started(first_version) as client:
        listed = ok(client.get("workspace"))
        assert [one["title"] for one in (*listed["cases"], *listed["studies"])] == ["Tube", "Sample head", "Cohort"]

        sinus = ok(client.get(f"{SINUS}/review"))["result"]
        assert sinus["corrections"]["scores"]["sphenoid_left"]["reader"] == 2
        assert painted_voxels(client, SINUS) == SINUS_VOXELS

        appendix = ok(client.get(f"{APPENDIX}/review"))["result"]
        assert painted_voxels(client, APPENDIX) == APPENDIX_VOXELS
        assert appendix["signs"]["abscess"]["present"]
        assert appendix["risk"]["probability"] == pytest.approx(0.2)

        study = ok(client.get(STUDY))
        assert study["choices"]["outcome"] == study["result"]["outcome"]["column"] == "pathology"


def test_strokes_go_on_the_saved_outline_and_not_on_a_later_automatic_one(first_version):
    stored = json.loads((first_version / APPENDIX / "case.json").read_bytes())
    stored["edits"]["points_mm"][0] = [-5, 0, 0]
    (first_version / APPENDIX / "case.json").write_text(json.dumps(stored | {"summary": "Out of date"}))
    with started(first_version) as client:
        assert painted_voxels(client, APPENDIX) == APPENDIX_VOXELS
        assert "another automatic outline" in ok(client.get(f"{APPENDIX}/review"))["result"]["warnings"][0]
        assert ok(client.get("workspace"))["cases"][0]["summary"].endswith("mm wide")


def test_a_damaged_case_is_listed_and_can_be_deleted(first_version):
    (first_version / APPENDIX / "case.json").write_text("{")
    with started(first_version) as client:
        assert ok(client.get("workspace"))["cases"][-1]["summary"] == "Damaged"
        assert "case.json is missing or damaged" in client.get(f"{APPENDIX}/review").text
        ok(client.delete(APPENDIX))
        assert len(ok(client.get("workspace"))["cases"]) == 1


def test_an_unfinished_upload_is_gone_after_a_restart(workspace):
    with started(workspace) as client:
        before = files_of(workspace)
        id = ok(client.post("uploads", json={"files": 2, "size": 2}))["id"]
        ok(client.put(f"uploads/{id}?name=a", content=b"1"))
    with started(workspace):
        assert files_of(workspace) == before


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("workspace.json", '{"format": "cavum-workspace", "format_version": 2}', "newer Cavum"),
        ("workspace.json", "[]", "no workspace"),
        ("thesis.txt", "", "no workspace"),
    ],
)
def test_another_folder_is_refused_and_left_alone(workspace, name, content, message):
    (workspace / "scratch").mkdir(parents=True)
    for path in (name, "scratch/mine.txt"):
        (workspace / path).write_text(content)
    before = files_of(workspace)
    with pytest.raises(InputError, match=message), started(workspace):
        pass
    assert files_of(workspace) == before


def test_a_second_server_is_refused(client, workspace):
    with pytest.raises(InputError, match="Another `cavum serve`"), started(workspace):
        pass
