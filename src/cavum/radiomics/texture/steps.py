"""Steps from a voxel to its neighbours, in voxels along (z, y, x)."""

import itertools
from functools import lru_cache

import numpy as np


@lru_cache
def forward_steps(shape: tuple[int, ...], distances: tuple[int, ...], flat_axis: int | None) -> np.ndarray:
    """One of each two opposite steps whose Chebyshev length is in `distances` and that fit in a box: 13 for (1,).

    None of them moves along `flat_axis`.
    """
    reach = [0 if axis == flat_axis else min(max(distances), n - 1) for axis, n in enumerate(shape)]
    every = itertools.product(*(range(-n, n + 1) for n in reach))
    steps = [step for step in every if step > (0, 0, 0) and max(map(abs, step)) in distances]
    return np.array(steps, np.int64).reshape(-1, 3)
