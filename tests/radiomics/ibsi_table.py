"""Which of Cavum's features each row of the standard's table is."""

import csv

from cavum.radiomics import catalogue


def _pairs(text):
    return dict(pair.split(":") for pair in text.split())


_STATISTICS = _pairs("""
    mean:Mean variance:Variance skewness:Skewness kurtosis:Kurtosis median:Median minimum:Minimum p10:10Percentile
    p90:90Percentile maximum:Maximum iqr:InterquartileRange range:Range mean_absolute_dev:MeanAbsoluteDeviation
    robust_mean_absolute_dev:RobustMeanAbsoluteDeviation median_absolute_dev:MedianAbsoluteDeviation
    coef_of_variation:CoefficientOfVariation quartile_coef_dispersion:QuartileCoefficientOfDispersion
""")
_BY_LABEL = {
    ("morph", "shape"): _pairs("""
        volume:MeshVolume approx_volume:VoxelVolume area:SurfaceArea surface_volume_ratio:SurfaceVolumeRatio
        comp_1:Compactness1 comp_2:Compactness2 sph_dispr:SphericalDisproportion sphericity:Sphericity
        asphericity:Asphericity max_3d_diam:Maximum3DDiameter pca_major:MajorAxisLength pca_minor:MinorAxisLength
        pca_least:LeastAxisLength pca_elongation:Elongation pca_flatness:Flatness
    """),
    ("loc_int", "peak"): _pairs("local_peak:LocalPeak global_peak:GlobalPeak"),
    ("stat", "firstorder"): _STATISTICS | _pairs("energy:Energy root_mean_square:RootMeanSquared"),
    ("int", "histogram"): _pairs("quartile_coef_dispersion:QuartileCoefficientOfDispersion"),
    ("int_hist", "histogram"): _STATISTICS
    | _pairs("""
        mode:Mode entropy:Entropy uniformity:Uniformity max_gradient:MaximumGradient min_gradient:MinimumGradient
        max_gradient_intensity:MaximumGradientLevel min_gradient_intensity:MinimumGradientLevel
    """),
    ("int_vol_hist", "ivh"): _pairs("""
        volume_at_intensity10:VolumeAtIntensity10 volume_at_intensity90:VolumeAtIntensity90
        intensity_at_volume10:IntensityAtVolume10 intensity_at_volume90:IntensityAtVolume90
        volume_at_intensity_difference:VolumeDifference intensity_at_volume_difference:IntensityDifference
    """),
    ("cm", "glcm"): _pairs("""
        joint_maximum:MaximumProbability joint_average:JointAverage joint_variance:SumSquares
        joint_entropy:JointEntropy difference_average:DifferenceAverage difference_variance:DifferenceVariance
        difference_entropy:DifferenceEntropy sum_average:SumAverage sum_variance:SumVariance sum_ENTROPY:SumEntropy
        uniformity:JointEnergy contrast:Contrast dissimilarity:Dissimilarity inverse_difference:Id
        inverse_difference_normalised:Idn inverse_difference_moment:Idm inverse_difference_moment_normalised:Idmn
        inverse_variance:InverseVariance correlation:Correlation autocorrelation:Autocorrelation
        cluster_tendency:ClusterTendency cluster_shade:ClusterShade cluster_prominence:ClusterProminence
        information_corr_1:Imc1 information_corr_2:Imc2
    """),
    ("ngtdm", "ngtdm"): {name.lower(): name for name in catalogue.NGTDM},
}
_NAMES = {
    f"{prefix}_{label}": f"{family}_{name}"
    for (prefix, family), names in _BY_LABEL.items()
    for label, name in names.items()
}
# The four families of emphases are listed in one order by the standard.
_ORDER = (0, 1, 2, 3, 4, 5, 6, 7, 8, 12, 9, 13, 14, 10, 11, 15)
_IN_ORDER = {
    "rlm": [f"glrlm_{catalogue.GLRLM[n]}" for n in _ORDER],
    "szm": [f"glszm_{catalogue.GLSZM[n]}" for n in _ORDER],
    "dzm": [f"gldzm_{catalogue.GLDZM[n]}" for n in _ORDER],
    "ngldm": [*(f"gldm_{catalogue.GLDM[n]}" for n in _ORDER), "gldm_DependenceEnergy"],
}


def published(data, dataset, aggregations):
    """(column or None if not built, value or None if not published, tolerance) for each row."""
    with (data / "radiomics/ibsi1_reference/ibsi1_reference_values.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["dataset"] == dataset and row["aggregation"] in aggregations]
    remaining = {family: iter(names) for family, names in _IN_ORDER.items()}
    for row in rows:
        name = (
            next(remaining[row["family"]]) if row["family"] in remaining else _NAMES.get(row["label"] + row["percent"])
        )
        yield name and f"original_{name}", float(row["value"]) if row["value"] else None, float(row["tolerance"] or 0)
