"""Separating the passes of one series that cover the same stretch of the patient."""

from collections import defaultdict

import numpy as np

from cavum.io.dicom.elements import number
from cavum.io.dicom.headers import Frame

SAME_POSITION_MM = 0.01


def split_phases(frames: list[Frame]) -> list[list[Frame]]:
    """Parallel frames as passes in the order of acquisition, each ordered along the normal with no position twice."""
    normal = frames[0].direction[:, 0]
    depths = {frame: float(normal @ frame.position_mm) for frame in frames}
    phases = [sorted(frames, key=depths.__getitem__)]
    for attribute in range(len(frames[0].phase)):
        phases = [part for phase in phases for part in _split_by(attribute, phase, depths)]
    return [part for phase in phases for part in _split_by_order(phase, depths)]


def _repeats(frames: list[Frame], depths: dict[Frame, float]) -> np.ndarray:
    """For each frame but the first, whether it lies where the one before does."""
    return np.diff([depths[frame] for frame in frames]) < SAME_POSITION_MM


def _split_by(attribute: int, frames: list[Frame], depths: dict[Frame, float]) -> list[list[Frame]]:
    by_value = defaultdict(list)
    for frame in frames:
        by_value[frame.phase[attribute]].append(frame)
    runs = [run for _, run in sorted(by_value.items())]
    # Twice, because where every slice is a run of its own, one repeated slice starts a pass that is none.
    phases = _chained(_chained(runs, depths), depths)
    if repeats := _repeats(frames, depths).sum():
        return phases if sum(_repeats(phase, depths).sum() for phase in phases) < repeats else [frames]
    # Two CT phases may lie between each other's slices. MRI acquires one volume that way.
    counted = not isinstance(frames[0].phase[attribute], str) and frames[0].header.code("Modality") == "CT"
    return phases if counted and min(map(len, runs)) >= 3 else [frames]


def _chained(runs: list[list[Frame]], depths: dict[Frame, float]) -> list[list[Frame]]:
    """Join each run of frames to the ones before, unless it returns to ground that they cover.

    A scanner that steps and shoots gives every few slices a new acquisition number. Those runs stay together.
    """
    phases: list[list[Frame]] = []
    low = high = np.nan
    for run in runs:
        shared = sum(low - SAME_POSITION_MM < depths[frame] < high + SAME_POSITION_MM for frame in run)
        if not phases or shared >= min(2, len(run), len(phases[-1])):
            phases.append([])
            low, high = np.inf, -np.inf
        phases[-1] += run
        low, high = min(low, depths[run[0]]), max(high, depths[run[-1]])
    return [sorted(phase, key=depths.__getitem__) for phase in phases]


def _split_by_order(frames: list[Frame], depths: dict[Frame, float]) -> list[list[Frame]]:
    """With nothing else to go by, the n-th image at each position belongs to the n-th pass."""
    phases = defaultdict(list)
    for same in np.split(np.arange(len(frames)), np.flatnonzero(~_repeats(frames, depths)) + 1):
        for phase, frame in enumerate(sorted((frames[index] for index in same), key=_order)):
            phases[phase].append(frame)
    return list(phases.values())


def _order(frame: Frame) -> tuple[float, int]:
    return number(frame.header.dataset, "InstanceNumber", 0), frame.index
