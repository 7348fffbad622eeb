"""Stand-ins for a second reader: the region moved, shrunk or grown by one voxel."""

import numpy as np

from cavum.radiomics.canvas import widened, within
from cavum.radiomics.regions import Region

AS_DRAWN = "as_drawn"
_SHIFTS = {
    f"shift_{name}_{word}": (axis, step)
    for name, axis in (("x", 2), ("y", 1), ("z", 0))
    for word, step in (("plus", 1), ("minus", -1))
}
PERTURBATIONS = (*_SHIFTS, "eroded", "dilated")


def perturbed(region: Region, reading: str) -> Region:
    """Along the stored axes, through faces. A region within one slice is eroded and dilated within that slice."""
    if reading == AS_DRAWN:
        return region
    padded = np.pad(region.inside, 1)
    if reading in _SHIFTS:
        axis, step = _SHIFTS[reading]
        changed = np.roll(padded, step, axis)
    else:
        axes = [axis for axis, n in enumerate(region.inside.shape) if n > 1]
        combine = np.logical_and if reading == "eroded" else np.logical_or
        changed = combine.reduce([padded, *(np.roll(padded, step, axis) for axis in axes for step in (1, -1))])
    box = widened(region.box, 1, region.grid.shape)
    unclipped = tuple(slice(part.start - 1, part.stop + 1) for part in region.box)
    problem = f"Nothing is left of the region when it is {reading}. Leave that reading out."
    return Region.around(changed[within(box, unclipped)], box, region.grid, problem)
