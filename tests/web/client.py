"""Using the app without a browser, as its page does."""

from contextlib import contextmanager

import numpy as np
from starlette.testclient import TestClient

from cavum.io.volumes import write_image
from cavum.web.app import create_app
from cavum.web.workspace import Workspace
from tests.appendix import phantom

TOKEN, PORT = "the-token", 8123
ROOT = f"http://127.0.0.1:{PORT}"
POINTS = [phantom.BASE, phantom.TIP]


@contextmanager
def started(folder):
    with Workspace(folder) as workspace:
        yield TestClient(create_app(workspace, TOKEN, PORT), base_url=f"{ROOT}/{TOKEN}/api/")


def ok(response):
    assert response.status_code == 200, response.text
    return response.json() if "json" in response.headers["content-type"] else response.content


def upload(client, kind, files, title="A title"):
    """`files` maps names to bytes. Returns the answer to making a case or a study of them."""
    id = ok(client.post("uploads", json={"files": len(files), "size": sum(map(len, files.values()))}))["id"]
    for name, content in files.items():
        ok(client.put(f"uploads/{id}", params={"name": name}, content=content))
    return client.post(kind, json={"upload": id, "title": title})


def files_of(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def small_tube(width_mm=8):
    """A tube along x, with the start of its caecum."""
    scan = phantom.appendix(width_mm)
    return scan.crop(scan.grid.box_around([(-40, -15, -15), (40, 15, 15)]))


def tube_case(client, folder, scan=None):
    """The path of a new appendix case."""
    write_image(scan or small_tube(), folder / "tube.nii.gz")
    id = ok(upload(client, "cases", {"tube.nii.gz": (folder / "tube.nii.gz").read_bytes()}))["id"]
    ok(client.post(f"cases/{id}/start", json={"job": "appendix", "series": "1"}))
    return f"cases/{id}"


def edit(client, case, **changes):
    state = ok(client.get(f"{case}/review"))
    return client.put(f"{case}/edits", json={"revision": state["revision"], "edits": state["edits"] | changes})


def ball(label, centre_mm, radius_mm):
    return {"label": label, "points_mm": [list(centre_mm)], "radius_mm": radius_mm}


def points_in(labels, inside):
    return labels.grid.to_points(np.argwhere(inside))
