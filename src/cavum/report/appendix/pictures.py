"""The report's pictures: three planes, the straightened views, and the shape."""

import itertools

import numpy as np

from cavum.appendix.box import AppendixBox
from cavum.appendix.result import Images
from cavum.appendix.straighten import STEP_MM, Reformat
from cavum.io.meshes import ColouredMesh
from cavum.report.appendix.palette import BOX, FLUID, WALL, WIDEST
from cavum.report.slices import PLANE_AXES, FlatOverlay, Overlay, Plane, Trace, data_uri, flat_picture, slice_picture
from cavum.report.still import still_picture
from cavum.report.viewer import Part, Viewer, viewer
from cavum.volume.mesh import surface

WINDOW_HU = (-220.0, 230.0)
_PLANES: tuple[Plane, ...] = ("axial", "coronal", "sagittal")


def planes(images: Images, widest_mm: np.ndarray, box: AppendixBox) -> dict[str, str]:
    """Through the widest place, and centred so that the whole appendix would fit."""
    points = images.outline.tube.curve.points_mm
    middle, side = (points.min(axis=0) + points.max(axis=0)) / 2, float(np.ptp(points, axis=0).max()) + 50
    overlays = [Overlay(images.outline.mask, WALL), *([Overlay(images.fluid, FLUID)] if images.fluid else [])]
    ring_mm = images.outline.tube.radii_mm[:, 0].max() + 5
    pictures: dict[str, str] = {}
    for plane in _PLANES:
        within = np.abs(PLANE_AXES[plane]).sum(axis=0) > 0
        turn = np.linspace(0, 2 * np.pi, 40)
        ring = widest_mm + ring_mm * np.stack([np.cos(turn), np.sin(turn)], axis=1) @ PLANE_AXES[plane]
        traces = [Trace(ring, WIDEST), *(Trace(edge, BOX) for edge in _box_edges(box, within, widest_mm))]
        centre = np.where(within, middle, widest_mm)
        picture = slice_picture(
            images.scan, plane, centre, (side, side), window_hu=WINDOW_HU, overlays=overlays, traces=traces,
            pixel_mm=side / 440,
        )  # fmt: skip
        pictures[plane] = data_uri(picture)
    return pictures


def _box_edges(box: AppendixBox, within: np.ndarray, through_mm: np.ndarray) -> list[np.ndarray]:
    low, high = np.array(box.low_mm), np.array(box.high_mm)
    if not ((low <= through_mm) & (through_mm <= high))[~within].all():
        return []
    corners = np.array(list(itertools.product(*zip(low, np.where(within, high, low), strict=True))))
    return [np.unique(corners, axis=0)[[0, 1, 3, 2, 0]]]


def reformat(view: Reformat) -> str:
    lines = [(view.caliper, WIDEST)]
    overlays = [FlatOverlay(view.wall, WALL)]
    return data_uri(flat_picture(view.hu, STEP_MM, window_hu=WINDOW_HU, overlays=overlays, lines=lines, pixel_mm=0.13))


def shape(images: Images, widest_mm: np.ndarray) -> tuple[dict[str, str], Viewer]:
    """Still pictures from three sides, and the interactive view."""
    mesh = surface(images.outline.mask)
    traces = [Trace(widest_mm, WIDEST)]
    stills = {
        side: data_uri(still_picture([ColouredMesh("appendix", mesh, WALL)], side, traces=traces, size_px=(400, 340)))
        for side in ("front", "right", "above")
    }
    parts = [Part("Appendix", "appendix", images.outline.mask, WALL, mesh, opacity=0.6)]
    parts += [Part("Fluid", "fluid", images.fluid, FLUID)] if images.fluid else []
    centreline = Trace(images.outline.tube.curve.points_mm, WIDEST)
    return stills, viewer(images.scan, parts, [centreline], WINDOW_HU, start_mm=widest_mm)
