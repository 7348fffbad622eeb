"""What a job wants said in DICOM, before it is encoded."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pydicom.sr.coding import Code

from cavum.report.dicom.concepts import Site
from cavum.volume import LabelMap


@dataclass(frozen=True, eq=False)
class Mask:
    """With `air`, a label is the air in the place that it is named after.

    `by_hand`: a person had a part in it. `painted`: its outline is not from one of Cavum's networks.
    """

    labels: LabelMap
    air: bool = False
    by_hand: bool = False
    painted: bool = False


@dataclass(frozen=True)
class Figure:
    """One whose value is None is left out."""

    concept: Code
    value: float | None
    unit: Code


@dataclass(frozen=True)
class Group:
    """What was found in one place. `segment` is a mask's name and a value in it."""

    title: str
    site: Site
    figures: tuple[Figure, ...] = ()
    judgements: tuple[tuple[Code, Code], ...] = ()
    segment: tuple[str, int] | None = None


@dataclass(frozen=True, eq=False)
class Content:
    """`method` names the model, or what stood in for one. `by_hand`: a person had a part in a mask or a figure."""

    job: str
    method: str
    masks: Mapping[str, Mask] = field(default_factory=dict)
    groups: tuple[Group, ...] = ()
    comments: tuple[str, ...] = ()
    by_hand: bool = False
    simulated: bool = False
