"""From two or more clicks to the appendix's outer wall."""

import numpy as np
from numpy.typing import ArrayLike

from cavum.appendix.clicks import check_clicks
from cavum.appendix.field_of_view import tube_is_cut_off
from cavum.appendix.minimal_path import minimal_path
from cavum.appendix.outline import NotFound, Outline
from cavum.appendix.sampling import as_floats
from cavum.appendix.surface import stretch
from cavum.appendix.verdict import REMEDY, why_no_tube
from cavum.appendix.wall_fit import WallFit, fit_wall, probability_in_tube, sidestep
from cavum.simulate.appendix_tube import Curve
from cavum.volume import LabelMap, Scan
from cavum.volume.orientation import reorient

_LOOK_BEYOND_TIP_MM = 5.0
_WELL_SEEN = 0.92
_CLEAR_WALL = 0.85
_FAINT_TUBE = 0.5


def trace(scan: Scan, points_mm: ArrayLike) -> Outline | NotFound:
    """Follow the tube through the points, base first and tip last (LPS, mm), and fit its wall."""
    clicks = check_clicks(scan, points_mm)
    scan = reorient(scan)
    path = minimal_path(scan, clicks)
    if path is None:
        return NotFound(f"No tube joins the points. {REMEDY}")
    outline, seen_share = _around_path(scan, path, clicks)
    # The cheapest way may step over into a clearer tube beside the appendix, and back. A search that is content
    # with a fainter tube does not.
    if seen_share < _WELL_SEEN and (path := minimal_path(scan, clicks, _FAINT_TUBE)) is not None:
        second, seen_share = _around_path(scan, path, clicks)
        if seen_share >= _WELL_SEEN:
            return second
    return outline


def _around_path(scan: Scan, path: np.ndarray, clicks: np.ndarray) -> tuple[Outline | NotFound, float]:
    """The outline, and the share of its length along which the wall was seen."""
    scan = as_floats(scan.crop(scan.grid.box_around(path, 36)))
    curve = Curve.through(path, 1.0, smooth_mm=3.0)
    for last in (False, True):
        fit = fit_wall(scan, stretch(curve, curve.nearest(clicks[0])[0], curve.nearest(clicks[-1])[0]))
        curve = fit.tube.curve if last else sidestep(scan, fit)
    end_mm, goes_on = _tip(scan, fit, clicks[-1])
    fit = fit_wall(scan, stretch(curve, curve.nearest(clicks[0])[0], end_mm))
    if reason := why_no_tube(scan, fit, clicks):
        return NotFound(reason), 0.0
    warnings = []
    if goes_on:
        warnings.append("The tube seems to go on beyond the last point. If that is not the tip, move it there.")
    if (share := float(fit.seen_beyond_base.mean())) < _WELL_SEEN:
        warnings.append(
            f"The wall could not be seen along {1 - share:.0%} of the length. It is bridged there and left out of the "
            "width. Check the straightened view, and add a point where the trace strays."
        )
    if fit.clarity < _CLEAR_WALL:
        warnings.append("The wall is less clear than an appendix's usually is. Check that this is not a loop of bowel.")
    mask = LabelMap(fit.tube.mask(scan.grid).view(np.uint8), scan.grid)
    cut_off = tube_is_cut_off(scan, fit.tube, _LOOK_BEYOND_TIP_MM if goes_on else 0.0)
    return Outline(fit.tube, mask, fit.seen, cut_off, tuple(warnings)), share


def _tip(scan: Scan, fit: WallFit, click: np.ndarray) -> tuple[float, bool]:
    """How far along the curve the rounded end has its centre, and whether the tube goes on beyond the click."""
    curve = fit.tube.curve
    clicked = curve.nearest(click)[0]
    radius = float(fit.tube.radii_mm[-12:, 0].max())
    along = np.arange(clicked - 6, clicked + radius + _LOOK_BEYOND_TIP_MM)
    in_tube = probability_in_tube(scan, Curve(curve.at(along)))
    beyond = (in_tube < 0.5) & (along > clicked - 3)
    if not beyond.any():
        return clicked, True
    apex = along[beyond.argmax()] - 0.5
    radius = float(np.interp(apex - 1.2 * radius, curve.along_mm, fit.tube.radii_mm[:, 0]))
    return apex - radius, False
