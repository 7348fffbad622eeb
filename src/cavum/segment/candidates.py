"""The places in a large scan that a coarse network hands on to a fine one."""

import numpy as np
from scipy import ndimage

from cavum.segment.output import Output

CONTEXT_MM = 20.0
"""How far around a candidate the fine network looks."""

_POSSIBLE_LOGIT = -1.0
_MOST_CANDIDATES = 12


def candidates(coarse: Output) -> np.ndarray:
    """The corners of the boxes around the strongest findings, as (candidate, 8, 3) in mm.

    There is always one, the least unlikely place: it is for the fine network to say that nothing is there.
    """
    possible = coarse.inside > _POSSIBLE_LOGIT
    possible.flat[coarse.inside.argmax()] = True
    parts, _ = ndimage.label(possible, np.ones((3, 3, 3)))
    strength = np.bincount(parts[possible] - 1, coarse.inside[possible] - _POSSIBLE_LOGIT)
    boxes = ndimage.find_objects(parts)
    return np.array([coarse.grid.crop(boxes[part]).corners_mm for part in np.argsort(-strength)[:_MOST_CANDIDATES]])
