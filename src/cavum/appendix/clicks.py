"""Refusing clicks that cannot be on an appendix, before any search."""

import numpy as np
from numpy.typing import ArrayLike

from cavum.appendix.field_of_view import in_view
from cavum.errors import SettingsError
from cavum.volume import Scan

_LEAST_SPAN_MM = 8.0
_LONGEST_STEP_MM = 160.0
_TISSUE_WITHIN_MM = 12.0


def describe_point(point: np.ndarray) -> str:
    return "(" + ", ".join(f"{value:.1f}" for value in point) + ")"


def check_points(scan: Scan, points_mm: ArrayLike) -> np.ndarray:
    """The points as an (n, 3) array, if each lies in the scan and in or near tissue."""
    try:
        points = np.asarray(points_mm, dtype=float)
    except (TypeError, ValueError):
        points = np.empty(0)
    if points.ndim != 2 or points.shape[1] != 3 or not np.isfinite(points).all():
        raise SettingsError("Each point must be three numbers: x, y and z in millimetres (LPS).")
    for number, point in enumerate(points, 1):
        name = f"Point {number}, {describe_point(point)},"
        if not in_view(scan, point):
            corners = scan.grid.corners_mm
            flipped = " This one would fit as RAS." if in_view(scan, point * [-1, -1, 1]) else ""
            raise SettingsError(
                f"{name} lies outside the scan, which runs from {describe_point(corners.min(axis=0))} to "
                f"{describe_point(corners.max(axis=0))}. Points are LPS millimetres: for RAS, as 3D Slicer shows "
                f"them, change the signs of x and y.{flipped}"
            )
        if scan.array[scan.grid.box_around(point, _TISSUE_WITHIN_MM)].max() < -400:
            raise SettingsError(f"{name} lies in air, far from any tissue. Click in the appendix.")
    return points


def check_clicks(scan: Scan, points_mm: ArrayLike) -> np.ndarray:
    """As `check_points`, for points that are to be joined by a trace."""
    points = check_points(scan, points_mm)
    steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
    if np.linalg.norm(points - points[:1], axis=1).max(initial=0) < _LEAST_SPAN_MM:
        raise SettingsError(
            f"A trace needs two or more points at least {_LEAST_SPAN_MM:g} mm apart: the base first, the tip last."
        )
    if steps.max() > _LONGEST_STEP_MM or np.ptp(points, axis=0).max() > 1.5 * _LONGEST_STEP_MM:
        raise SettingsError("The points lie too far apart to be on one appendix. Check their signs and their order.")
    return points
