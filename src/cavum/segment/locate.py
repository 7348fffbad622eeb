"""Finding a model's anatomy in any field of view, from the pattern of air, soft tissue and bone as a whole."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np
from scipy import fft

from cavum.segment.atlas import Atlas, Tissues, voxel_points
from cavum.segment.registration import Match, Registration
from cavum.volume import Grid, Scan
from cavum.volume.transforms import apply, rotation, translation

FOUND_ABOVE = 0.6
"""The least evidence that counts as finding the anatomy."""

_SURE_ABOVE = 0.72
_SEARCH_MM = 6.0

# Pitch, roll and yaw in degrees, the usual ones first. A direct coronal scan has the neck bent far back.
_ROUNDS = (
    [(pitch, 0, 0) for pitch in (0, -20, 20)],
    [*itertools.product((0, -25, 25, -50, 50, -75, 75), (0,), (0, -30, 30)), (0, -30, 0), (0, 30, 0)],
    [(pitch, 0, yaw) for pitch in (-15, 15) for yaw in (-60, 60, -90, 90, 180)],
)


def locate(scan: Scan, atlas: Atlas) -> Match:
    """The best pose of the atlas in the scan. The caller compares its evidence with `FOUND_ABOVE`."""
    tissues = Tissues.of(scan)
    coarse = Registration(atlas, tissues, sigma_mm=4.0, stride=3)
    fine = Registration(atlas, tissues, sigma_mm=1.5, stride=2)
    search = _Search(atlas, coarse.tissues)
    matches = []
    for angles in _ROUNDS:
        rough = sorted((coarse.refine(pose, 12) for pose in search.poses(angles)), key=lambda match: -match.evidence)
        matches += [fine.refine(match.pose, 15) for match in rough[:2]]
        if max(match.evidence for match in matches) > _SURE_ABOVE:
            break
    return max(matches, key=lambda match: match.evidence)


class _Search:
    """Tries every position at once, by Fourier transform.

    A position scores the log-likelihood ratio of the scan's tissues under the atlas against the atlas shuffled.
    What is out of view scores 0, so a scan may be much smaller or larger than the atlas.
    """

    def __init__(self, atlas: Atlas, tissues: Tissues) -> None:
        self.blurred_atlas = atlas.tissues.blurred(3.0)
        corners = tissues.grid.corners_mm
        self.grid = Grid.build(np.ptp(corners, axis=0)[::-1] // _SEARCH_MM + 1, _SEARCH_MM, corners.min(axis=0))
        radius = int(np.abs(atlas.grid.corners_mm).max() // _SEARCH_MM)
        self.window = Grid.build([2 * radius + 1] * 3, _SEARCH_MM, -radius * _SEARCH_MM)
        self.radius = radius
        self.size = [fft.next_fast_len(max(n + radius, 2 * radius + 1), real=True) for n in self.grid.shape]
        classes = _classes(tissues.at(voxel_points(self.grid))).reshape(3, *self.grid.shape)
        self.spectrum = fft.rfftn(classes, self.size, axes=(1, 2, 3))

    def poses(self, angles: Iterable[tuple[int, ...]]) -> Iterator[np.ndarray]:
        """The best position for each rotation."""
        for degrees in angles:
            turn = rotation(degrees)
            classes = _classes(self.blurred_atlas.at(apply(turn.T, voxel_points(self.window))))
            seen = classes.sum(axis=0)
            overall = classes.sum(axis=1, keepdims=True) / seen.sum()
            ratio = seen * np.log(0.15 + 0.85 * classes / np.maximum(seen, 1e-3) / np.maximum(overall, 1e-3))
            kernel = fft.rfftn(ratio.reshape(3, *self.window.shape), self.size, axes=(1, 2, 3))
            score = fft.irfftn((self.spectrum * kernel.conj()).sum(axis=0), self.size)
            score = np.roll(score, self.radius, axis=(0, 1, 2))[tuple(map(slice, self.grid.shape))]
            yield translation(self.grid.to_points(np.unravel_index(score.argmax(), score.shape))) @ turn


def _classes(shares: np.ndarray) -> np.ndarray:
    air, bone, in_view = shares
    return np.stack([air, bone, np.maximum(in_view - air - bone, 0)])
