"""Pictures of one plane through a scan, in radiological convention, with masks and paths drawn on it."""

import base64
import io
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image as Pillow

from cavum.io.options import Plane
from cavum.report.marks import add_marks, draw_line, side_letters
from cavum.volume import PADDING_BELOW_HU, PADDING_HU, Grid, Scan
from cavum.volume.images import Image, bounding_box

Picture = Pillow.Image
Style = Literal["outline", "fill"]

PLANE_AXES = {
    "axial": ((1, 0, 0), (0, 1, 0)),
    "coronal": ((1, 0, 0), (0, 0, -1)),
    "sagittal": ((0, 1, 0), (0, 0, -1)),
}
"""The directions of a picture's right and down in an upright patient."""

PADDING_COLOUR = (38, 52, 78)
"""Slate blue, which no window makes of air or tissue."""

FILL_OPACITY = 0.45
OUTLINE_PX = 1.4


@dataclass(frozen=True, eq=False)
class Overlay:
    """A mask (bool or 0/1, on any grid) and how to draw it. Colours are CSS names or `#rrggbb`."""

    mask: Image
    colour: str
    style: Style = "outline"


@dataclass(frozen=True, eq=False)
class Trace:
    """A path through (n, 3) points in the patient. A single point is drawn as a dot."""

    points_mm: ArrayLike
    colour: str


@dataclass(frozen=True, eq=False)
class FlatOverlay:
    """A two-dimensional mask, or the share of each sample that is inside it, and how to draw it."""

    mask: np.ndarray
    colour: str
    style: Style = "outline"


def slice_picture(
    scan: Scan,
    plane: Plane,
    centre_mm: ArrayLike,
    size_mm: tuple[float, float],
    *,
    window_hu: tuple[float, float],
    overlays: Sequence[Overlay] = (),
    traces: Sequence[Trace] = (),
    frame: ArrayLike | None = None,
    pixel_mm: float = 0.25,
) -> Picture:
    """The plane through `centre_mm`, `size_mm` wide and high. Traces are projected on it from any distance.

    `frame` is the 3 x 3 rotation from upright axes to the patient's: it straightens a tilted head.
    """
    right, down = np.array(PLANE_AXES[plane], float) @ (np.eye(3) if frame is None else np.asarray(frame, float)).T
    extent_mm = np.array(size_mm[::-1], float)
    # Sampling finer than the voxels adds nothing that enlarging the samples does not.
    finest_mm = min(float(image.grid.spacing_mm.min()) for image in [scan, *(overlay.mask for overlay in overlays)])
    shape = np.maximum(np.ceil(extent_mm / max(finest_mm, pixel_mm) - 1e-6), 1).astype(int)
    step_mm = extent_mm / shape
    corner = np.asarray(centre_mm, float) - (down * extent_mm[0] + right * extent_mm[1]) / 2
    first = corner + (down * step_mm[0] + right * step_mm[1]) / 2
    sheet = Grid.build((1, *shape), (1, *step_mm), first, np.column_stack([np.cross(right, down), down, right]))

    samplers: dict[tuple, _Sampler] = {}

    def sampler(grid: Grid) -> _Sampler:
        key = (grid.shape, grid.affine.tobytes())
        if key not in samplers:
            samplers[key] = _Sampler(grid, sheet)
        return samplers[key]

    return flat_picture(
        sampler(scan.grid).intensities(scan.array),
        (step_mm[0], step_mm[1]),
        window_hu=window_hu,
        overlays=[FlatOverlay(sampler(o.mask.grid).coverage(o.mask.array), o.colour, o.style) for o in overlays],
        lines=[(sheet.to_indices(np.reshape(trace.points_mm, (-1, 3)))[:, 1:], trace.colour) for trace in traces],
        letters=side_letters(right),
        pixel_mm=pixel_mm,
    )


def flat_picture(
    values_hu: np.ndarray,
    spacing_mm: float | tuple[float, float],
    *,
    window_hu: tuple[float, float],
    overlays: Sequence[FlatOverlay] = (),
    lines: Sequence[tuple[ArrayLike, str]] = (),
    letters: tuple[str, str] = ("", ""),
    pixel_mm: float = 0.25,
) -> Picture:
    """The picture of an array that is already sampled, such as a straightened tube. Row 0 is at the top.

    `spacing_mm` is between rows, then between columns. Overlays have the array's shape. A line is (n, 2) fractional
    (row, column) indices and a colour. `letters` are any short texts for the left and the right edge.
    """
    height, width = np.maximum(np.rint(np.multiply(values_hu.shape, spacing_mm) / pixel_mm), 1).astype(int).tolist()
    grey = Pillow.fromarray(grey_levels(values_hu, window_hu))
    picture = grey.resize((width, height), Pillow.Resampling.BICUBIC).convert("RGB")
    padding = ~(values_hu > PADDING_BELOW_HU)
    if padding.any():
        picture.paste(PADDING_COLOUR, mask=_stencil(padding).resize(picture.size, Pillow.Resampling.BILINEAR))
    zoom = np.divide((height, width), values_hu.shape)
    for overlay in sorted(overlays, key=lambda overlay: overlay.style == "outline"):
        _draw_overlay(picture, overlay, zoom)
    for indices, colour in lines:
        draw_line(picture, (np.reshape(indices, (-1, 2)) + 0.5) * zoom, colour)
    add_marks(picture, letters, pixel_mm)
    return picture


