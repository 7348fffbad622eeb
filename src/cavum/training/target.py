"""What one output of the network should say about a patch."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Target:
    """Per voxel: the share that lies inside any label, that label (0 for none), and whether this is known at all."""

    inside: np.ndarray
    label: np.ndarray
    known: np.ndarray
