"""First-order statistics of a region's intensities, and the same of its grey levels: the intensity histogram."""

import math

import numpy as np

from cavum.compiled import kernel
from cavum.radiomics.entropy import entropy
from cavum.radiomics.intensity.quantiles import quantiles
from cavum.radiomics.settings import Settings


def first_order(
    values: np.ndarray, extremes: tuple[float, float], counts: np.ndarray, voxel_mm3: float, settings: Settings
) -> dict[str, float]:
    """`counts` are the voxels per grey level."""
    found = _statistics(values, *extremes, counts, settings.convention == "ibsi")
    mean_square = found["Variance"] + (found["Mean"] + settings.voxel_array_shift) ** 2
    found["Energy"] = mean_square * len(values)
    found["TotalEnergy"] = found["Energy"] * voxel_mm3
    found["RootMeanSquared"] = math.sqrt(mean_square)
    found["StandardDeviation"] = math.sqrt(found["Variance"])
    return found


def histogram(counts: np.ndarray) -> dict[str, float]:
    """Of several modes, the one nearest the mean counts, and of two such the lower."""
    levels = np.repeat(np.arange(float(len(counts))), counts.astype(np.intp))
    found = _statistics(levels, levels.item(0), levels.item(-1), counts, True)
    modes = np.flatnonzero(counts == counts.max())
    gradient = np.gradient(counts[1:]) if len(counts) > 2 else np.zeros(1)
    return found | {
        "Mode": float(modes[np.abs(modes - found["Mean"]).argmin()]),
        "MaximumGradient": float(gradient.max()),
        "MaximumGradientLevel": float(gradient.argmax() + 1),
        "MinimumGradient": float(gradient.min()),
        "MinimumGradientLevel": float(gradient.argmin() + 1),
    }


def _statistics(
    values: np.ndarray, lowest: float, highest: float, counts: np.ndarray, excess_kurtosis: bool
) -> dict[str, float]:
    mean = float(values.sum()) / len(values)
    p10, p25, median, p75, p90 = quantiles(values, lowest, highest, (0.1, 0.25, 0.5, 0.75, 0.9))
    deviation, variance, third, fourth, from_median, robust = _moments(values, mean, median, p10, p90)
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
        "RobustMeanAbsoluteDeviation": robust,
        "MedianAbsoluteDeviation": from_median,
        "CoefficientOfVariation": math.sqrt(variance) / mean if mean else math.nan,
        "QuartileCoefficientOfDispersion": (p75 - p25) / (p75 + p25) if p75 + p25 else math.nan,
        "Entropy": entropy(counts),
        "Uniformity": float(counts.dot(counts)) / len(values) ** 2,
    }


@kernel(fastmath={"reassoc", "nsz"})
def _moments(values: np.ndarray, mean: float, median: float, low: float, high: float) -> tuple[float, ...]:
    """The first four absolute or central moments, the mean distance from the median, and the robust deviation.

    The last is the mean absolute deviation of the values from `low` to `high`, around their own mean.
    """
    absolute = second = third = fourth = from_median = inner = inner_sum = robust = 0.0
    for n in range(len(values)):
        away = values[n] - mean
        square = away * away
        absolute += abs(away)
        second += square
        third += square * away
        fourth += square * square
        from_median += abs(values[n] - median)
        kept = 1.0 if (values[n] >= low) & (values[n] <= high) else 0.0
        inner += kept
        inner_sum += kept * away
    inner_mean = mean + inner_sum / inner
    for n in range(len(values)):
        robust += abs(values[n] - inner_mean) if (values[n] >= low) & (values[n] <= high) else 0.0
    count = len(values)
    return absolute / count, second / count, third / count, fourth / count, from_median / count, robust / inner
