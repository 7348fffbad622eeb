"""Refining a pose: affine registration of an atlas to a scan that may show only part of it.

The method is the inverse compositional one of Baker and Matthews (2004), with a penalty on stretch and shear.
"""

from dataclasses import dataclass

import numpy as np

from cavum.segment.atlas import Atlas, Tissues, voxel_points
from cavum.volume.transforms import apply, rigid_part

_STIFFNESS = 3.0
"""The cost of a squared strain, against the mean weighted squared difference."""

_SYMMETRIC = (np.eye(9) + np.eye(9)[np.arange(9).reshape(3, 3).T.ravel()]) / 2
"""Takes a flattened 3 x 3 matrix to its symmetric part."""


@dataclass(frozen=True)
class Match:
    """`correlation` is the lesser of the air's and the bone's, over the share `coverage` of the atlas in view."""

    pose: np.ndarray
    correlation: float
    coverage: float

    @property
    def evidence(self) -> float:
        """A sliver of a scan matches anything, so a match counts by how much it covers."""
        return self.correlation * self.coverage**0.25


class Registration:
    """One atlas and one scan, both blurred by `sigma_mm`, compared at every `stride`-th atlas voxel."""

    def __init__(self, atlas: Atlas, tissues: Tissues, sigma_mm: float, stride: int) -> None:
        self.tissues = tissues.blurred(sigma_mm)
        shares = atlas.tissues.blurred(sigma_mm).shares
        mean = shares[:2] / np.maximum(shares[2], 1e-3)
        chosen = np.zeros(atlas.grid.shape, bool)
        chosen[::stride, ::stride, ::stride] = True
        chosen &= atlas.weight.min(axis=0) > 0
        self.points = voxel_points(atlas.grid)[chosen.ravel()]
        self.mean, self.weight = mean[:, chosen], atlas.weight[:, chosen]
        by_index = np.stack(np.gradient(mean, axis=(1, 2, 3)), axis=-1)[:, chosen]
        gradient = by_index @ np.linalg.inv(atlas.grid.affine[:3, :3])
        linear = (gradient[..., None] * self.points[:, None, :]).reshape(2, -1, 9)
        self.jacobian = np.concatenate([linear, gradient], axis=-1).reshape(-1, 12)

    def refine(self, pose: np.ndarray, iterations: int) -> Match:
        for _ in range(iterations):
            values, weight = self._sample(pose)
            weighted = self.jacobian.T * (weight.ravel() / weight.size)
            normal = weighted @ self.jacobian + 1e-7 * np.eye(12)
            slope = weighted @ (values - self.mean).ravel()
            strain = rigid_part(pose)[:3, :3].T @ pose[:3, :3] - np.eye(3)
            normal[:9, :9] += _STIFFNESS * _SYMMETRIC
            slope[:9] += _STIFFNESS * strain.ravel()
            step = np.linalg.solve(normal, slope)
            update = np.eye(4)
            update[:3, :3] += step[:9].reshape(3, 3)
            update[:3, 3] = step[9:]
            pose = pose @ np.linalg.inv(update)
            if np.abs(apply(update, self.points[::50]) - self.points[::50]).max() < 0.1:
                break
        values, weight = self._sample(pose)
        correlation = min(_correlation(*channel) for channel in zip(values, self.mean, weight, strict=True))
        return Match(pose, correlation, float(weight.sum() / self.weight.sum()))

    def _sample(self, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        shares = self.tissues.at(apply(pose, self.points))
        return shares[:2] / np.maximum(shares[2], 1e-3), self.weight * (shares[2] > 0.7)


def _correlation(a: np.ndarray, b: np.ndarray, weight: np.ndarray) -> float:
    if np.count_nonzero(weight) < 30:
        return 0.0
    covariance = np.cov(a, b, aweights=weight)
    return float(covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1] + 1e-9))
