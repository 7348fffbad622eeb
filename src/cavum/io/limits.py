"""The sizes past which an input is refused before anything is allocated."""

import math
from collections.abc import Iterable

from cavum.errors import InputError

MAX_VOXELS = 2**31
MAX_UNPACKED_BYTES = 16 * 2**30
MAX_FILES = 200_000


def check_voxels(name: object, sizes: Iterable[int]) -> None:
    voxels = math.prod(int(size) for size in sizes)
    if voxels > MAX_VOXELS:
        raise InputError(
            f"{name} promises {voxels:,} voxels, and the limit is {MAX_VOXELS:,}. "
            "If the header is not damaged, crop the scan or export it with thicker slices."
        )
