"""How much of each label a correction added and removed."""

from dataclasses import dataclass

import numpy as np

from cavum.volume.images import LabelMap


@dataclass(frozen=True)
class MaskChange:
    added_ml: float
    removed_ml: float


def mask_changes(before: LabelMap, after: LabelMap) -> dict[int, MaskChange]:
    """The labels that differ between two maps on one grid."""
    differs = before.array != after.array
    old, new = before.array[differs], after.array[differs]

    def volume_ml(voxels: np.ndarray) -> float:
        return round(int(np.count_nonzero(voxels)) * before.grid.voxel_ml, 4)

    return {
        value: MaskChange(volume_ml(new == value), volume_ml(old == value))
        for value in np.union1d(old, new).tolist()
        if value
    }
