"""The curved planar reformation: the appendix laid out straight, base on the left."""

from dataclasses import dataclass

import numpy as np

from cavum.appendix.sampling import as_floats, values_at
from cavum.appendix.width import WidthProfile
from cavum.simulate.appendix_tube import Curve, Tube, interpolate_rows, unit
from cavum.volume import Scan

STEP_MM = 0.3
_BEYOND_ENDS_MM = 10.0


@dataclass(frozen=True, eq=False)
class Reformat:
    """`wall` is 0 outside the fitted wall and 1 inside. `caliper` is two (row, column) places, or none."""

    hu: np.ndarray
    wall: np.ndarray
    caliper: np.ndarray


def straighten(scan: Scan, tube: Tube, profile: WidthProfile) -> tuple[Reformat, Reformat, Reformat]:
    """Along the widest place's short axis, at right angles to that, and the cross-section there."""
    scan, curve, widest = as_floats(scan), tube.curve, profile.widest
    angle = (np.arctan2(*tube.radii_mm[widest, :0:-1]) + np.pi) / 2
    angles = np.array([angle, angle + np.pi / 2])
    steps = int(max(16, profile.width_mm / 2 + 9) / STEP_MM)
    across = np.arange(-steps, steps + 1) * STEP_MM
    along = np.arange(-_BEYOND_ENDS_MM, tube.length_mm + _BEYOND_ENDS_MM, STEP_MM)
    half = profile.width_mm / 2 / STEP_MM
    radial = np.hypot(across[:, None], np.maximum(along - curve.length_mm, 0))
    # The sheet swings with every wobble of the curve, so its directions come from a smoother one.
    calm = Curve.through(curve.points_mm, 1.0, smooth_mm=4.0)
    tangents = interpolate_rows(along, calm.along_mm, calm.tangents)
    views = []
    for n, (spoke, wall) in enumerate(zip(curve.spokes(angles).swapaxes(0, 1), tube.wall_mm(angles).T, strict=True)):
        spoke = interpolate_rows(along, curve.along_mm, spoke)
        spoke = unit(spoke - (spoke * tangents).sum(axis=1, keepdims=True) * tangents)
        depth = np.minimum(np.interp(along, curve.along_mm, wall) - radial, along)
        column = (curve.along_mm[widest] + _BEYOND_ENDS_MM) / STEP_MM
        caliper = np.empty((0, 2)) if n else np.array([[steps - half, column], [steps + half, column]])
        views.append(Reformat(values_at(scan, curve.at(along) + across[:, None, None] * spoke), _share(depth), caliper))
    short, long = curve.spokes(angles)[widest]
    hu = values_at(scan, curve.points_mm[widest] + across[:, None, None] * short + across[:, None] * long)
    wall = tube.wall_mm(angle + np.arctan2(across, across[:, None]).ravel())[widest].reshape(hu.shape)
    caliper = np.array([[steps - half, steps], [steps + half, steps]])
    return views[0], views[1], Reformat(hu, _share(wall - np.hypot(across, across[:, None])), caliper)


def _share(depth_mm: np.ndarray) -> np.ndarray:
    return np.clip(0.5 + depth_mm / (4 * STEP_MM), 0, 1)
