"""Where along a ray the outer wall lies: a small network that reads the ray's profile and its neighbours'.

An edge detector cannot tell the outer wall from the lumen's or a neighbour's, and blur moves the edge of a thin wall
by up to a millimetre. The network learns both from simulated scans; `wall_training` makes its weights.
"""

from functools import cache
from pathlib import Path

import numpy as np
from scipy import ndimage

from cavum.appendix.sampling import along_rays, slice_vector_mm
from cavum.simulate.appendix_tube import Curve
from cavum.volume import Scan

ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
DISTANCES_MM = np.polyval([6.4, 9.6, 0], np.linspace(0, 1, 44))
"""Where a ray is sampled: up to 16 mm, and closer together where a normal appendix ends."""

WEIGHTS = Path(__file__).with_name("wall_model.npz")
Layers = list[np.ndarray]
"""Each layer's matrix, with its bias as the last row."""


def ray_features(scan: Scan, curve: Curve) -> np.ndarray:
    """(points, angles, features), all between -1 and 1, for a curve with a point every millimetre."""
    spokes = curve.spokes(ANGLES)
    hu = np.maximum(along_rays(scan, curve.points_mm, spokes, DISTANCES_MM), np.float32(-1000))
    own = ndimage.correlate1d(hu, [0.25, 0.5, 0.25], axis=0, mode="nearest")
    nearby = ndimage.uniform_filter(hu, (7, 3, 1), mode=("nearest", "wrap", "nearest"))
    section = np.sort(own, axis=1)[:, 9:15].mean(axis=1, keepdims=True)
    profiles = [_soft_window(np.roll(nearby, len(ANGLES) // 2, axis=1))]
    for profile in (own, nearby, section):
        profiles += [_soft_window(profile), np.tanh(profile / 600)]
    slices = slice_vector_mm(scan) / 6
    through = np.stack([spokes @ slices, np.roll(spokes, len(ANGLES) // 4, axis=1) @ slices], axis=-1)
    sizes = np.array([np.linalg.norm(slices), np.median(scan.grid.spacing_mm) / 2])
    parts = [*profiles, np.minimum(np.abs(through), 1), np.minimum(sizes, 1)]
    return np.concatenate([np.broadcast_to(p, (*hu.shape[:2], p.shape[-1])) for p in parts], -1, dtype=np.float32)


def _soft_window(hu: np.ndarray) -> np.ndarray:
    return np.tanh((hu + 20) / 130)


def activations(layers: Layers, features: np.ndarray) -> list[np.ndarray]:
    """The input, each hidden layer, and last the probability of each of `DISTANCES_MM` and of "not in a tube"."""
    values = [features]
    for layer in layers[:-1]:
        values.append(np.maximum(values[-1] @ layer[:-1] + layer[-1], 0))
    logits = values[-1] @ layers[-1][:-1] + layers[-1][-1]
    odds = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -25))
    return [*values, odds / odds.sum(axis=1, keepdims=True)]


@cache
def _shipped_layers() -> Layers:
    with np.load(WEIGHTS, allow_pickle=False) as stored:
        return [stored[name].astype(np.float32) for name in sorted(stored)]


def wall_probability(scan: Scan, curve: Curve) -> np.ndarray:
    """(points, angles, distances). What a ray's values lack of 1 is the probability that it starts in no tube."""
    features = ray_features(scan, curve)
    probability = activations(_shipped_layers(), features.reshape(-1, features.shape[-1]))[-1]
    return probability[:, :-1].reshape(*features.shape[:2], -1)
