"""`report.html` and the meshes of a sinus result."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from cavum.io.output import write_text
from cavum.report.page import render
from cavum.report.sinus import palette
from cavum.report.sinus.pictures import WINDOW_HU, figures, traces
from cavum.report.sinus.shapes import shapes_of, write_meshes
from cavum.report.viewer import viewer
from cavum.sinus.regions import COMPLEX, SIDES, SINUSES, title
from cavum.sinus.result import SinusResult


def write_report(result: SinusResult, folder: Path) -> None:
    scan = result.scan.crop(result.scan.grid.box_around(result.measured_scan.grid.corners_mm))
    centres = [
        region.centre_mm for name, region in result.findings.regions.items() if COMPLEX in name and region.centre_mm
    ]
    start_mm = np.mean(centres, axis=0) if centres else result.pose[:3, 3]
    with ThreadPoolExecutor(2) as pool:
        shapes = shapes_of(result, pool)
        stills = pool.submit(figures, result, shapes)
        write_meshes(shapes, [*result.cavities.names.values(), *result.air.names.values()], folder / "meshes")
        parts = [part for shape in shapes for part in shape.parts]
        view = viewer(scan, parts, traces(result), WINDOW_HU, start_mm=start_mm)
    page = render(
        "sinus.html",
        findings=result.findings,
        figures=stills.result(),
        view=view,
        sinuses=SINUSES,
        complex=COMPLEX,
        sides=SIDES,
        title=title,
        palette=palette,
    )
    write_text(folder / "report.html", page)
