"""The interactive part of a report: a 3D view and three linked slices, on NiiVue, with no network.

In a template, once per page:

    {% from "viewer.html" import viewer_section %}
    {{ viewer_section(view) }}

A click on any element with `data-point="x,y,z"` (LPS mm) moves the crosshair there.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike
from PIL import ImageColor

from cavum.report.slices import PADDING_COLOUR, Trace
from cavum.report.viewer_data import display_scan, pack_mask, pack_meshes, pack_points, pack_scan
from cavum.volume import Scan
from cavum.volume.images import Image
from cavum.volume.mesh import Mesh

HERE = Path(__file__).parent
MAX_LABELS = 255
"""The slices' overlay has a byte per voxel, with 0 for nothing."""


@dataclass(frozen=True, eq=False)
class Part:
    """A mask for the slices and, unless it is None, a mesh for the 3D view. One checkbox switches a whole `group`.

    Give air an `opacity` of about 0.35, so that solid parts and traces show through it in 3D.
    """

    group: str
    name: str
    mask: Image
    colour: str
    mesh: Mesh | None = None
    opacity: float = 1.0


@dataclass(frozen=True)
class Viewer:
    """What `viewer.html` needs. `groups` maps each group to the names and RGB colours of its parts."""

    groups: dict[str, list[tuple[str, tuple[int, ...]]]]
    data: dict[str, Any]
    window_hu: tuple[float, float]
    scripts: tuple[str, ...]
    licences: str


def viewer(
    scan: Scan,
    parts: Sequence[Part],
    traces: Sequence[Trace] = (),
    window_hu: tuple[float, float] = (-1000, 1000),
    *,
    start_mm: ArrayLike | None = None,
) -> Viewer:
    """The crosshair starts at `start_mm`, or else at the scan's centre. In slices, later parts cover earlier ones."""
    if len(parts) + len(traces) > MAX_LABELS:
        raise ValueError(f"the viewer shows at most {MAX_LABELS} parts and traces")
    scan = display_scan(scan)
    groups: dict[str, list[tuple[str, tuple[int, ...]]]] = {}
    packed = []
    for part, mesh in zip(parts, pack_meshes([part.mesh for part in parts]), strict=True):
        mask = pack_mask(part.mask, scan.grid)
        if mask or mesh:
            rgb = _rgb(part.colour)
            groups.setdefault(part.group, []).append((part.name, rgb))
            group = list(groups).index(part.group)
            packed.append({"group": group, "rgb": rgb, "opacity": part.opacity, "mask": mask, "mesh": mesh})
    data = {
        "scan": pack_scan(scan, window_hu),
        "paddingRgb": PADDING_COLOUR,
        "parts": packed,
        "traces": [{"rgb": _rgb(trace.colour), "points": pack_points(trace.points_mm)} for trace in traces],
        "start": pack_points(scan.grid.centre_mm if start_mm is None else start_mm)[0],
    }
    scripts = tuple((HERE / name).read_text("utf-8") for name in ("vendor/niivue.umd.js", "templates/viewer.js"))
    licences = "\n\n".join(path.read_text("utf-8") for path in sorted(HERE.glob("vendor/LICENSE*")))
    return Viewer(groups, data, window_hu, scripts, licences)


def _rgb(colour: str) -> tuple[int, ...]:
    return ImageColor.getrgb(colour)[:3]
