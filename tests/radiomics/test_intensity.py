import numpy as np
import pytest
from scipy import stats

from cavum.radiomics.intensity.quantiles import quantiles
from tests.radiomics.phantoms import SPACING_MM, blob, family, measure, tissue


@pytest.mark.parametrize("count", [2, 3, 4, 11, 31, 500, 40_000])
def test_quantiles_equal_numpys_to_the_last_bit(count):
    random, shares = np.random.default_rng(count), (0.1, 0.25, 0.5, 0.75, 0.9)
    for values in (random.normal(size=count), random.integers(0, 5, count) * 1.0, random.normal(size=count) ** 15):
        assert quantiles(values, values.min(), values.max(), shares) == np.quantile(values, shares).tolist()


def test_first_order():
    image, mask = tissue(0), blob(0)
    x = image[mask > 0].astype(float)
    p10, p25, p75, p90 = np.percentile(x, [10, 25, 75, 90])
    middle, p = x[(x >= p10) & (x <= p90)], np.unique(x // 25, return_counts=True)[1] / len(x)
    assert family(measure(image, mask, voxelArrayShift=100), "firstorder") == pytest.approx(
        {
            "10Percentile": p10,
            "90Percentile": p90,
            "Energy": ((x + 100) ** 2).sum(),
            "Entropy": stats.entropy(p, base=2),
            "InterquartileRange": p75 - p25,
            "Kurtosis": stats.kurtosis(x, fisher=False),
            "Maximum": x.max(),
            "MeanAbsoluteDeviation": np.abs(x - x.mean()).mean(),
            "Mean": x.mean(),
            "Median": np.median(x),
            "Minimum": x.min(),
            "Range": np.ptp(x),
            "RobustMeanAbsoluteDeviation": np.abs(middle - middle.mean()).mean(),
            "RootMeanSquared": np.sqrt(((x + 100) ** 2).mean()),
            "Skewness": stats.skew(x),
            "TotalEnergy": ((x + 100) ** 2).sum() * np.prod(SPACING_MM),
            "Uniformity": p @ p,
            "Variance": x.var(),
        }
    )
    assert measure(image, mask, convention="ibsi")["original_firstorder_Kurtosis"] == pytest.approx(stats.kurtosis(x))


@pytest.mark.parametrize(
    ("setting", "levels"),
    [
        ({}, [1, 2, 2, 3]),
        ({"convention": "ibsi"}, [1, 1, 2, 2]),
        ({"convention": "ibsi", "resegmentRange": [-30]}, [3, 3, 4, 4]),
        ({"binCount": 10}, [1, 2, 10, 10]),
    ],
)
def test_where_the_bins_start(setting, levels):
    image = np.array([[[20, 25], [49, 50]]], np.int16)
    found = family(measure(image, np.ones_like(image), classes=["histogram"], **setting), "histogram")
    assert [found["Minimum"], found["Mean"], found["Maximum"]] == [levels[0], np.mean(levels), levels[-1]]


def test_peaks_are_means_over_a_sphere_of_one_millilitre_within_the_scan():
    image, mask = tissue(6), blob(6, share=0.05, margin=0)
    points = np.moveaxis(np.indices(image.shape), 0, -1) * SPACING_MM
    means = np.array([image[np.linalg.norm(points - point, axis=-1) <= 6.2035].mean() for point in points[mask > 0]])
    values = image[mask > 0]
    expected = {"LocalPeak": means[values == values.max()].max(), "GlobalPeak": means.max()}
    assert family(measure(image, mask, classes=["peak"]), "peak") == pytest.approx(expected)


def test_intensity_volume_histogram_of_the_numbers_1_to_100():
    image = np.arange(1, 101, dtype=np.int16).reshape(4, 5, 5)
    found = family(measure(image, np.ones_like(image), classes=["ivh"]), "ivh")
    assert found == pytest.approx(
        {
            "VolumeAtIntensity10": 0.9,
            "VolumeAtIntensity90": 0.1,
            "VolumeDifference": 0.8,
            "IntensityAtVolume10": 91,
            "IntensityAtVolume90": 11,
            "IntensityDifference": 80,
        }
    )
