"""Zones of connected voxels with one level, by size (GLSZM; Thibault 2009) and by depth (GLDZM; Thibault 2014)."""

from functools import lru_cache

import numpy as np

from cavum.compiled import kernel
from cavum.radiomics import catalogue
from cavum.radiomics.levels import SPAN, Levels
from cavum.radiomics.texture.emphases import emphases_of
from cavum.radiomics.texture.steps import forward_steps

_BITS = np.arange(1 << 13)
_LOWEST_BIT = np.frexp(_BITS & -_BITS)[1].astype(np.uint8)
"""The position of a number's lowest bit, counted from 1; 0 for 0."""


def zone_features(levels: Levels, flat_axis: int | None, depths: np.ndarray | None) -> dict[str, dict[str, float]]:
    """GLSZM, and GLDZM too if each voxel's distance to the edge is given."""
    layout = levels.layout
    steps, shadows = _earlier_neighbours(layout.inside.shape, flat_axis)
    offsets = steps.dot(layout.strides)
    links = _links(levels.volume, layout.spans, offsets[1:], shadows)
    pieces, zones, grey, sizes = _label(levels.volume, layout.voxels, links, offsets)

    def features(names: tuple[str, ...], measures: np.ndarray) -> dict[str, float]:
        matrix, occurring = _tabulate(grey, measures, len(levels.counts))
        return dict(zip(names, emphases_of(matrix, occurring, len(layout.voxels)), strict=True))

    found = {"glszm": features(catalogue.GLSZM, sizes)}
    if depths is not None:
        least = np.full(len(sizes), depths.max(), np.uint32)
        np.minimum.at(least, zones[pieces[layout.voxels]], depths)
        found["gldzm"] = features(catalogue.GLDZM, least)
    return found


def edge_distances(outline: np.ndarray, flat_axis: int | None) -> np.ndarray:
    """For each voxel, the fewest steps through faces that lead out of the region: 1 at its edge."""
    from scipy import ndimage

    faces = ndimage.generate_binary_structure(3, 1)
    if flat_axis is not None:
        np.moveaxis(faces, flat_axis, 0)[::2] = False
    return ndimage.distance_transform_cdt(np.pad(outline, 1), faces)[1:-1, 1:-1, 1:-1].astype(np.uint32)


@lru_cache
def _earlier_neighbours(shape: tuple[int, ...], flat_axis: int | None) -> tuple[np.ndarray, np.ndarray]:
    """A step of zero, then the steps back to neighbours. For each, as bits, the ones before it that it touches.

    Two earlier neighbours that touch each other are joined already, so a voxel need not be linked to both.
    """
    steps = forward_steps(shape, (1,), flat_axis)
    touch = np.abs(steps[:, None] - steps).max(axis=2) <= 1
    order = np.argsort(-touch.sum(axis=1), kind="stable")
    shadows = np.tril(touch[order][:, order], -1) @ (1 << np.arange(len(steps)))
    return np.vstack([np.zeros(3, np.int64), steps[order]]), shadows.astype(np.uint16)


@kernel
def _links(volume: np.ndarray, spans: np.ndarray, offsets: np.ndarray, shadows: np.ndarray) -> np.ndarray:
    """For each voxel, as bits, the earlier neighbours of its level that it has to be joined to."""
    links = np.empty(len(volume), np.uint16)
    equal = np.empty(SPAN, np.uint16)
    for span in range(len(spans)):
        start, length = spans[span, 0], spans[span, 1] - spans[span, 0]
        for n in range(length):
            equal[n] = links[np.uintp(start + n)] = 0
        for k in range(len(offsets)):
            bit, shadow, behind = np.uint16(1 << k), shadows[k], start - offsets[k]
            for n in range(length):
                same = bit if volume[np.uintp(start + n)] == volume[np.uintp(behind + n)] else np.uint16(0)
                links[np.uintp(start + n)] |= np.uint16(0) if np.uint16(equal[n] & shadow) else same
                equal[n] |= same
    return links


@kernel(_nrt=False)
def _root(parents: np.ndarray, piece: int) -> int:
    while parents[piece] != piece:
        parents[piece] = parents[parents[piece]]
        piece = parents[piece]
    return piece


@kernel
def _label(
    volume: np.ndarray, voxels: np.ndarray, links: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Union-find over pieces of zones. Gives each position's piece, each piece's zone, each zone's level and size.

    `links` are used up.
    """
    pieces = np.empty(len(volume), np.uint32)
    parents, sizes = np.empty(len(voxels) + 1, np.uint32), np.empty(len(voxels) + 1, np.uint32)
    grey = np.empty(len(voxels) + 1, np.uint16)
    forks = np.empty(len(voxels) + 1, np.uint32)
    sources = np.empty(len(voxels), np.uint32)
    fresh = forked = 0
    # Three short loops, since in one the processor would wait on every store whose address it does not know yet.
    for n in range(len(voxels)):
        here = voxels[n]
        bits = np.int64(links[here])
        pieces[here] = fresh  # A voxel without links starts a piece: it finds this number by the step of zero.
        grey[np.uintp(fresh)] = volume[here]
        fresh += bits == 0
        sources[n] = here - offsets[_LOWEST_BIT[np.uintp(bits)]]
        forks[np.uintp(forked)] = here
        forked += bits & (bits - 1) != 0
    for n in range(len(voxels)):
        pieces[voxels[n]] = sources[n] = pieces[sources[n]]
    for n in range(fresh):
        parents[n], sizes[n] = n, 0
    for n in range(len(voxels)):
        sizes[sources[n]] += 1
    while forked:  # Each round joins one more link of every voxel that has one.
        remaining = 0
        for n in range(forked):
            here = forks[n]
            bits = links[here] = links[here] & (links[here] - 1)
            one = parents[parents[pieces[here]]]
            two = parents[parents[pieces[np.uintp(here - offsets[_LOWEST_BIT[np.uintp(bits)]])]]]
            if one != two:
                one, two = _root(parents, one), _root(parents, two)
                parents[one] = parents[two] = one if one < two else two
            forks[np.uintp(remaining)] = here
            remaining += bits & (bits - 1) != 0
        forked = remaining
    zones = 0
    for n in range(fresh):  # A parent comes before its pieces, so it holds its zone's number by now.
        if parents[n] == n:
            parents[n], sizes[zones], grey[zones] = zones, sizes[n], grey[n]
            zones += 1
        else:
            parents[n] = parents[parents[n]]
            sizes[parents[n]] += sizes[n]
    return pieces, parents, grey[:zones], sizes[:zones]


@kernel
def _tabulate(grey: np.ndarray, sizes: np.ndarray, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Zones by level and size, with a column only for the sizes that occur, and those sizes."""
    largest = 0
    for n in range(len(sizes)):
        largest = sizes[n] if sizes[n] > largest else largest
    columns = np.zeros(largest + 1, np.uint32)
    occurring = np.empty(len(sizes))
    found = 0
    for n in range(len(sizes)):
        if not columns[sizes[n]]:
            occurring[found] = sizes[n]
            found += 1
            columns[sizes[n]] = found
    matrix = np.zeros((rows, found))
    for n in range(len(sizes)):
        matrix[grey[n], columns[sizes[n]] - 1] += 1
    return matrix, occurring[:found]
