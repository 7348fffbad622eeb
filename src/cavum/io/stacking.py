"""From parallel slices, each at its own position, to a regular orthogonal grid."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cavum.volume import PADDING_BELOW_HU, PADDING_HU, Grid

BRIDGED_GAP_MM = 10.0
"""A gap up to this wide is interpolated. A wider one is left as padding."""

_FINEST_STEP_MM = 1.0
_SIDEWAYS_PIXELS = 0.2


@dataclass(frozen=True, eq=False)
class Stack:
    """Slices of one shape, ordered along their normal.

    The columns of `direction` are the normal and the directions in which row and column numbers grow. `positions_mm`
    holds each slice's first pixel, and `thickness_mm` each slice's thickness, NaN where it is unknown.
    """

    shape: tuple[int, int]
    pixel_mm: tuple[float, float]
    direction: np.ndarray
    positions_mm: np.ndarray
    thickness_mm: np.ndarray

    @cached_property
    def _offsets_mm(self) -> np.ndarray:
        return (self.positions_mm - self.positions_mm[0]) @ self.direction

    @property
    def depths_mm(self) -> np.ndarray:
        return self._offsets_mm[:, 0]

    @property
    def steps_mm(self) -> np.ndarray:
        return np.diff(self.depths_mm)

    @property
    def shifts(self) -> np.ndarray:
        """By how many rows and columns each slice lies beside the first."""
        return self._offsets_mm[:, 1:] / self.pixel_mm

    @cached_property
    def usual_step_mm(self) -> float:
        """The smallest step that is not an exception."""
        if not self.steps_mm.size:
            return float(np.nan_to_num(self.thickness_mm[0], nan=1.0))
        small = np.quantile(self.steps_mm, 0.2, method="nearest")
        return float(self.steps_mm[np.abs(self.steps_mm - small) <= 2 * _rounding_mm(small)].mean())

    @property
    def is_even(self) -> bool:
        even = np.linspace(0, self.depths_mm[-1], len(self.depths_mm))
        return bool(np.abs(self.depths_mm - even).max() <= _rounding_mm(self.usual_step_mm))

    @property
    def is_shifted(self) -> bool:
        return bool(np.abs(self.shifts).max() > _SIDEWAYS_PIXELS)

    @property
    def is_regular(self) -> bool:
        return self.is_even and not self.is_shifted

    @property
    def tilt_degrees(self) -> float:
        """The angle between the slices' normal and the table's travel. It comes from the positions alone."""
        if not self.is_shifted:
            return 0.0
        return float(np.degrees(np.arctan2(np.linalg.norm(self._offsets_mm[-1, 1:]), self.depths_mm[-1])))

    @property
    def slice_mm(self) -> float:
        """The widest step or thickness. A gap that is left empty blurs nothing, and does not count."""
        steps = [self.grid.spacing_mm[0]] if self.is_even else self.steps_mm[self.gaps_mm <= BRIDGED_GAP_MM]
        return round(float(np.nanmax([*steps, *self.thickness_mm])), 4)

    @cached_property
    def gaps_mm(self) -> np.ndarray:
        """Per step, the stretch that neither neighbour covers; 0 where the step is an ordinary one."""
        reach = np.fmax(self.thickness_mm, self.usual_step_mm) / 2
        uncovered = self.steps_mm - reach[:-1] - reach[1:]
        return np.where(uncovered > self.usual_step_mm / 2, uncovered, 0.0)

    @cached_property
    def grid(self) -> Grid:
        """Parallel to the slices and large enough for all. A regular stack's voxels are exactly this grid's."""
        count, length = len(self.depths_mm), float(self.depths_mm[-1])
        step = length / (count - 1) if count > 1 else self.usual_step_mm
        if not self.is_even:
            step = self._fitting_step_mm()
            count = round(length / step) + 1
        low, high = np.rint(self.shifts.min(axis=0)), np.rint(self.shifts.max(axis=0))
        origin = self.positions_mm[0] + self.direction[:, 1:] @ (low * self.pixel_mm)
        return Grid.build([count, *(self.shape + high - low)], [step, *self.pixel_mm], origin, self.direction)

    def _fitting_step_mm(self) -> float:
        """The usual step or, so that planes pass through every slice, a half, third or quarter of it."""
        length = float(self.depths_mm[-1])
        for parts in range(1, int(np.clip(self.usual_step_mm / _FINEST_STEP_MM + 0.01, 1, 4)) + 1):
            step = self.usual_step_mm / parts
            fitted = length / round(length / step)
            if np.abs(self.depths_mm - fitted * np.rint(self.depths_mm / fitted)).max() <= _rounding_mm(fitted):
                return fitted
        return step

    @property
    def warnings(self) -> tuple[str, ...]:
        found = []
        if self.is_shifted:
            found.append(f"The slices are tilted by {self.tilt_degrees:.1f} degrees and were resampled.")
        if not self.is_even:
            found.append(
                f"The slices are unevenly spaced, {self.steps_mm.min():.3g} to {self.steps_mm.max():.3g} mm apart. "
                f"Each was kept at its own position on a grid of {self.grid.spacing_mm[0]:.3g} mm."
            )
        elif self.steps_mm.size and self.usual_step_mm > 1.5 * self.thickness_mm.max():
            found.append(
                f"The slices are {self.thickness_mm.max():.3g} mm thick but {self.usual_step_mm:.3g} mm apart, "
                "so what lies between them was not seen."
            )
        wide = self.gaps_mm > BRIDGED_GAP_MM
        for chosen, remedy in ((wide, "left empty"), ((self.gaps_mm > 0) & ~wide, "filled by interpolation")):
            if chosen.any():
                found.append(f"Slices are missing: {self._describe_gaps(chosen)}, {remedy}.")
        return tuple(found)

    def _describe_gaps(self, chosen: np.ndarray) -> str:
        widest = int(np.argmax(self.steps_mm * chosen))
        axis = int(np.abs(self.direction[:, 0]).argmax())
        to_centre = self.direction[:, 1:] @ ((np.array(self.shape) - 1) / 2 * self.pixel_mm)
        start, end = (self.positions_mm[widest : widest + 2] + to_centre)[:, axis]
        count = "a gap" if chosen.sum() == 1 else f"{chosen.sum()} gaps, the widest"
        return f"{count} of {self.steps_mm[widest]:.3g} mm between {'xyz'[axis]} = {start:.1f} and {end:.1f} mm"


def _rounding_mm(step_mm: float) -> float:
    """Some scanners round positions to 0.1 mm, which must not make an even series uneven."""
    return min(0.101, step_mm / 4)


def regular_array(stack: Stack, slices: np.ndarray) -> np.ndarray:
    """The slices on `stack.grid`: linear between neighbours, with padding never mixed in."""
    if stack.is_regular:
        return slices
    grid, depths = stack.grid, stack.depths_mm
    shifts = grid.to_indices(stack.positions_mm)[:, 1:]
    array = np.full(grid.shape, PADDING_HU, np.result_type(slices.dtype, np.int16))
    planes_mm = np.minimum(np.arange(len(array)) * grid.spacing_mm[0], depths[-1])
    steps = np.minimum(np.searchsorted(depths, planes_mm, side="right"), len(depths) - 1) - 1
    near_mm = _rounding_mm(grid.spacing_mm[0])
    after = _placed(slices[0], shifts[0], grid.shape[1:])
    for step, (width_mm, gap_mm) in enumerate(zip(stack.steps_mm, stack.gaps_mm, strict=True)):
        before, after = after, _placed(slices[step + 1], shifts[step + 1], grid.shape[1:])
        for plane in np.flatnonzero(steps == step):
            share = float((planes_mm[plane] - depths[step]) / width_mm)
            to_nearest_mm = min(share, 1 - share) * width_mm
            if gap_mm > BRIDGED_GAP_MM and to_nearest_mm >= (width_mm - gap_mm) / 2:
                continue
            copied = gap_mm > BRIDGED_GAP_MM or to_nearest_mm <= near_mm
            values = _blend(before, after, round(share) if copied else share)
            array[plane] = values if array.dtype.kind == "f" else np.rint(values)
    return array


def _blend(first: np.ndarray, second: np.ndarray, share: float) -> np.ndarray:
    nearer = second if share > 0.5 else first
    if min(share, 1 - share) < 1e-3:
        return nearer
    mixed = first + (second - first) * np.float32(share)
    np.copyto(mixed, nearer, where=np.minimum(first, second) <= PADDING_BELOW_HU)
    return mixed


def _placed(pixels: np.ndarray, shift: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The slice as float32 on a canvas of `shape`, moved by a fractional number of rows and columns."""
    whole = np.rint(shift).astype(int)
    values = pixels.astype(np.float32)
    for axis, rest in enumerate((shift - whole).tolist()):
        neighbours = np.arange(values.shape[axis]) - int(np.sign(rest))
        values = _blend(values, values.take(neighbours, axis, mode="clip"), abs(rest))
    canvas = np.full(shape, PADDING_HU, np.float32)
    row, column = np.clip(whole, 0, np.subtract(shape, values.shape))
    canvas[row : row + values.shape[0], column : column + values.shape[1]] = values
    return canvas
