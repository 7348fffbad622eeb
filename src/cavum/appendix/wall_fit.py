"""Fitting the outer wall around a rough centreline, and judging in which cross-sections it was really seen."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from cavum.appendix.surface import HARMONICS, centred_tube, fit_harmonics
from cavum.appendix.wall_model import DISTANCES_MM, wall_probability
from cavum.simulate.appendix_tube import Curve, Tube
from cavum.volume import Scan

_SIDESTEP_MM = 2.8
_SIDES = np.linspace(0, 2 * np.pi, 6, endpoint=False)


@dataclass(frozen=True, eq=False)
class WallFit:
    """Per cross-section, the probability that it lies in a tube, and that its wall is within 1 mm of the fitted one."""

    tube: Tube
    in_tube: np.ndarray
    agreement: np.ndarray

    @property
    def seen(self) -> np.ndarray:
        return (self.in_tube > 0.6) & (self.agreement > 0.4)

    @property
    def seen_beyond_base(self) -> np.ndarray:
        return self.seen[self._beyond_base]

    @property
    def clarity(self) -> float:
        """The mean agreement: near 1 for an appendix in fat, lower for folds of bowel and rows of bubbles."""
        return float(self.agreement[self._beyond_base].mean())

    @property
    def _beyond_base(self) -> slice:
        """The first 5 mm may lie in the caecum."""
        return slice(min(5, len(self.agreement) // 3), None)


def fit_wall(scan: Scan, curve: Curve) -> WallFit:
    """Each ray is read again near the last fit, ever more narrowly, so a ray that sees another wall drops out."""
    probability = wall_probability(scan, curve)
    in_tube = probability.sum(axis=2).mean(axis=1)
    powers = (DISTANCES_MM[:, None] ** np.arange(3)).astype(np.float32)
    wall = np.zeros(probability.shape[:2])
    for window_mm in (np.inf, 2.5, 1.5, 1.0, 1.0):
        squared = np.square((DISTANCES_MM - wall[..., None]) / window_mm, dtype=np.float32)
        share, first, second = np.moveaxis((probability / (1 + squared * squared)) @ powers, -1, 0) + 1e-9
        mean = first / share
        variance = np.maximum(second / share - mean**2, 0)
        harmonics = fit_harmonics(mean, in_tube[:, None] ** 2 * share**2 / (variance + 0.04))
        wall = harmonics @ HARMONICS
    agreement = (probability * (np.abs(DISTANCES_MM - wall[..., None]) < 1)).sum(axis=2).mean(axis=1)
    return WallFit(centred_tube(curve, harmonics), in_tube, agreement)


def probability_in_tube(scan: Scan, curve: Curve) -> np.ndarray:
    return wall_probability(scan, curve).sum(axis=2).mean(axis=1)


def sidestep(scan: Scan, fit: WallFit) -> Curve:
    """The fitted centreline, with each doubtful stretch moved aside if it lies in a tube there.

    Where the appendix is faint, the minimal path may run in the rim of the vessel or the bowel that it touches.
    """
    curve = fit.tube.curve
    doubtful = ndimage.binary_dilation(ndimage.binary_opening(fit.in_tube < 0.8, np.ones(3)), iterations=2)
    shifts, spokes = np.zeros_like(curve.points_mm), _SIDESTEP_MM * curve.spokes(_SIDES)
    for (part,) in ndimage.find_objects(ndimage.label(doubtful)[0]):
        if part.stop - part.start <= 30:
            options = spokes[part].swapaxes(0, 1)
            scores = [probability_in_tube(scan, Curve(curve.points_mm[part] + shift)).mean() for shift in options]
            if max(scores) > fit.in_tube[part].mean() + 0.1:
                shifts[part] = options[np.argmax(scores)]
    return Curve(curve.points_mm + ndimage.gaussian_filter1d(shifts, 2.0, axis=0, mode="nearest"))
