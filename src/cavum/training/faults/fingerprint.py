"""Recognising a scan by its noise, in any format or axis order, and after a crop."""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from cavum.compiled import kernel
from cavum.volume import Scan
from cavum.volume.orientation import reorient

_RUN = 8
_RARITY_BITS = 11
_LEAST_SHARED = 8


def fingerprint(scan: Scan) -> np.ndarray:
    """A hash of all voxels, then the hashes of about one in 2,000 of its runs of eight voxels.

    A run is chosen by its own hash, so a copy has the same ones wherever they lie in it.
    """
    digest, runs = hashlib.blake2b(digest_size=8), []
    for plane in reorient(scan).array:
        values = np.ascontiguousarray(np.rint(np.nan_to_num(plane)) if plane.dtype.kind == "f" else plane, np.int32)
        digest.update(values.data)
        runs.append(_chosen_runs(values))
    return np.concatenate([np.frombuffer(digest.digest(), np.uint64), np.unique(np.concatenate(runs))])


@kernel
def _chosen_runs(plane: np.ndarray) -> np.ndarray:
    """A run is the low bytes of its voxels. Flat stretches, which all scans share, are left out."""
    chosen = np.empty(plane.size, np.uint64)
    count = 0
    for row in plane:
        window, varied = np.uint64(0), 0
        for x in range(1, len(row)):
            window = window << np.uint64(8) | np.uint64(row[x] & 255)
            varied = (varied + 1) * (abs(row[x] - row[x - 1]) > 1)
            hashed = window * np.uint64(0x9E3779B97F4A7C15)
            if hashed >> np.uint64(64 - _RARITY_BITS) == 0 and varied >= _RUN:
                chosen[count] = window
                count += 1
    return chosen[:count].copy()


def copies(fingerprints: Sequence[np.ndarray]) -> Iterator[tuple[int, int]]:
    """The pairs that are equal, or in which half of the smaller scan is found in the larger."""
    sizes = np.array([len(hashes) for hashes in fingerprints])
    if not sizes.any():
        return
    columns = np.unique(np.concatenate(fingerprints), return_inverse=True)[1]
    holds = sparse.csr_array((np.ones(len(columns), np.int32), columns, np.concatenate([[0], sizes.cumsum()])))
    shared = sparse.triu(holds @ holds.T, 1, format="coo")
    for first, second, count in sorted(zip(shared.row.tolist(), shared.col.tolist(), shared.data, strict=True)):
        enough = max(min(sizes[first], sizes[second]) / 2, _LEAST_SHARED)
        if fingerprints[first][0] == fingerprints[second][0] or count >= enough:
            yield first, second
