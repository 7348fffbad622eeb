"""What a user can state about a scan that its files leave open. Imports nothing heavy."""

from dataclasses import dataclass
from typing import Literal

Transform = Literal["qform", "sform"]
Plane = Literal["axial", "coronal", "sagittal"]
Towards = Literal["head", "feet", "front", "back", "left", "right"]
Side = Literal["right", "left", "front", "back"]


@dataclass(frozen=True)
class ScanOptions:
    """Every field is optional, and those that do not apply to a format are passed over.

    `series` picks a DICOM series by the id that `cavum info` lists, or by its UID. `transform` says which of a NIfTI
    file's two transforms to trust. The rest describe a stack of pictures: their `plane`; `spacing_mm` between columns,
    rows and slices; the part of the patient that later slices move `towards`; the patient's side that is on the
    `picture_left`; and the level and width in HU of the `window` that they were exported with.
    """

    series: str | None = None
    transform: Transform | None = None
    plane: Plane | None = None
    spacing_mm: tuple[float, float, float] | None = None
    towards: Towards | None = None
    picture_left: Side | None = None
    window: tuple[float, float] | None = None
