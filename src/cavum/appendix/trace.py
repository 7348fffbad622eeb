"""From two or more clicks to the appendix's outer wall."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from cavum.appendix.clicks import check_clicks
from cavum.appendix.field_of_view import tube_is_cut_off
from cavum.appendix.minimal_path import minimal_path
from cavum.appendix.outline import NotFound, Outline
from cavum.appendix.sampling import as_floats
from cavum.appendix.surface import HARMONICS, centred_tube, fit_harmonics, stretch
from cavum.appendix.wall_model import DISTANCES_MM, wall_probability
from cavum.simulate.appendix_tube import Curve, Tube
from cavum.volume import LabelMap, Scan
from cavum.volume.orientation import reorient

_LOOK_BEYOND_TIP_MM = 5.0
_LEAST_SEEN_SHARE = 0.6
_LONGEST_GAP_MM = 12
_WIDTHS_MM = (3.0, 26.0)


@dataclass(frozen=True, eq=False)
class _Fit:
    """Per cross-section, the probability that it lies in a tube, and that its wall is within 1 mm of the fitted one."""

    tube: Tube
    in_tube: np.ndarray
    agreement: np.ndarray

    @property
    def seen(self) -> np.ndarray:
        return (self.in_tube > 0.6) & (self.agreement > 0.4)


def trace(scan: Scan, points_mm: ArrayLike) -> Outline | NotFound:
    """Follow the tube through the points, base first and tip last (LPS, mm), and fit its wall."""
    clicks = check_clicks(scan, points_mm)
    scan = reorient(scan)
    path = minimal_path(scan, clicks)
    scan = scan.crop(scan.grid.box_around(path, 36))
    values = as_floats(scan)
    curve = Curve.through(path, 1.0, smooth_mm=3.0)
    for _ in range(2):
        fit = _fit(values, stretch(curve, curve.nearest(clicks[0])[0], curve.nearest(clicks[-1])[0]))
        curve = fit.tube.curve
    end_mm, goes_on = _tip(values, fit, clicks[-1])
    fit = _fit(values, stretch(curve, curve.nearest(clicks[0])[0], end_mm))
    if reason := _why_no_tube(fit, clicks):
        return NotFound(reason)
    mask = LabelMap(fit.tube.mask(scan.grid).view(np.uint8), scan.grid)
    warnings = []
    if goes_on:
        warnings.append("The tube seems to go on beyond the last point. If that is not the tip, move it there.")
    if (unseen := 1 - fit.seen.mean()) > 0.2:
        warnings.append(
            f"The wall could not be seen along {unseen:.0%} of the length. It is bridged there and left out of the "
            "width. Check the straightened view, and add a point where the trace strays."
        )
    cut_off = tube_is_cut_off(scan, fit.tube, _LOOK_BEYOND_TIP_MM if goes_on else 0.0)
    return Outline(fit.tube, mask, fit.seen, cut_off, tuple(warnings))


def _fit(scan: Scan, curve: Curve) -> _Fit:
    """Each ray is read again near the last fit, ever more narrowly, so a ray that sees another wall drops out."""
    probability = wall_probability(scan, curve)
    in_tube = probability.sum(axis=2).mean(axis=1)
    powers = (DISTANCES_MM[:, None] ** np.arange(3)).astype(np.float32)
    wall = np.zeros(probability.shape[:2])
    for window_mm in (np.inf, 2.5, 1.5, 1.0, 1.0):
        offset = (DISTANCES_MM - wall[..., None]).astype(np.float32)
        share, first, second = np.moveaxis((probability / (1 + (offset / window_mm) ** 4)) @ powers, -1, 0) + 1e-9
        mean = first / share
        variance = np.maximum(second / share - mean**2, 0)
        harmonics = fit_harmonics(mean, in_tube[:, None] ** 2 * share**2 / (variance + 0.04))
        wall = harmonics @ HARMONICS
    agreement = (probability * (np.abs(DISTANCES_MM - wall[..., None]) < 1)).sum(axis=2).mean(axis=1)
    return _Fit(centred_tube(curve, harmonics), in_tube, agreement)


def _tip(scan: Scan, fit: _Fit, click: np.ndarray) -> tuple[float, bool]:
    """How far along the curve the rounded end has its centre, and whether the tube goes on beyond the click."""
    curve = fit.tube.curve
    clicked = curve.nearest(click)[0]
    radius = float(fit.tube.radii_mm[-12:, 0].max())
    along = np.arange(clicked - 6, clicked + radius + _LOOK_BEYOND_TIP_MM)
    in_tube = wall_probability(scan, Curve(curve.at(along))).sum(axis=2).mean(axis=1)
    beyond = (in_tube < 0.5) & (along > clicked - 3)
    if not beyond.any():
        return clicked, True
    apex = along[beyond.argmax()] - 0.5
    radius = float(np.interp(apex - 1.2 * radius, curve.along_mm, fit.tube.radii_mm[:, 0]))
    return apex - radius, False


def _why_no_tube(fit: _Fit, clicks: np.ndarray) -> str | None:
    tube, seen = fit.tube, fit.seen
    remedy = "Click in the middle of the appendix, and add a point where it bends or touches bowel."
    gaps = np.bincount(ndimage.label(~seen)[0])[1:]
    if seen.mean() < _LEAST_SEEN_SHARE or gaps.max(initial=0) > _LONGEST_GAP_MM:
        return f"No continuous tube joins the points: a wall is seen along {seen.mean():.0%} of the best way. {remedy}"
    width = float(np.median(tube.short_axis_mm[seen]))
    if not _WIDTHS_MM[0] <= width <= _WIDTHS_MM[1]:
        return (
            f"What joins the points is not between {_WIDTHS_MM[0]:g} and {_WIDTHS_MM[1]:g} mm wide, which is what can "
            "be traced. If it is the appendix, give a mask."
        )
    if tube.length_mm < 1.8 * width:
        return f"What joins the points is hardly longer than it is wide. {remedy}"
    for number, click in enumerate(clicks, 1):
        along, beside = tube.curve.nearest(click)
        radius = np.interp(along, tube.curve.along_mm, tube.radii_mm[:, 0])
        near = np.abs(tube.curve.along_mm - np.clip(along, 0, tube.curve.length_mm)) <= (10 if number == 1 else 5)
        if beside > radius + 3 or not seen[near].any():
            return f"Point {number} lies on nothing tubular. {remedy}"
    return None
