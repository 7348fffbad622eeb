"""Named structures that may overlap. Those that do not share one array, so a hundred organs cost one volume."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from cavum.volume import Box, Grid, LabelMap
from cavum.volume.images import bounding_box


@dataclass(frozen=True, eq=False)
class Segment:
    """One structure: the voxels of `layer` that hold `value`. It may be empty.

    `name` is None where the file gives none. `cut_off` says that part of it lay outside the grid it was read onto.
    """

    name: str | None
    value: int
    layer: LabelMap
    cut_off: bool = False

    @property
    def mask(self) -> LabelMap:
        """1 inside and 0 outside."""
        names = {1: self.name} if self.name else {}
        return LabelMap((self.layer.array == self.value).view(np.uint8), self.layer.grid, names)


def label_values(labels: LabelMap) -> list[int]:
    """The non-zero values that occur, in rising order."""
    return np.unique(labels.array[labels.array != 0]).astype(np.int64).tolist()


def only_label(labels: LabelMap) -> int | None:
    """The label of a mask with one non-zero value, be it 1 or 255. None if there are none or several."""
    values = label_values(labels)
    return values[0] if len(values) == 1 else None


class Layers:
    """Collects structures, each in the first layer that has room for it."""

    def __init__(self, grid: Grid, values: Iterable[int]) -> None:
        self._grid = grid
        self._dtype = np.min_scalar_type(max(values, default=1))
        self._layers: list[tuple[np.ndarray, dict[int, str]]] = []
        self.segments: list[Segment] = []

    def add(self, name: str | None, value: int, inside: np.ndarray, *, cut_off: bool = False) -> None:
        box: Box = bounding_box(inside) or (slice(0, 0),) * 3
        inside = inside[box]
        layer = next((layer for layer in self._layers if not layer[0][box][inside].any()), None)
        if layer is None:
            layer = np.zeros(self._grid.shape, self._dtype), {}
            self._layers.append(layer)
        array, names = layer
        array[box][inside] = value
        if name:
            names[value] = name
        self.segments.append(Segment(name, value, LabelMap(array, self._grid, names), cut_off))
