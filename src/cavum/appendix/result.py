"""What the appendix job finds, and its `result.json`."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from typing import Any, Literal

from cavum import __version__
from cavum.appendix.box import AppendixBox
from cavum.appendix.features import Features
from cavum.appendix.fluid import Fluid
from cavum.appendix.mucinous import MucinousScore
from cavum.appendix.outline import Outline
from cavum.appendix.risk import Risk
from cavum.appendix.signs import Sign
from cavum.appendix.straighten import Reformat
from cavum.appendix.width import WidthProfile
from cavum.volume import LabelMap, Scan
from cavum.volume.changes import MaskChange

FORMAT_VERSION = 1
NOT_EXCLUDED = "The appendix was not found. This does not exclude appendicitis."

_OWN = ("width_mm", "length_mm", "volume_ml", "surrounding_fat_hu")
_OF_BOX = ("length_mm", "width_mm", "height_mm", "volume_ml", "mean_hu")
_OF_FLUID = ("short_axis_mm", "mean_hu")
MEASURED = (
    *_OWN,
    *(f"box_{name}" for name in _OF_BOX),
    *(f"fluid_{name}" for name in _OF_FLUID),
    *("stone", "gas", "wall_calcification"),
)
"""The columns that a risk model gets without being told."""


@dataclass(frozen=True, eq=False)
class Images:
    """`mask` is on the input's grid. `scan` is the axial scan around the appendix."""

    mask: LabelMap
    scan: Scan
    outline: Outline
    fluid: LabelMap | None
    straightened: tuple[Reformat, Reformat, Reformat]


@dataclass(frozen=True)
class Corrections:
    """What a person's brush changed in the traced mask, and the width before that."""

    mask: MaskChange
    traced_width_mm: float | None


@dataclass(frozen=True)
class AppendixResult:
    """Points are LPS millimetres, from the base to the tip. What is unknown is None.

    With the status `cut_off`, every measurement is that of the visible part.
    """

    status: Literal["found", "cut_off", "not_found"]
    simulated: bool
    settings: Mapping[str, Any]
    warnings: tuple[str, ...]
    width_mm: float | None = None
    width_uncertainty_mm: float | None = None
    widest_point_mm: tuple[float, ...] | None = None
    length_mm: float | None = None
    volume_ml: float | None = None
    surrounding_fat_hu: float | None = None
    box: AppendixBox | None = None
    fluid: Fluid | None = None
    signs: Mapping[str, Sign] = field(default_factory=dict)
    risk: Risk | None = None
    mucinous: MucinousScore | None = None
    corrections: Corrections | None = None
    centreline: tuple[tuple[float, ...], ...] | None = None
    profile: WidthProfile | None = None
    features: Mapping[str, Features] = field(default_factory=dict, repr=False)
    images: Images | None = field(default=None, repr=False)

    def columns(self) -> dict[str, float | str | None]:
        """The measurements and the assessed signs, as a study's table and a risk model name them."""
        answers = {name: sign.present for name, sign in self.signs.items() if sign.present is not None}
        return (
            {name: getattr(self, name) for name in _OWN}
            | {f"box_{name}": getattr(self.box, name, None) for name in _OF_BOX}
            | {f"fluid_{name}": getattr(self.fluid, name, None) for name in _OF_FLUID}
            | {name: "yes" if present else "no" for name, present in answers.items()}
        )

    def to_json(self) -> dict[str, Any]:
        shown = {entry.name: _plain(getattr(self, entry.name)) for entry in fields(self) if entry.repr}
        return {"format_version": FORMAT_VERSION, "software": f"cavum {__version__}", **shown}


def _plain(value: Any) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        return _plain(asdict(value))
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    return float(f"{value:.7g}") if isinstance(value, float) else value
