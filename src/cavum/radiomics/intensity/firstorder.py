"""First-order statistics of a region's intensities, and the same of its grey levels: the intensity histogram."""

import math

import numpy as np

from cavum.compiled import kernel
from cavum.radiomics.entropy import entropy
from cavum.radiomics.settings import Settings


def first_order(values: np.ndarray, counts: np.ndarray, voxel_mm3: float, settings: Settings) -> dict[str, float]:
    """`counts` are the voxels per grey level."""
    found = _statistics(values, counts, settings.convention == "ibsi")
    mean_square = found["Variance"] + (found["Mean"] + settings.voxel_array_shift) ** 2
    found["Energy"] = mean_square * len(values)
    found["TotalEnergy"] = found["Energy"] * voxel_mm3
    found["RootMeanSquared"] = math.sqrt(mean_square)
    found["StandardDeviation"] = math.sqrt(found["Variance"])
    return found


def histogram(counts: np.ndarray) -> dict[str, float]:
    """Of several modes, the one nearest the mean counts, and of two such the lower."""
    found = _statistics(np.repeat(np.arange(len(counts), dtype=np.float32), counts.astype(np.intp)), counts, True)
    modes = np.flatnonzero(counts == counts.max())
    gradient = np.gradient(counts[1:]) if len(counts) > 2 else np.zeros(1)
    return found | {
        "Mode": float(modes[np.abs(modes - found["Mean"]).argmin()]),
        "MaximumGradient": float(gradient.max()),
        "MaximumGradientLevel": float(gradient.argmax() + 1),
        "MinimumGradient": float(gradient.min()),
        "MinimumGradientLevel": float(gradient.argmin() + 1),
    }


def _statistics(values: np.ndarray, counts: np.ndarray, excess_kurtosis: bool) -> dict[str, float]:
    mean = float(values.astype(np.float64, copy=False).sum()) / len(values)
    # NumPy sorts 32-bit numbers fastest.
    ordered = values.astype(np.float32 if np.can_cast(values.dtype, np.float32) else np.float64)
    ordered.sort()
    ordered = ordered.astype(np.float64, copy=False)
    p10, p25, median, p75, p90 = (_quantile(ordered, share) for share in (0.1, 0.25, 0.5, 0.75, 0.9))
    middle = ordered[ordered.searchsorted(p10) : ordered.searchsorted(p90, "right")]
    deviation, variance, third, fourth = _moments(ordered, mean)
    lowest, highest = ordered.item(0), ordered.item(-1)
    return {
        "Mean": mean,
        "Variance": variance,
        "Skewness": third / variance**1.5 if variance**2 else 0.0,
        "Kurtosis": fourth / variance**2 - 3 * excess_kurtosis if variance**2 else 0.0,
        "Median": median,
        "Minimum": lowest,
        "10Percentile": p10,
        "90Percentile": p90,
        "Maximum": highest,
        "InterquartileRange": p75 - p25,
        "Range": highest - lowest,
        "MeanAbsoluteDeviation": deviation,
        "RobustMeanAbsoluteDeviation": _moments(middle, middle.sum() / len(middle))[0] if len(middle) else math.nan,
        "MedianAbsoluteDeviation": _moments(ordered, median)[0],
        "CoefficientOfVariation": math.sqrt(variance) / mean if mean else math.nan,
        "QuartileCoefficientOfDispersion": (p75 - p25) / (p75 + p25) if p75 + p25 else math.nan,
        "Entropy": entropy(counts),
        "Uniformity": float(np.square(counts).sum()) / len(values) ** 2,
    }


def _quantile(ordered: np.ndarray, share: float) -> float:
    """Linear between ranks, rounded as `numpy.quantile` rounds: that decides which values lie within a percentile."""
    rank, part = divmod((len(ordered) - 1) * share, 1)
    below, above = ordered.item(int(rank)), ordered.item(min(int(rank) + 1, len(ordered) - 1))
    return below + (above - below) * part if part < 0.5 else above - (above - below) * (1 - part)


@kernel(fastmath={"reassoc", "nsz"})
def _moments(values: np.ndarray, centre: float) -> tuple[float, float, float, float]:
    """The mean absolute distance from `centre`, and the second to fourth moments about it."""
    absolute = second = third = fourth = 0.0
    for n in range(len(values)):
        away = values[n] - centre
        square = away * away
        absolute += abs(away)
        second += square
        third += square * away
        fourth += square * square
    return absolute / len(values), second / len(values), third / len(values), fourth / len(values)
