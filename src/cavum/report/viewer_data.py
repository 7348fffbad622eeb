"""Packing a scan, masks and meshes small and fast enough to embed in a page. `templates/viewer.js` unpacks them.

NiiVue works in RAS and lists array axes fastest first, so everything is converted to that here.
"""

import base64
import io
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image as Pillow

from cavum.report.slices import grey_levels
from cavum.volume import PADDING_BELOW_HU, Grid, LabelMap, Scan
from cavum.volume.images import Image, bounding_box
from cavum.volume.mesh import Mesh, simplified
from cavum.volume.orientation import reorient
from cavum.volume.resample import resample_labels

MAX_VOXELS = 8_000_000
MAX_SIDE = 1024
MAX_SCAN_BYTES = 2_200_000
MAX_FACES = 400_000
STRIP_ROWS = 4096
"""Slices are stacked into pictures of at most this height, which every browser's canvas can hold."""

LPS_TO_RAS = np.array([-1, -1, 1], np.float32)


def display_scan(scan: Scan) -> Scan:
    """The scan as axial slices, with voxels skipped along its finest axes if it is too large."""
    scan = reorient(scan)
    shape = np.array(scan.grid.shape)
    steps = -(-shape // MAX_SIDE)
    while np.ceil(shape / steps).prod() > MAX_VOXELS:
        spacing = scan.grid.spacing_mm * steps
        steps += spacing < 1.05 * spacing.min()
    return scan.crop(tuple(slice(None, None, int(step)) for step in steps))


def pack_scan(scan: Scan, window_hu: tuple[float, float]) -> dict[str, Any]:
    """JPEG, which is several times faster and smaller than zlib on a noisy scan. Padding goes along as a mask."""

    def stacked(slices: np.ndarray) -> Pillow.Image:
        return Pillow.fromarray(grey_levels(slices, window_hu).reshape(-1, slices.shape[2]))

    count, per_strip = scan.grid.shape[0], STRIP_ROWS // scan.grid.shape[1]
    strips = (stacked(scan.array[start : start + per_strip]) for start in range(0, count, per_strip))
    # A few slices from all over the scan tell what quality the whole can afford.
    sample = stacked(scan.array[count // 16 :: count // 8 + 1])
    allowed = MAX_SCAN_BYTES * sample.width * sample.height / scan.array.size
    quality = next((q for q in (90, 80, 65, 50, 35, 20) if len(_jpeg(sample, q)) <= allowed), 10)
    affine = scan.grid.affine[:, [2, 1, 0, 3]] * np.append(LPS_TO_RAS, 1)[:, None]
    return {
        "size": scan.grid.shape[::-1],
        "spacing": scan.grid.spacing_mm[::-1].tolist(),
        "affine": affine.ravel().tolist(),
        "strips": [base64.b64encode(_jpeg(strip, quality)).decode() for strip in strips],
        "padding": pack_mask(Image(scan.array <= PADDING_BELOW_HU, scan.grid), scan.grid),
    }


def pack_mask(mask: Image, grid: Grid) -> dict[str, Any] | None:
    """One bit per voxel of the block of `grid` that holds the mask. None if there is no such block."""
    own_box = bounding_box(mask.array, margin=1)
    if own_box is None:
        return None
    mask = mask.crop(own_box)
    box = grid.box_around(mask.grid.corners_mm)
    block = grid.crop(box)
    if 0 in block.shape:
        return None
    inside = resample_labels(LabelMap((mask.array != 0).view(np.uint8), mask.grid), block).array
    bits = np.packbits(inside, axis=None, bitorder="little")
    return {"start": [part.start for part in box[::-1]], "size": block.shape[::-1], "bits": _deflated(bits)}


def pack_meshes(meshes: Sequence[Mesh | None]) -> list[dict[str, Any] | None]:
    """Vertices to the nearest 1/32 mm. Meshes are simplified if together they have too many faces."""
    shown, cell_mm = meshes, 1.0
    while sum(len(mesh.faces) for mesh in shown if mesh) > MAX_FACES:
        shown = [mesh and simplified(mesh, cell_mm) for mesh in meshes]
        cell_mm *= 1.5
    step_mm = 1 / 32
    return [
        {
            "step": step_mm,
            "vertices": _triples(np.rint(mesh.vertices_mm * (LPS_TO_RAS / step_mm))),
            "faces": _triples(mesh.faces),
        }
        if mesh and len(mesh.faces)
        else None
        for mesh in shown
    ]


def pack_points(points_mm: ArrayLike) -> list[list[float]]:
    return (np.reshape(points_mm, (-1, 3)).astype(float) * LPS_TO_RAS).round(3).tolist()


def _triples(rows: np.ndarray) -> str:
    """Differences between successive rows, zigzag coded and split into planes of bytes: mostly zeros, for zlib."""
    steps: np.ndarray = np.diff(rows.astype(np.int32), axis=0, prepend=np.zeros((1, 3), np.int32)).ravel()
    zigzag = ((steps << 1) ^ (steps >> 31)).astype("<i4")
    return _deflated(zigzag.view(np.uint8).reshape(-1, 4).T)


def _deflated(array: np.ndarray) -> str:
    return base64.b64encode(zlib.compress(array.tobytes(), 1)).decode()


def _jpeg(picture: Pillow.Image, quality: int) -> bytes:
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=quality)
    return file.getvalue()
