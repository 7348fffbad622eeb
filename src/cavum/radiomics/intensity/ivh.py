"""The intensity-volume histogram (El Naqa 2009): the share of the region that reaches each intensity."""

import math

import numpy as np

from cavum.radiomics.settings import Settings

_ARBITRARY_UNIT_BINS = 1000


def ivh_features(values: np.ndarray, bounds: tuple[float | None, float | None], settings: Settings) -> dict[str, float]:
    """`bounds` are the re-segmentation range, where it is known. The intensity axis is one of the standard's three.

    Whole numbers are taken as they are; with `ivhBinWidth` the axis holds bin centres; otherwise bin numbers.
    """
    values = np.sort(values).astype(np.float64)
    low, high = (float(found if bound is None else bound) for bound, found in zip(bounds, values[[0, -1]], strict=True))
    if settings.ivh_bin_width:
        step = settings.ivh_bin_width
        values = low + (np.floor((values - low) / step) + 0.5) * step
    elif settings.ivh_bin_count or not np.array_equal(values, np.rint(values)):
        count = settings.ivh_bin_count or _ARBITRARY_UNIT_BINS
        values = np.minimum(np.floor(count * (values - values[0]) / (np.ptp(values) or 1)) + 1, count)
        step, low, high = 1.0, 1.0, float(count)
    else:
        step = 1.0

    def volume_at(intensity_share: float) -> float:
        return 1 - int(values.searchsorted(low + intensity_share * (high - low))) / len(values)

    def intensity_at(percent: int) -> float:
        """The lowest intensity that at most this share of the volume reaches."""
        return float(values[math.ceil(len(values) * (100 - percent) / 100) - 1]) + step

    return {
        "VolumeAtIntensity10": volume_at(0.1),
        "VolumeAtIntensity90": volume_at(0.9),
        "IntensityAtVolume10": intensity_at(10),
        "IntensityAtVolume90": intensity_at(90),
        "VolumeDifference": volume_at(0.1) - volume_at(0.9),
        "IntensityDifference": intensity_at(10) - intensity_at(90),
    }
