"""The still pictures of the sinus report, with the head turned upright."""

from dataclasses import dataclass

import numpy as np

from cavum.report.sinus.palette import OPACIFIED, PATENCY, air_colour
from cavum.report.sinus.shapes import Shape, coloured_meshes
from cavum.report.slices import Overlay, Plane, Trace, data_uri, slice_picture
from cavum.report.still import still_picture
from cavum.sinus.result import SinusResult
from cavum.volume.images import Image
from cavum.volume.transforms import apply, rigid_part

WINDOW_HU = (-1000, 1200)
_SIZE_MM = (116, 104)


@dataclass(frozen=True)
class Figure:
    caption: str
    uri: str


def traces(result: SinusResult, *sinuses: str) -> list[Trace]:
    return [
        Trace(drainage.path_mm, PATENCY[drainage.patency])
        for name, drainage in result.findings.drainage.items()
        if drainage.path_mm and name.startswith(sinuses or "")
    ]


def figures(result: SinusResult, shapes: list[Shape]) -> list[Figure]:
    findings, frame, to_atlas = result.findings, rigid_part(result.pose)[:3, :3], np.linalg.inv(result.pose)
    overlays = [Overlay(Image(result.opacified.array > 0, result.opacified.grid), OPACIFIED, "fill")]
    overlays += [Overlay(shape.mask, air_colour(shape.name)) for shape in shapes if shape.name in findings.regions]

    def level(region: str, axis: int, usual_mm: float) -> float:
        """Where a pair of regions lies along an axis of atlas space."""
        points = [
            found.centre_mm for name, found in findings.regions.items() if name.startswith(region) and found.centre_mm
        ]
        return float(apply(to_atlas, points)[:, axis].mean()) if points else usual_mm

    def cut(caption: str, plane: Plane, centre_mm: tuple[float, float, float], paths: list[Trace]) -> Figure:
        picture = slice_picture(
            result.scan, plane, apply(result.pose, centre_mm), _SIZE_MM,
            window_hu=WINDOW_HU, overlays=overlays, traces=paths, frame=frame,
        )  # fmt: skip
        return Figure(caption, data_uri(picture))

    has_frontal = any(shape.name.startswith("frontal") for shape in shapes)
    still = still_picture(coloured_meshes(shapes), traces=traces(result), frame=frame, size_px=(464, 416))
    return [
        cut(
            "Coronal: ostiomeatal complexes",
            "coronal",
            (0, level("ostiomeatal", 1, -13), 14),
            traces(result, "maxillary"),
        ),
        cut("Coronal: frontal sinuses", "coronal", (0, level("frontal", 1, -35), 45), [])
        if has_frontal
        else cut("Coronal: posterior ethmoid", "coronal", (0, level("posterior", 1, 0), 14), []),
        cut("Coronal: sphenoid sinuses", "coronal", (0, level("sphenoid", 1, 20), 14), []),
        cut("Axial: maxillary sinuses", "axial", (0, -4, level("maxillary", 2, 3)), []),
        cut("Axial: ethmoid and sphenoid", "axial", (0, -2, level("posterior", 2, 28)), []),
        Figure("From the front, with drainage paths", data_uri(still)),
    ]
