"""Turning an array by flips and transposes alone, which loses nothing."""

import itertools
from typing import TypeVar

import numpy as np

from cavum.volume.grid import AXIAL
from cavum.volume.images import Image

ImageT = TypeVar("ImageT", bound=Image)


def reorient(image: ImageT, direction: np.ndarray = AXIAL) -> ImageT:
    """A view of the image whose axes lie closest to `direction`: axial by default."""
    cosines = direction.T @ image.grid.direction
    axes = max(itertools.permutations(range(3)), key=lambda order: np.abs(cosines[range(3), order]).sum())
    flips = tuple(slice(None, None, 1 if cosines[new, old] > 0 else -1) for new, old in enumerate(axes))
    return image.transpose(axes).crop(flips)
