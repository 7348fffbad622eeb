"""Writing surfaces as STL and as binary glTF."""

import json
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import ImageColor

from cavum import __version__
from cavum.io.output import writing
from cavum.volume.mesh import Mesh

STL_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])

# glTF is in metres, with +Y up and the front facing +Z: a quarter turn about x, given as a quaternion.
LPS_MM_TO_GLTF = {"rotation": [-(0.5**0.5), 0, 0, 0.5**0.5], "scale": [0.001] * 3}
FLOAT, UNSIGNED_INT, VERTEX_BUFFER, INDEX_BUFFER = 5126, 5125, 34962, 34963


class ColouredMesh(NamedTuple):
    """A surface with its looks. The colour is a CSS name or `#rrggbb`; an opacity below 1 lets others show through."""

    name: str
    mesh: Mesh
    colour: str
    opacity: float = 1.0


def write_stl(mesh: Mesh, path: Path) -> None:
    """Binary STL in LPS millimetres, with the header from which 3D Slicer learns that."""
    triangles = np.zeros(len(mesh.faces), STL_TRIANGLE)
    triangles["normal"] = mesh.face_normals
    triangles["corners"] = mesh.vertices_mm.take(mesh.faces, axis=0)
    header = b"Cavum surface in mm. SPACE=LPS".ljust(80) + struct.pack("<I", len(triangles))
    _write(path, [header, triangles.data])


def write_glb(meshes: Iterable[ColouredMesh], path: Path) -> None:
    """glTF 2.0 with a node per mesh. Vertices stay in LPS mm; the root node converts them. Skips empty meshes."""
    arrays: list[np.ndarray] = []
    root: dict[str, Any] = {"name": "Patient (LPS, mm)", **LPS_MM_TO_GLTF}
    lists: dict[str, list] = {"nodes": [root], "meshes": [], "materials": [], "accessors": [], "bufferViews": []}

    def append(kind: str, **entry: object) -> int:
        lists[kind].append(entry)
        return len(lists[kind]) - 1

    def accessor(array: np.ndarray, **bounds: list[float]) -> int:
        kind, component, target = (
            ("SCALAR", UNSIGNED_INT, INDEX_BUFFER) if array.ndim == 1 else ("VEC3", FLOAT, VERTEX_BUFFER)
        )
        offset = sum(earlier.nbytes for earlier in arrays)
        arrays.append(np.ascontiguousarray(array))
        view = append("bufferViews", buffer=0, byteOffset=offset, byteLength=array.nbytes, target=target)
        return append("accessors", bufferView=view, componentType=component, count=len(array), type=kind, **bounds)

    for name, mesh, colour, opacity in meshes:
        if not len(mesh.faces):
            continue
        points = mesh.vertices_mm.astype("<f4")
        attributes = {
            "POSITION": accessor(
                points, min=[float(c.min()) for c in points.T], max=[float(c.max()) for c in points.T]
            ),
            "NORMAL": accessor(mesh.vertex_normals.astype("<f4")),
        }
        looks = {"baseColorFactor": [*_linear_rgb(colour), opacity], "metallicFactor": 0, "roughnessFactor": 0.6}
        alpha_mode = "BLEND" if opacity < 1 else "OPAQUE"
        material = append("materials", name=name, pbrMetallicRoughness=looks, alphaMode=alpha_mode)
        indices = accessor(mesh.faces.astype("<u4").ravel())
        shape = append(
            "meshes", name=name, primitives=[dict(attributes=attributes, indices=indices, material=material)]
        )
        root.setdefault("children", []).append(append("nodes", name=name, mesh=shape))

    size = sum(array.nbytes for array in arrays)
    lists["buffers"] = [{"byteLength": size}] if size else []
    document = {
        "asset": {"version": "2.0", "generator": f"Cavum {__version__}"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        **{kind: entries for kind, entries in lists.items() if entries},  # glTF forbids empty lists
    }
    text = json.dumps(document, separators=(",", ":"), allow_nan=False).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + (struct.pack("<I4s", size, b"BIN") if size else b"")
    _write(path, [struct.pack("<4sII", b"glTF", 2, 12 + len(chunks) + size), chunks, *(a.data for a in arrays)])


def _linear_rgb(colour: str) -> list[float]:
    """glTF's colours are linear light, where CSS's are sRGB."""
    srgb = np.array(ImageColor.getrgb(colour)[:3]) / 255
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4).round(6).tolist()


def _write(path: Path, pieces: Iterable[bytes | memoryview]) -> None:
    with writing(path) as partial, partial.open("wb") as file:
        file.writelines(pieces)
