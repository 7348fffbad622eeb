"""What each way in (clicks, a mask, a model) hands to the measurements."""

from dataclasses import dataclass

import numpy as np

from cavum.simulate.appendix_tube import Tube
from cavum.volume import LabelMap


@dataclass(frozen=True, eq=False)
class Outline:
    """`mask` is 1 in the appendix, on a part of the axial scan. `seen` says per cross-section whether its wall was."""

    tube: Tube
    mask: LabelMap
    seen: np.ndarray
    cut_off: bool
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class NotFound:
    reason: str
