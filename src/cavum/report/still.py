"""A shaded picture of surfaces on white, for print. It is drawn with NumPy alone and needs no graphics card."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageColor, ImageFilter

from cavum.io.meshes import ColouredMesh
from cavum.report.marks import add_marks, draw_line, side_letters
from cavum.report.slices import Picture, Trace
from cavum.volume.mesh import Mesh

VIEWPOINTS = {
    "front": (0, -1, 0),
    "back": (0, 1, 0),
    "right": (-1, 0, 0),
    "left": (1, 0, 0),
    "above": (0, 0, 1),
    "below": (0, 0, -1),
}
LIGHT = np.array([-0.35, -0.45, -0.82], np.float32)
"""Towards the lamp, in the picture's right, down and away."""

BORDER_PX = 34
NOTHING = np.iinfo(np.int64).max


def still_picture(
    meshes: Iterable[ColouredMesh],
    seen_from: str | ArrayLike = "front",
    *,
    traces: Sequence[Trace] = (),
    frame: ArrayLike | None = None,
    size_px: tuple[int, int] = (480, 420),
) -> Picture:
    """A parallel projection that fits the meshes, with traces drawn over them.

    `seen_from` is a key of `VIEWPOINTS` or a vector towards the viewer, in upright axes; `frame` is the 3 x 3 rotation
    from those to the patient's. Of the translucent meshes only the nearest surface is drawn.
    """
    axes = _camera_axes(seen_from) @ (np.eye(3) if frame is None else np.asarray(frame, float)).T
    axes = axes.astype(np.float32)
    shown = [item for item in (ColouredMesh(*item) for item in meshes) if len(item.mesh.faces)]
    clouds = [axes @ item.mesh.vertices_mm.T for item in shown]
    paths = [axes @ np.reshape(trace.points_mm, (-1, 3)).T for trace in traces]
    everything = np.hstack([np.zeros((3, 0)), *clouds, *paths])
    picture = Image.new("RGB", size_px, "white")
    if not everything.size:
        return picture
    low, high = everything.min(axis=1), everything.max(axis=1)
    pixel_mm = max(float(((high - low)[:2] / np.subtract(size_px, 2 * BORDER_PX)).max()), 0.02)
    corner = np.append((low + high)[:2] / 2 - np.multiply(size_px, pixel_mm / 2), low[2]).astype(np.float32)[:, None]

    # A pixel's key holds depth, then mesh, then brightness, so the smallest key says all about the nearest surface.
    solid, translucent = np.full((2, size_px[0] * size_px[1]), NOTHING)
    for number, (item, cloud) in enumerate(zip(shown, clouds, strict=True)):
        pixels, depth, brightness = _fragments(item.mesh, (cloud - corner) / pixel_mm, axes, size_px[0])
        np.minimum.at(solid if item.opacity >= 1 else translucent, pixels, depth << 24 | number << 8 | brightness)
    translucent[translucent > solid] = NOTHING
    palette = np.array([[*ImageColor.getrgb(item.colour)[:3], item.opacity * 255] for item in shown], np.float32)
    for keys in (solid, translucent):
        if len(drawn := np.flatnonzero(keys != NOTHING)):
            colours = palette.take(keys[drawn] >> 8 & 0xFFFF, axis=0)
            colours[:, :3] *= (keys[drawn, None] & 0xFF).astype(np.float32) / 255
            rgba = np.zeros((len(keys), 4), np.uint8)
            rgba[drawn] = colours
            layer = Image.fromarray(rgba.reshape(*size_px[::-1], 4))
            picture.paste(layer, mask=layer)

    picture = picture.filter(ImageFilter.SMOOTH)
    for trace, path in zip(traces, paths, strict=True):
        draw_line(picture, ((path - corner) / pixel_mm)[1::-1].T, trace.colour)
    add_marks(picture, side_letters(axes[0]), pixel_mm, on_white=True)
    return picture


def _camera_axes(seen_from: str | ArrayLike) -> np.ndarray:
    """Rows: the picture's right, down and away. The head is up or, when looking along the body, the front."""
    away = -np.array(VIEWPOINTS[seen_from] if isinstance(seen_from, str) else seen_from, float)
    away /= np.linalg.norm(away)
    right = np.cross(away, (0, 0, 1) if abs(away[2]) < 0.99 else (0, -1, 0))
    right /= np.linalg.norm(right)
    return np.array([right, np.cross(away, right), away])


def _fragments(mesh: Mesh, points_px: np.ndarray, axes: np.ndarray, width: int) -> tuple[np.ndarray, ...]:
    """The pixel, depth and brightness of each point that a face turned to the viewer covers.

    Faces are about a voxel large, so one depth and one brightness serve for a whole face.
    """
    faces = np.ascontiguousarray(mesh.faces[mesh.face_normals @ axes[2] < 0].T)
    lit = 0.3 + 0.7 * np.clip(mesh.vertex_normals @ (LIGHT @ axes), 0, 1)
    brightness = (lit.take(faces).sum(axis=0) * (255 / 3)).astype(np.int64)
    depth = (points_px[2].take(faces).sum(axis=0) * 16).astype(np.int64)
    x, y = points_px[0].take(faces) - 0.5, points_px[1].take(faces) - 0.5

    face, row = _whole_numbers_between(y.min(axis=0), y.max(axis=0))
    x, y = x.take(face, axis=1), y.take(face, axis=1) - row.astype(np.float32)
    next_x, next_y = x[[1, 2, 0]], y[[1, 2, 0]]
    # Where each side crosses the row. Two of the three do.
    crosses = (y <= 0) != (next_y <= 0)
    at = np.where(crosses, (x * next_y - next_x * y) / np.where(crosses, next_y - y, 1), np.nan)
    span, column = _whole_numbers_between(np.fmin.reduce(at), np.fmax.reduce(at))
    face = face.take(span)
    return row.take(span) * width + column, depth.take(face), brightness.take(face)


def _whole_numbers_between(low: np.ndarray, high: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each whole number in each interval [low, high): which interval, and the number."""
    first = np.ceil(low).astype(np.intp)
    counts = np.ceil(high).astype(np.intp) - first
    interval = np.repeat(np.arange(len(first)), counts)
    return interval, np.arange(len(interval)) + (first + counts - counts.cumsum()).take(interval)
