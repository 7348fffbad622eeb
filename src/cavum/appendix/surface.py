"""Fitting one smooth tube to distances measured along rays in the cross-sections of a curve."""

import numpy as np
from scipy.linalg import solveh_banded

from cavum.appendix.wall_model import ANGLES
from cavum.simulate.appendix_tube import Curve, Tube

HARMONICS = np.stack([np.ones_like(ANGLES), np.cos(2 * ANGLES), np.sin(2 * ANGLES), np.cos(ANGLES), np.sin(ANGLES)])
"""Radius, two terms for an oval, and two for the shift of its centre."""

# Per harmonic, what it costs to differ from zero, to change from one section to the next, and to bend.
_PENALTIES = np.array([[1e-6, 25, 25, 0.3, 0.3], [120, 600, 600, 15, 15], [500, 0, 0, 60, 60]])


def fit_harmonics(distances_mm: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(sections, 5), by penalised least squares. Weights are per square mm. Sections without any are bridged."""
    count, terms = len(distances_mm), len(HARMONICS)
    blocks = np.einsum("sa,ia,ja->sij", weights, HARMONICS, HARMONICS)
    bands = np.zeros((2 * terms + 1, count, terms))
    for band in range(terms):
        bands[band, :, : terms - band] = np.diagonal(blocks, -band, 1, 2)
    for order, penalty in enumerate(_PENALTIES):
        differences = np.diff(np.eye(count), order, axis=0)
        for lag in range(order + 1):
            products = (differences[:, lag:] * differences[:, : count - lag]).sum(axis=0)
            bands[lag * terms, : count - lag] += products[:, None] * penalty
    sums = (weights * distances_mm) @ HARMONICS.T
    return solveh_banded(bands.reshape(len(bands), -1), sums.ravel(), lower=True).reshape(count, terms)


def centred_tube(curve: Curve, harmonics: np.ndarray) -> Tube:
    """The tube around the fitted centres, with one point for each of the curve's."""
    centred = Curve(curve.points_mm + np.einsum("sk,skx->sx", harmonics[:, 3:], curve.across))
    cosine, sine = np.einsum("skx,sx->ks", curve.across, centred.across[:, 0])
    oval = (harmonics[:, 1] + 1j * harmonics[:, 2]) * np.exp(-2j * np.arctan2(sine, cosine))
    return Tube(centred, np.stack([np.maximum(harmonics[:, 0], 0.5), oval.real, oval.imag], axis=1))


def stretch(curve: Curve, start_mm: float, stop_mm: float) -> Curve:
    """A smooth part of a curve, with a point about every millimetre. It may reach beyond the curve's ends."""
    smooth = Curve.through(curve.points_mm, 1.0, smooth_mm=2.0)
    start, stop = (smooth.nearest(curve.at(along))[0] for along in (start_mm, stop_mm))
    return Curve.through(smooth.at(np.linspace(start, max(stop, start + 3), 400)))
