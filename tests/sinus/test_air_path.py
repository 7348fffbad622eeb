import heapq

import numpy as np

from cavum.sinus.air_path import best_air_path


def least_densest(hu, start, goal):
    """Dijkstra on the densest voxel so far."""
    queue, seen = [(hu[start], start)], set()
    while True:
        densest, voxel = heapq.heappop(queue)
        if voxel == goal:
            return densest
        if voxel not in seen:
            seen.add(voxel)
            for step in np.vstack([np.eye(3, dtype=int), -np.eye(3, dtype=int)]):
                near = tuple((voxel + step).tolist())
                if min(near) >= 0 and max(near) < len(hu):
                    heapq.heappush(queue, (max(densest, hu[near]), near))


def ends(size):
    start, goal = np.zeros((2, size, size, size), bool)
    start[0, 0, 0] = goal[-1, -1, -1] = True
    return start, goal


def test_the_path_is_connected_and_no_other_is_more_open():
    for seed in range(15):
        hu = 25.0 * np.random.default_rng(seed).integers(-38, 6, (7, 7, 7))
        path = best_air_path(hu, np.ones(hu.shape, bool), *ends(7))
        assert path.densest_hu == least_densest(hu, (0, 0, 0), (6, 6, 6))
        assert path.indices[[0, -1]].tolist() == [[0, 0, 0], [6, 6, 6]]
        assert (np.abs(np.diff(path.indices, axis=0)).sum(axis=1) == 1).all()


def test_a_hole_outside_the_corridor_does_not_count():
    hu, allowed = np.full((7, 7, 7), -1000.0), np.ones((7, 7, 7), bool)
    hu[3], hu[3, 1, 1] = 800, -1000
    assert best_air_path(hu, allowed, *ends(7)).densest_hu == -1000
    allowed[3, 1, 1] = False
    assert best_air_path(hu, allowed, *ends(7)) is None
