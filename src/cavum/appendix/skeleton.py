"""A first centreline of a mask: the path between its two ends that keeps farthest from its surface."""

import itertools

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

from cavum.simulate.appendix_tube import Curve
from cavum.volume import Grid

_FORWARD = [step for step in itertools.product((-1, 0, 1), repeat=3) if step > (0, 0, 0)]


def skeleton(inside: np.ndarray, passable: np.ndarray, grid: Grid) -> Curve:
    """On a grid of cubes. `passable` holds `inside` and the gaps between its pieces, and is off the array's edge."""
    voxels = np.argwhere(passable)
    number = np.full(passable.shape, -1)
    number[passable] = np.arange(len(voxels))
    depth = ndimage.distance_transform_edt(inside, grid.spacing_mm)[passable]
    neighbours = np.stack([number[tuple((voxels + step).T)] for step in _FORWARD])
    step, first = np.nonzero(neighbours >= 0)
    second = neighbours[step, first]
    lengths = np.linalg.norm(_FORWARD, axis=1)[step]

    def graph(cost: np.ndarray) -> sparse.csr_array:
        edges = (first.astype(np.int32), second.astype(np.int32))
        return sparse.csr_array((lengths * (cost[first] + cost[second]), edges), shape=(len(voxels),) * 2)

    plain, ends = graph(np.ones(len(depth))), [int(depth.argmax())]
    for _ in range(2):
        distance = dijkstra(plain, directed=False, indices=ends[-1])
        ends.append(int(np.where((depth > 0) & np.isfinite(distance), distance, -1).argmax()))
    _, before = dijkstra(graph((depth + 0.3) ** -2), directed=False, indices=ends[1], return_predecessors=True)
    path = [ends[2]]
    while before[path[-1]] >= 0:
        path.append(before[path[-1]])
    # Near each end the path leaves the middle for the farthest corner, which at the base is the flare's rim.
    reach = int(np.median(depth[path])) + 7
    start, stop = (
        int((end >= 0.9 * end.max()).argmax()) + 1 for end in (depth[path[:reach]], depth[path[::-1][:reach]])
    )
    middle = path[start:-stop] if len(path) - start - stop > 3 else path
    return Curve.through(grid.to_points(voxels[middle]), 1.0, smooth_mm=3.0)
