"""Whether a fitted wall is that of one tube from the first click to the last. If not, there is no width."""

import numpy as np
from scipy import ndimage

from cavum.appendix.sampling import values_at
from cavum.appendix.wall_fit import WallFit
from cavum.appendix.wall_model import ANGLES
from cavum.simulate.appendix_tube import Tube
from cavum.volume import Scan

REMEDY = "Click in the middle of the appendix, and add a point where it bends or touches bowel."
_LEAST_SEEN_SHARE = 0.78
_LEAST_CLARITY = 0.72
_LONGEST_GAP_MM = 10
_WIDTHS_MM = (3.0, 26.0)


def why_no_tube(scan: Scan, fit: WallFit, clicks: np.ndarray) -> str | None:
    tube, seen = fit.tube, fit.seen
    share = fit.seen_beyond_base.mean()
    gaps = np.bincount(ndimage.label(~fit.seen_beyond_base)[0])[1:]
    if share < _LEAST_SEEN_SHARE or gaps.max(initial=0) > _LONGEST_GAP_MM:
        return f"No continuous tube joins the points: a wall is seen along {share:.0%} of the best way. {REMEDY}"
    if fit.clarity < _LEAST_CLARITY:
        return f"What joins the points has no clear, round wall. {REMEDY}"
    width = float(np.median(tube.short_axis_mm[seen]))
    if not _WIDTHS_MM[0] <= width <= _WIDTHS_MM[1]:
        return (
            f"What joins the points is not between {_WIDTHS_MM[0]:g} and {_WIDTHS_MM[1]:g} mm wide, which is what can "
            "be traced. If it is the appendix, give a mask."
        )
    if tube.length_mm < 1.8 * width:
        return f"What joins the points is hardly longer than it is wide. {REMEDY}"
    if _runs_on_sideways(scan, tube).mean() > 0.6:
        return f"What joins the points is a sheet, such as the wall of the bowel or a muscle. {REMEDY}"
    places = np.array([tube.curve.nearest(click)[0] for click in clicks[1:-1]])
    if ((places < -5) | (places > tube.length_mm + 5)).any() or (np.diff(places) < -5).any():
        return "The points are not in their order along the tube. Give the base first and the tip last."
    for number, click in enumerate(clicks, 1):
        along, beside = tube.curve.nearest(click)
        radius = np.interp(along, tube.curve.along_mm, tube.radii_mm[:, 0])
        near = np.abs(tube.curve.along_mm - np.clip(along, 0, tube.curve.length_mm)) <= (15 if number == 1 else 6)
        if beside > radius + 3 or seen[near].mean() < (0.5 if number == len(clicks) else 0.1):
            return f"Point {number} lies on nothing tubular. {REMEDY}"
    return None


def _runs_on_sideways(scan: Scan, tube: Tube) -> np.ndarray:
    """Per cross-section, whether some line through it meets no edge up to 4 mm beyond the wall on either side."""
    distances = (tube.wall_mm(ANGLES)[..., None] + 4) * np.linspace(0, 1, 10)
    points = tube.curve.points_mm[:, None, None] + tube.curve.spokes(ANGLES)[:, :, None] * distances[..., None]
    hu = ndimage.uniform_filter1d(values_at(scan, points), 5, axis=0)
    return np.ptp(np.concatenate(np.split(hu, 2, axis=1), axis=2), axis=2).min(axis=1) < 35
