"""The image as the filters see it: a whole scan, or a cropped or resampled part that stands in for it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from cavum.errors import UnsuitableError
from cavum.radiomics.settings import Settings
from cavum.volume import Box, Grid


@dataclass(frozen=True, eq=False)
class Canvas:
    """Only the blocks that are asked for are ever converted or normalised.

    `flat` marks an image that was stored with two dimensions, which PyRadiomics treats unlike a volume of one slice.
    `standardising` holds the mean, the deviation, the limit in deviations and the scale.
    """

    array: np.ndarray
    grid: Grid
    flat: bool = False
    standardising: tuple[float, float, float, float] | None = None

    def take(self, box: Box) -> np.ndarray:
        return self.convert(self.array[box])

    def convert(self, stored: np.ndarray) -> np.ndarray:
        if self.standardising is None:
            return stored
        mean, deviation, limit, scale = self.standardising
        return np.clip((stored.astype(np.float64) - mean) * (1 / deviation), -limit, limit) * scale

    def crop(self, box: Box) -> Self:
        return replace(self, array=self.array[box], grid=self.grid.crop(box))

    def normalised(self, settings: Settings) -> Self:
        """By the mean and the N - 1 deviation of the whole image, which is read a slice at a time."""
        mean = float(self.array.mean(dtype=np.float64))
        squares = sum(float(np.square(plane.astype(np.float64) - mean).sum()) for plane in self.array)
        if not squares > 0:
            raise UnsuitableError("The scan is constant or holds NaN, so it cannot be normalised. Turn normalize off.")
        deviation = (squares / (self.array.size - 1)) ** 0.5
        limit = settings.remove_outliers or np.inf
        return replace(self, standardising=(mean, deviation, limit, settings.normalize_scale))

    @cached_property
    def peak(self) -> float:
        """The largest absolute value."""
        return float(np.abs(self.convert(np.array([self.array.min(), self.array.max()], np.float64))).max())

    def flat_axis(self, settings: Settings) -> int | None:
        """The array axis that force2D leaves out. PyRadiomics counts only the two axes of a flat image."""
        axis = settings.force_2d_axis + (self.flat and settings.convention == "pyradiomics")
        return axis if settings.force_2d and axis < 3 else None


def widened(box: Box, margin: ArrayLike, shape: tuple[int, ...]) -> Box:
    extras = np.broadcast_to(margin, 3).tolist()
    return tuple(
        slice(max(part.start - extra, 0), min(part.stop + extra, n))
        for part, extra, n in zip(box, extras, shape, strict=True)
    )


def within(box: Box, outer: Box) -> Box:
    """`box`, counted from the start of `outer`."""
    return tuple(slice(a.start - b.start, a.stop - b.start) for a, b in zip(box, outer, strict=True))


def placed(box: Box, outer: Box) -> Box:
    """The reverse of `within`."""
    return tuple(slice(a.start + b.start, a.stop + b.start) for a, b in zip(box, outer, strict=True))


def enclosing(boxes: Iterable[Box]) -> Box:
    return tuple(slice(min(p.start for p in parts), max(p.stop for p in parts)) for parts in zip(*boxes, strict=True))


def box_shape(box: Box) -> tuple[int, ...]:
    return tuple(part.stop - part.start for part in box)
