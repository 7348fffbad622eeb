"""Finding a model's anatomy in any field of view, from the pattern of air, soft tissue and bone as a whole."""

import itertools
from collections.abc import Iterable

import numpy as np
from scipy import fft, ndimage

from cavum.segment.atlas import Atlas, Tissues, voxel_points
from cavum.segment.registration import Match, Registration
from cavum.volume import Grid, Scan
from cavum.volume.transforms import apply, rotation, translation

FOUND_ABOVE = 0.45
"""The least evidence that counts as finding the anatomy."""

_SURE_ABOVE = 0.6
_SEARCH_MM = 6.0
_BLUR_MM = 4.0

# Pitch, roll and yaw in degrees, the usual ones first. A direct coronal scan has the neck bent far back.
_ROUNDS = (
    [(pitch, 0, 0) for pitch in (0, -20, 20)],
    [*itertools.product((0, -25, 25, -50, 50, -75, 75), (0,), (0, -30, 30)), (0, -30, 0), (0, 30, 0)],
    [(pitch, 0, yaw) for pitch in (-15, 15) for yaw in (-60, 60, -90, 90, 180)],
)


def locate(scan: Scan, atlas: Atlas) -> Match:
    """The best pose of the atlas in the scan. The caller compares its evidence with `FOUND_ABOVE`."""
    tissues = Tissues.of(scan)
    coarse = Registration(atlas, tissues, sigma_mm=_BLUR_MM, stride=3)
    fine = Registration(atlas, tissues, sigma_mm=1.5, stride=2)
    search = _Search(atlas, coarse.tissues)
    matches = []
    for angles in _ROUNDS:
        rough = sorted(
            (coarse.refine(pose, 12) for pose in search.poses(angles, len(angles) // 4 + 3)),
            key=lambda match: -match.evidence,
        )
        matches += [fine.refine(match.pose, 15) for match in rough[:2]]
        if max(match.evidence for match in matches) > _SURE_ABOVE:
            break
    return max(matches, key=lambda match: match.evidence)


class _Search:
    """Tries every position at once: a normalised correlation of local contrast, by Fourier transform.

    Contrast leaves out the plain step from air to skin, which any part of a body has. What is out of view has none,
    so a scan may be much smaller or larger than the atlas.
    """

    def __init__(self, atlas: Atlas, tissues: Tissues) -> None:
        self.atlas = atlas.tissues.blurred(_BLUR_MM)
        corners = tissues.grid.corners_mm
        self.grid = Grid.build(np.ptp(corners, axis=0)[::-1] // _SEARCH_MM + 1, _SEARCH_MM, corners.min(axis=0))
        self.radius = int(np.abs(atlas.grid.corners_mm).mean() // _SEARCH_MM)
        self.window = Grid.build([2 * self.radius + 1] * 3, _SEARCH_MM, -self.radius * _SEARCH_MM)
        self.size = [fft.next_fast_len(max(n, self.radius + 1) + self.radius, real=True) for n in self.grid.shape]
        contrast = _contrast(tissues.at(voxel_points(self.grid)), self.grid)
        self.spectrum = fft.rfftn(contrast, self.size, axes=(1, 2, 3))
        energy = ndimage.uniform_filter((contrast**2).sum(axis=0), 2 * (self.radius * 3 // 4) + 1, mode="constant")
        self.norm = np.sqrt(np.maximum(energy, 0) + 0.3 * energy.max() + 1e-9)

    def poses(self, angles: Iterable[tuple[int, ...]], count: int) -> list[np.ndarray]:
        """The best few of all peaks at all rotations."""
        found = []
        for degrees in angles:
            turn = rotation(degrees)
            contrast = _contrast(self.atlas.at(apply(turn.T, voxel_points(self.window))), self.window)
            kernel = fft.rfftn(contrast, self.size, axes=(1, 2, 3))
            score = fft.irfftn((self.spectrum * kernel.conj()).sum(axis=0), self.size)
            score = np.roll(score, self.radius, axis=(0, 1, 2))[tuple(map(slice, self.grid.shape))] / self.norm
            for _ in range(2):
                peak = np.unravel_index(score.argmax(), score.shape)
                found.append((score[peak], translation(self.grid.to_points(peak)) @ turn))
                score[tuple(slice(max(index - 3, 0), index + 4) for index in peak)] = -np.inf
        return [pose for _, pose in sorted(found, key=lambda entry: -entry[0])[:count]]


def _contrast(shares: np.ndarray, grid: Grid) -> np.ndarray:
    """The shares of air and bone, less their mean over the neighbourhood that is in view."""
    shares = shares.reshape(3, *grid.shape)
    wide = ndimage.gaussian_filter(shares, (0, 1.3, 1.3, 1.3), mode="constant", truncate=2.5)
    return shares[:2] - shares[2] * wide[:2] / np.maximum(wide[2], 1e-3)
