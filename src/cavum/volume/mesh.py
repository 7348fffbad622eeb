"""Closed, smooth surfaces of masks."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from skimage.measure import marching_cubes

from cavum.volume.images import Image, bounding_box

SHRINK, INFLATE = 0.63, -0.66
"""The two steps of Taubin's smoothing, which together remove ripples but not bulk."""

MAX_SHIFT_VOXELS = 0.4
VOLUME_TOLERANCE = 0.01


@dataclass(frozen=True, eq=False)
class Mesh:
    """(n, 3) points in the patient and (m, 3) triangles of their indices, anticlockwise as seen from outside."""

    vertices_mm: np.ndarray
    faces: np.ndarray

    @cached_property
    def face_normals(self) -> np.ndarray:
        return _unit(_area_vectors(self.vertices_mm, self.faces)).T

    @cached_property
    def vertex_normals(self) -> np.ndarray:
        return _unit(_sum_at_vertices(_area_vectors(self.vertices_mm, self.faces), self.faces, len(self.vertices_mm))).T


def surface(mask: Image, *, smoothing: int = 6) -> Mesh:
    """The watertight surface of the non-zero voxels, which encloses their volume. It is empty for an empty mask.

    Marching cubes, then `smoothing` rounds of Taubin's filter, then a shift along the normals that restores the volume.
    """
    box = bounding_box(mask.array)
    if box is None:
        return Mesh(np.zeros((0, 3), np.float32), np.zeros((0, 3), np.int32))
    mask = mask.crop(box)
    inside = np.pad(mask.array != 0, 1)
    # Lewiner's method meets exact ties in a binary mask, and leaves edges with four faces there.
    points, faces, _, _ = marching_cubes(inside, 0.5, gradient_direction="ascent", method="lorensen")
    points = _with_volume(_smoothed(points, faces, smoothing), faces, int(np.count_nonzero(inside)))
    if np.linalg.det(mask.grid.affine) < 0:
        faces = faces[:, ::-1]
    return Mesh(mask.grid.to_points(points - 1).astype(np.float32), np.ascontiguousarray(faces, np.int32))


def simplified(mesh: Mesh, cell_mm: float) -> Mesh:
    """A lighter mesh for display, with the vertices of each cubic cell merged. It need not be watertight."""
    if not len(mesh.faces):
        return mesh
    cells = ((mesh.vertices_mm - mesh.vertices_mm.min(axis=0)) // cell_mm).astype(np.intp)
    keys = np.ravel_multi_index(tuple(cells.T), cells.max(axis=0) + 1)
    _, merged, counts = np.unique(keys, return_inverse=True, return_counts=True)
    vertices = np.column_stack([np.bincount(merged, values) / counts for values in mesh.vertices_mm.T])
    faces = merged.astype(np.int32).take(mesh.faces)
    a, b, c = faces.T
    return Mesh(vertices.astype(np.float32), faces[(a != b) & (b != c) & (c != a)])


def _smoothed(points: np.ndarray, faces: np.ndarray, rounds: int) -> np.ndarray:
    # On a closed, oriented surface the sides of the triangles list each neighbour of a vertex exactly once.
    starts, ends = faces.ravel(), faces[:, [1, 2, 0]].ravel()
    weights = (1 / np.bincount(starts)).astype(np.float32).take(starts)
    mean_of_neighbours = sparse.csr_array((weights, (starts, ends)))
    moved = np.array(points.T, order="C")
    for coordinate in moved:
        for step in (SHRINK, INFLATE) * rounds:
            coordinate += step * (mean_of_neighbours @ coordinate - coordinate)
    return points + np.clip(moved.T - points, -MAX_SHIFT_VOXELS, MAX_SHIFT_VOXELS)


def _with_volume(points: np.ndarray, faces: np.ndarray, volume: float) -> np.ndarray:
    """Marching cubes cuts corners, which costs thin and small shapes much of their volume. Newton's method mends it."""
    for _ in range(10):
        areas = _area_vectors(points, faces)
        missing = volume - (areas * points.take(faces[:, 0], axis=0).T).sum(dtype=np.float64) / 3
        if abs(missing) <= VOLUME_TOLERANCE * volume:
            break
        gradient = _sum_at_vertices(areas, faces, len(points)) / 3
        normals = _unit(gradient)
        points = points + float(np.clip(missing / (gradient * normals).sum(), -0.2, 0.2)) * normals.T
    return points


def _area_vectors(points: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """(3, m): each face's normal times its area."""
    a, b, c = (points.take(corner, axis=0) for corner in faces.T)
    (ux, uy, uz), (vx, vy, vz) = (b - a).T, (c - a).T
    return np.array([uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx]) / 2


def _sum_at_vertices(vectors: np.ndarray, faces: np.ndarray, count: int) -> np.ndarray:
    corners = faces.T.astype(np.intp, order="C")
    return np.array([sum(np.bincount(at, values, count) for at in corners) for values in vectors], np.float32)


def _unit(vectors: np.ndarray) -> np.ndarray:
    """Columns scaled to length one. A zero vector has no direction, so it is given an arbitrary one."""
    lengths = np.sqrt((vectors * vectors).sum(axis=0))
    units = vectors / np.maximum(lengths, 1e-12)
    units[:, lengths < 1e-12] = [[0], [0], [1]]
    return units
