"""A scan and its surfaces in the form that the page's viewer takes."""

import base64
from typing import Any

import numpy as np

from cavum.io.meshes import ColouredMesh
from cavum.report.viewer_data import LPS_TO_RAS
from cavum.volume import Scan
from cavum.volume.grid import AXIAL
from cavum.volume.orientation import reorient

MAX_VOXELS = 48_000_000
"""What a laptop's graphics hold with ease."""

MAX_SIDE = 2048

_NIIVUE_ORDER = AXIAL * [1, -1, -1]
"""Slices towards the head, rows towards the front, columns towards the patient's right."""


def shown(scan: Scan, around_mm: list[float] | None) -> Scan:
    """The whole scan if it fits. Else every voxel of a block around the point or, without one, every few voxels."""
    scan = reorient(scan, _NIIVUE_ORDER)
    shape, spacing = np.array(scan.grid.shape), scan.grid.spacing_mm
    if around_mm is None:
        steps = -(-shape // MAX_SIDE)
        while np.ceil(shape / steps).prod() > MAX_VOXELS:
            steps[np.argmin(spacing * steps)] += 1
        return scan.crop(tuple(slice(None, None, int(step)) for step in steps))
    size = np.minimum(shape, MAX_SIDE)
    while size.prod() > MAX_VOXELS:
        size[np.argmax(size * spacing)] -= 1
    start = np.clip(np.rint(scan.grid.to_indices(around_mm) - size / 2), 0, shape - size).astype(int)
    return scan.crop(tuple(map(slice, start, start + size)))


def geometry(part: Scan, whole: Scan) -> dict[str, Any]:
    """Axes are listed fastest first. `steps_mm` is the move in patient space (LPS) of one voxel along each."""
    return {
        "size": part.grid.shape[::-1],
        "origin_mm": part.grid.origin_mm.tolist(),
        "steps_mm": part.grid.affine[:3, 2::-1].T.tolist(),
        "is_whole": part.array.size == whole.array.size,
    }


def voxels(part: Scan) -> bytes:
    """Whole Hounsfield units, as 16-bit integers."""
    hu = part.array if part.array.dtype == np.int16 else np.rint(np.clip(part.array.astype(np.float32), -32000, 32000))
    return hu.astype("<i2", copy=False).tobytes()


def packed(surface: ColouredMesh) -> dict[str, Any]:
    """NiiVue's surfaces are in RAS."""
    vertices, faces = (surface.mesh.vertices_mm * LPS_TO_RAS).astype("<f4"), surface.mesh.faces.astype("<u4")
    return {
        "colour": surface.colour,
        "opacity": surface.opacity,
        "vertices": base64.b64encode(vertices.tobytes()).decode(),
        "faces": base64.b64encode(faces.tobytes()).decode(),
    }
