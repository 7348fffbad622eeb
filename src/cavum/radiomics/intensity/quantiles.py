"""Exact quantiles without sorting everything: a fine histogram shows which few values matter."""

import numpy as np

from cavum.compiled import kernel


def quantiles(values: np.ndarray, lowest: float, highest: float, shares: tuple[float, ...]) -> list[float]:
    """For rising `shares`, linear between ranks.

    They are rounded as `numpy.quantile` rounds, since that decides which values lie within a percentile.
    """
    places = [divmod((len(values) - 1) * share, 1) for share in shares]
    ranks = np.array([min(int(rank) + step, len(values) - 1) for rank, _ in places for step in (0, 1)])
    near = _near_ranks(values, lowest, highest, ranks)
    near.sort()
    found = near[ranks].tolist()
    return [
        below + (above - below) * part if part < 0.5 else above - (above - below) * (1 - part)
        for (_, part), below, above in zip(places, found[::2], found[1::2], strict=True)
    ]


@kernel
def _near_ranks(values: np.ndarray, lowest: float, highest: float, ranks: np.ndarray) -> np.ndarray:
    """The values that share a bucket with one of `ranks`, which are changed into ranks among these."""
    size = min(len(values) // 8 + 1, 4096)
    per_unit = min((size - 1) / (highest - lowest), 1e300) if highest > lowest else 0.0
    buckets = np.empty(len(values), np.uint16)
    for n in range(len(values)):
        buckets[n] = np.int32((values[n] - lowest) * per_unit)
    counts = np.zeros(size, np.uint32)
    for n in range(len(values)):
        counts[buckets[n]] += 1
    wanted = np.zeros(size, np.uint8)
    bucket = passed = kept = 0
    for k in range(len(ranks)):
        while passed > ranks[k]:  # Few values: two quantiles may share their ranks.
            bucket -= 1
            passed -= counts[bucket]
            kept -= counts[bucket] * wanted[bucket]
        while passed + counts[bucket] <= ranks[k]:
            passed += counts[bucket]
            kept += counts[bucket] * wanted[bucket]
            bucket += 1
        wanted[bucket] = 1
        ranks[k] += kept - passed
    kept = 0
    for bucket in range(size):
        kept += counts[bucket] * wanted[bucket]
    near = np.empty(kept + 1)
    found = 0
    for n in range(len(values)):
        near[np.uintp(found)] = values[n]
        found += wanted[buckets[n]]
    return near[:kept]
