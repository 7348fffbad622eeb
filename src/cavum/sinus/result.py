"""What the sinus job finds. An unknown is None, never 0."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import numpy as np

from cavum.sinus.lund_mackay import Range, Status
from cavum.volume import LabelMap, Scan
from cavum.volume.changes import MaskChange

FORMAT_VERSION = 1

Point = tuple[float, float, float]
Patency = Literal["open", "blocked", "indeterminate", "not_in_view", "absent"]


@dataclass(frozen=True)
class Region:
    """A region that is cut off has the figures of its visible part. The ostiomeatal complex has only a score.

    `window_pct` is the share between -500 and +200 HU, without any correction (Humphries and others, 2020).
    `thickest_lining_mm` is how far soft tissue reaches in from the wall, be it mucosa, a cyst or fluid.
    """

    status: Status
    volume_ml: float | None = None
    air_volume_ml: float | None = None
    opacification_pct: float | None = None
    window_pct: float | None = None
    lund_mackay: int | None = None
    kennedy: int | None = None
    thickest_lining_mm: float | None = None
    centre_mm: Point | None = None


@dataclass(frozen=True)
class AirVolume:
    status: Status
    volume_ml: float | None


@dataclass(frozen=True)
class Drainage:
    """The best air path from a sinus to the nose, where it leaves the sinus, and where it is nearest to closed."""

    patency: Patency
    path_mm: tuple[Point, ...] = ()
    ostium_mm: Point | None = None
    narrowest_mm: Point | None = None


@dataclass(frozen=True)
class SeptalDeviation:
    """How far the middle of the septum lies from the midline at most, and towards which side."""

    side: Literal["right", "left"]
    deviation_mm: float
    point_mm: Point


@dataclass(frozen=True)
class ConchaBullosa:
    """Air inside the middle turbinate."""

    present: bool
    volume_ml: float


@dataclass(frozen=True)
class Change:
    """This scan minus the earlier one. None unless the region was measured whole in both."""

    opacification_points: float | None
    air_volume_ml: float | None
    lund_mackay: int | None


@dataclass(frozen=True)
class Overruled:
    """A region's Lund-Mackay score as it was measured, and as the reader set it."""

    measured: int | None
    reader: int


@dataclass(frozen=True)
class Corrections:
    """What a person changed, by region. The volumes are counted on the scan's own grid."""

    masks: dict[str, MaskChange] = field(default_factory=dict)
    scores: dict[str, Overruled] = field(default_factory=dict)


@dataclass(frozen=True)
class Findings:
    """The content of `result.json`."""

    software: dict[str, str]
    model: dict[str, str]
    settings: dict[str, Any]
    scan: dict[str, Any]
    warnings: tuple[str, ...]
    regions: dict[str, Region]
    lund_mackay_total: Range
    kennedy_total: Range
    opacification_pct: float | None
    airway: dict[str, AirVolume]
    drainage: dict[str, Drainage]
    septal_deviation: SeptalDeviation | None
    concha_bullosa: dict[str, ConchaBullosa | None]
    checked_against: dict[str, str]
    not_assessed: tuple[str, ...]
    simulated: bool = False
    change: dict[str, Change] | None = None
    corrections: Corrections | None = None

    def document(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, "job": "sinus", **asdict(self)}


@dataclass(frozen=True)
class SinusResult:
    """`airway` and `sinuses` lie on the scan's own grid.

    The measurements were taken on the coarser grid of `measured_scan`, which `cavities`, `opacified` and `air` share.
    `pose` takes atlas space to the patient's.
    """

    findings: Findings
    scan: Scan
    airway: LabelMap
    sinuses: LabelMap
    measured_scan: Scan
    cavities: LabelMap
    opacified: LabelMap
    air: LabelMap
    pose: np.ndarray


def as_point(point_mm: np.ndarray) -> Point:
    x, y, z = np.round(point_mm, 1).tolist()
    return x, y, z
