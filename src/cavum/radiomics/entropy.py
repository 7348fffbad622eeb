"""Shannon entropy in bits, from counts."""

import math

import numpy as np

from cavum.compiled import kernel

_SMALL = np.arange(1024) * np.log2(np.maximum(np.arange(1024), 1))


@kernel(_nrt=False)
def count_log(count: float) -> float:
    """count x log2(count), and 0 for 0. Most cells of a texture matrix hold a small whole number."""
    whole = np.int64(count)
    return _SMALL[np.uintp(whole)] if whole == count and whole < len(_SMALL) else count * math.log2(count)


@kernel
def entropy_from(count_logs: float, total: float) -> float:
    """The entropy of counts that add up to `total`, given the sum of their `count_log`."""
    return max((count_log(total) - count_logs) / total, 0.0)


@kernel
def entropy(counts: np.ndarray) -> float:
    count_logs = total = 0.0
    for n in range(len(counts)):
        count_logs += count_log(counts[n])
        total += counts[n]
    return entropy_from(count_logs, total)
