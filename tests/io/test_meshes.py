import json
import struct

import numpy as np
import pytest
import trimesh

from cavum.io.meshes import ColouredMesh, write_glb, write_stl
from cavum.volume import Grid
from cavum.volume.images import Image
from cavum.volume.mesh import surface

GRID = Grid.build((6, 8, 10), (1.5, 0.6, 0.6), (30, -200, 700))  # left, front, top
BLOCK = surface(Image(np.ones(GRID.shape, bool), GRID))
EMPTY = surface(Image(np.zeros(GRID.shape, bool), GRID))


def glb_document(path):
    data = path.read_bytes()
    magic, version, length, text_length, kind = struct.unpack_from("<4sIII4s", data)
    assert (magic, version, length, text_length % 4, kind) == (b"glTF", 2, len(data), 0, b"JSON")
    return json.loads(data[20 : 20 + text_length])


def test_stl_is_a_closed_solid_in_patient_millimetres(tmp_path):
    write_stl(BLOCK, tmp_path / "block.stl")
    mesh = trimesh.load_mesh(tmp_path / "block.stl")
    assert mesh.is_volume
    assert mesh.volume == pytest.approx(9 * 4.8 * 6, rel=0.02)
    assert mesh.center_mass == pytest.approx(GRID.centre_mm, abs=0.05)
    data = (tmp_path / "block.stl").read_bytes()
    assert b"SPACE=LPS" in data[:80]
    assert not data.startswith(b"solid")
    assert struct.unpack_from("<3f", data, 84) == pytest.approx(mesh.face_normals[0], abs=1e-3)


def test_glb_keeps_patient_vertices_and_stands_upright_in_metres(tmp_path):
    write_glb([ColouredMesh("Kieferhöhle", BLOCK, "#ff8000", 0.4)], tmp_path / "scene.glb")
    scene = trimesh.load_scene(tmp_path / "scene.glb")
    assert np.array_equal(scene.geometry["Kieferhöhle"].vertices, BLOCK.vertices_mm)
    left, back, up = GRID.centre_mm / 1000
    assert scene.to_mesh().is_volume
    assert scene.to_mesh().center_mass == pytest.approx((left, up, -back), abs=5e-5)

    document = glb_document(tmp_path / "scene.glb")
    assert document["materials"][0]["alphaMode"] == "BLEND"
    colour = document["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"]
    assert colour == pytest.approx((1, 0.2159, 0, 0.4), abs=1e-4)
    assert document["accessors"][0]["min"] == BLOCK.vertices_mm.min(axis=0).tolist()


def test_glb_holds_each_mesh_that_is_not_empty(tmp_path):
    ball = surface(Image(np.ones((1, 1, 1), bool), Grid.build((1, 1, 1))))
    write_glb([("a", ball, "red", 1), ("none", EMPTY, "red", 1), ("b", BLOCK, "blue", 1)], tmp_path / "scene.glb")
    found = trimesh.load_scene(tmp_path / "scene.glb").geometry
    assert list(found) == ["a", "b"]
    assert np.array_equal(found["b"].faces, BLOCK.faces)


def test_nothing_to_show_still_gives_valid_files(tmp_path):
    write_stl(EMPTY, tmp_path / "none.stl")
    write_glb([ColouredMesh("none", EMPTY, "red")], tmp_path / "none.glb")
    assert (tmp_path / "none.stl").read_bytes()[80:] == bytes(4)
    assert set(glb_document(tmp_path / "none.glb")) == {"asset", "scene", "scenes", "nodes"}