def grey_levels(values_hu: np.ndarray, window_hu: tuple[float, float]) -> np.ndarray:
    """0 at and below the window's low end, 255 at and above its high end."""
    low, high = window_hu
    levels = np.subtract(values_hu, low, dtype=np.float32)
    levels *= np.float32(255 / (high - low))
    levels += 0.5
    return np.fmin(np.fmax(levels, 0, out=levels), 255, out=levels).astype(np.uint8)


def data_uri(picture: Picture) -> str:
    """For an `<img src>`. A JPEG with colour at full resolution, so that thin outlines stay sharp."""
    file = io.BytesIO()
    picture.convert("RGB").save(file, "JPEG", quality=92, subsampling=0)
    return "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()


class _Sampler:
    """Reads any array of one grid at the points of a one-slice grid. Masks share the work of locating the points."""

    def __init__(self, grid: Grid, sheet: Grid) -> None:
        to_grid = (np.linalg.inv(grid.affine) @ sheet.affine)[:3, :, None, None].astype(np.float32)
        rows, columns = (np.arange(n, dtype=np.float32) for n in sheet.shape[1:])
        indices = to_grid[:, 1] * rows[:, None] + (to_grid[:, 2] * columns + to_grid[:, 3])
        last = np.array(grid.shape, np.float32)[:, None, None] - 1
        self.inside = ((indices >= -0.5) & (indices < last + 0.5)).all(axis=0)
        np.clip(indices, 0, last, out=indices)
        below = np.floor(indices)
        self.fraction = indices - below
        self.below = below.astype(np.intp)
        self.above = self.below + (self.fraction > 0)
        self.nearest = self.below + (self.fraction >= 0.5)
        self.nearest_flat = (self.nearest[0] * grid.shape[1] + self.nearest[1]) * grid.shape[2] + self.nearest[2]

    def intensities(self, array: np.ndarray) -> np.ndarray:
        """Linear, but the nearest voxel where that would mix padding in."""
        if not self.inside.any():
            return np.full(self.inside.shape, PADDING_HU, np.float32)
        values, lowest = self._linear(array, (slice(None), slice(None)))
        values = np.where(lowest > PADDING_BELOW_HU, values, self._nearest(array))
        return np.where(self.inside, values, np.float32(PADDING_HU))

    def coverage(self, mask: np.ndarray) -> np.ndarray:
        """Linear, worked out only where the plane meets the mask."""
        shares = np.zeros(self.inside.shape, np.float32)
        if self.inside.any() and (box := _box((self._nearest(mask) != 0) & self.inside, margin=3)):
            shares[box] = self._linear(mask, box)[0] * self.inside[box]
        return shares

    def _nearest(self, array: np.ndarray) -> np.ndarray:
        return array.take(self.nearest_flat) if array.flags.c_contiguous else array[tuple(self.nearest)]

    def _linear(self, array: np.ndarray, box: tuple[slice, ...]) -> tuple[np.ndarray, np.ndarray]:
        """The interpolated values, and the lowest voxel that went into each."""
        ends = [(below[box], above[box]) for below, above in zip(self.below, self.above, strict=True)]
        corners = np.array([array[corner] for corner in itertools.product(*ends)], np.float32)
        values = corners.reshape(2, 2, 2, *corners.shape[1:])
        for fraction in self.fraction:
            values = values[0] + (values[1] - values[0]) * fraction[box]
        return values, corners.min(axis=0)


def _box(mask: np.ndarray, margin: int) -> tuple[slice, ...] | None:
    box = bounding_box(mask[None], margin)
    return box[1:] if box else None


def _stencil(opacity: np.ndarray) -> Picture:
    return Pillow.fromarray((np.clip(opacity, 0, 1) * 255).astype(np.uint8))


def _draw_overlay(picture: Picture, overlay: FlatOverlay, zoom: np.ndarray) -> None:
    """Draw the contour at one half of the enlarged mask, with edges shaded by each pixel's distance from it."""
    box = _box(overlay.mask >= 0.5, margin=3)
    if box is None:
        return
    top, left = (int(np.ceil(part.start * scale - 1e-6)) for part, scale in zip(box, zoom, strict=True))
    bottom, right = (int(part.stop * scale + 1e-6) for part, scale in zip(box, zoom, strict=True))
    if min(bottom - top, right - left) < 2:
        return
    samples = Pillow.fromarray(_softened(overlay.mask[box].astype(np.float32)))
    within = np.array([[left, top], [right, bottom]]) / zoom[::-1] - (box[1].start, box[0].start)
    x0, y0, x1, y1 = np.clip(within, 0, samples.size).ravel().tolist()
    enlarged = samples.resize((right - left, bottom - top), Pillow.Resampling.BICUBIC, (x0, y0, x1, y1))
    # A plane midway between two slices has whole areas at one half. They must count as inside, not as contour.
    level = np.asarray(enlarged) - 0.499
    slope_down, slope_right = np.gradient(level)
    depth_px = (level + np.copysign(2e-3, level)) / np.sqrt(slope_down**2 + slope_right**2 + 1e-6)
    if overlay.style == "fill":
        opacity = np.clip(depth_px + 0.5, 0, 1) * FILL_OPACITY
    else:
        opacity = (OUTLINE_PX + 1) / 2 - np.abs(depth_px)
    picture.paste(overlay.colour, (left, top), _stencil(opacity))


def _softened(shares: np.ndarray) -> np.ndarray:
    """Round off the staircase of voxels, so lightly that a single voxel is still drawn."""
    for _ in range(2):
        padded = np.concatenate([shares[:1], shares, shares[-1:]])
        shares = (0.76 * shares + 0.12 * (padded[:-2] + padded[2:])).T
    return shares
