"""One sweep over a region counts both the pairs and the runs of a direction, with one increment per voxel."""

import numpy as np

from cavum.compiled import kernel
from cavum.radiomics.levels import BLOCK, SPAN


@kernel
def sweep(
    volume: np.ndarray, voxels: np.ndarray, spans: np.ndarray, offset: int, lengths: np.ndarray, table: np.ndarray
) -> bool:
    """Count each voxel in the row of its level, and say whether any two voxels are `offset` apart.

    The column is the level of the voxel behind it, 0 for none. If the two levels are equal, the column is instead
    len(table) - 1 plus the number of voxels that are behind it in its run. `lengths` is room for those numbers.
    """
    size, width = table.shape
    cells = table.reshape(table.size)
    for n in range(len(cells)):
        cells[n] = 0
    targets = np.empty(SPAN, np.uint32)
    done, last = 0, np.uint16(0)
    for span in range(len(spans)):
        start, stop, members = spans[span, 0], spans[span, 1], voxels[done : spans[span, 2]]
        done += len(members)
        if offset >= BLOCK and stop - start < 4 * len(members):
            # Vector instructions do a whole span, background included, faster than its voxels can be picked out.
            for n in range(start, stop):
                lengths[np.uintp(n)] = _run(volume, n, offset, lengths[np.uintp(n - offset)])
            for n in range(stop - start):
                targets[n] = _cell(volume, start + n, offset, lengths[np.uintp(start + n)], size, width)
            for n in range(len(members)):
                cells[targets[np.uintp(members[n] - start)]] += 1
            continue
        if offset == 1:  # The voxel behind is the last one, whose number is still at hand.
            for n in range(len(members)):
                last = _run(volume, np.int64(members[n]), offset, last)
                targets[n] = _cell(volume, np.int64(members[n]), offset, last, size, width)
        else:
            for n in range(len(members)):
                here = np.int64(members[n])
                last = lengths[members[n]] = _run(volume, here, offset, lengths[np.uintp(here - offset)])
                targets[n] = _cell(volume, here, offset, last, size, width)
        for n in range(len(members)):  # In a loop of its own, an increment need not wait for its address.
            cells[targets[n]] += 1
    alone = 0
    for level in range(size):
        alone += table[level, 0]
    return alone < len(voxels)


# Both use arithmetic where a branch would be natural: such a branch could not be predicted.


@kernel(inline="always")
def _run(volume: np.ndarray, here: int, offset: int, length_behind: np.uint16) -> np.uint16:
    differs = np.int16(volume[np.uintp(here)] ^ volume[np.uintp(here - offset)])
    return np.uint16((length_behind + 1) & np.int16(differs - 1) >> 15)


@kernel(inline="always")
def _cell(volume: np.ndarray, here: int, offset: int, length: np.uint16, size: int, width: int) -> np.uint32:
    behind = volume[np.uintp(here - offset)]
    column = np.uint16(behind + ((size - 1 + length - behind) & np.int16(-np.int64(length)) >> 15))
    return np.uint32(np.int64(volume[np.uintp(here)]) * np.int64(np.uint16(width)) + np.int64(column))
