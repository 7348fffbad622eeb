"""The names of the features, by class. PyRadiomics' names wherever it has the feature."""

from functools import cache


def emphasis_names(small: str, large: str, item: str, size: str, spread: str, share: str) -> tuple[str, ...]:
    """In the order of `texture.emphases`."""
    return (
        f"{small}Emphasis",
        f"{large}Emphasis",
        f"LowGrayLevel{item}Emphasis",
        f"HighGrayLevel{item}Emphasis",
        f"{small}LowGrayLevelEmphasis",
        f"{small}HighGrayLevelEmphasis",
        f"{large}LowGrayLevelEmphasis",
        f"{large}HighGrayLevelEmphasis",
        "GrayLevelNonUniformity",
        f"{size}NonUniformity",
        "GrayLevelVariance",
        f"{spread}Variance",
        "GrayLevelNonUniformityNormalized",
        f"{size}NonUniformityNormalized",
        f"{share}Percentage",
        f"{spread}Entropy",
    )


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


GLRLM = emphasis_names("ShortRun", "LongRun", "Run", "RunLength", "Run", "Run")
GLSZM = emphasis_names("SmallArea", "LargeArea", "Zone", "SizeZone", "Zone", "Zone")
GLDZM = emphasis_names("SmallDistance", "LargeDistance", "Zone", "ZoneDistance", "ZoneDistance", "Zone")
GLDM = emphasis_names("SmallDependence", "LargeDependence", "", "Dependence", "Dependence", "Dependence")
NGTDM = _names("Busyness Coarseness Complexity Contrast Strength")
GLCM = _names("""
    Autocorrelation ClusterProminence ClusterShade ClusterTendency Contrast Correlation DifferenceAverage
    DifferenceEntropy DifferenceVariance Id Idm Idmn Idn Imc1 Imc2 InverseVariance JointAverage JointEnergy
    JointEntropy MCC MaximumProbability SumAverage SumEntropy SumSquares
""")
GLCM_SYNONYMS = {
    "Dissimilarity": "DifferenceAverage",
    "SumVariance": "ClusterTendency",
    "Homogeneity1": "Id",
    "Homogeneity2": "Idm",
}
_STATISTICS = _names("""
    10Percentile 90Percentile Entropy InterquartileRange Kurtosis Maximum MeanAbsoluteDeviation Mean Median Minimum
    Range RobustMeanAbsoluteDeviation Skewness Uniformity Variance
""")
_DISPERSION = _names("MedianAbsoluteDeviation CoefficientOfVariation QuartileCoefficientOfDispersion")
_GLDM_EXTRA = _names("GrayLevelNonUniformityNormalized DependencePercentage DependenceEnergy")

_USUAL = {
    "shape": _names("""
        Elongation Flatness LeastAxisLength MajorAxisLength Maximum2DDiameterColumn Maximum2DDiameterRow
        Maximum2DDiameterSlice Maximum3DDiameter MeshVolume MinorAxisLength Sphericity SurfaceArea
        SurfaceVolumeRatio VoxelVolume
    """),
    "shape2D": _names("""
        Elongation MajorAxisLength MaximumDiameter MeshSurface MinorAxisLength Perimeter PerimeterSurfaceRatio
        PixelSurface Sphericity
    """),
    "firstorder": (*_STATISTICS, "Energy", "RootMeanSquared", "TotalEnergy"),
    "glcm": GLCM,
    "gldm": tuple(name for name in GLDM if name not in _GLDM_EXTRA),
    "glrlm": GLRLM,
    "glszm": GLSZM,
    "ngtdm": NGTDM,
    "gldzm": GLDZM,
    "histogram": (
        *_STATISTICS,
        *_DISPERSION,
        *_names("Mode MaximumGradient MaximumGradientLevel MinimumGradient MinimumGradientLevel"),
    ),
    "ivh": _names("""
        VolumeAtIntensity10 VolumeAtIntensity90 IntensityAtVolume10 IntensityAtVolume90 VolumeDifference
        IntensityDifference
    """),
    "peak": ("LocalPeak", "GlobalPeak"),
}
_ADDED_BY_IBSI = {
    "shape": _names("Compactness1 Compactness2 SphericalDisproportion Asphericity"),
    "firstorder": _DISPERSION,
    "glcm": ("Dissimilarity", "SumVariance"),
    "gldm": _GLDM_EXTRA,
}
_ON_REQUEST = {
    "shape2D": ("SphericalDisproportion",),
    "firstorder": ("StandardDeviation",),
    "glcm": ("Homogeneity1", "Homogeneity2"),
}

CLASSES = tuple(_USUAL)
PYRADIOMICS_CLASSES = CLASSES[:8]
SHAPE_CLASSES = CLASSES[:2]


@cache
def default_features(family: str, convention: str) -> tuple[str, ...]:
    """What a class gives when no feature is named, in PyRadiomics' order: that of its `get<Name>FeatureValue`."""
    names = _USUAL[family] + (_ADDED_BY_IBSI.get(family, ()) if convention == "ibsi" else ())
    return tuple(sorted(names, key=lambda name: f"{name}FeatureValue"))


def known_features(family: str) -> tuple[str, ...]:
    return default_features(family, "ibsi") + _ON_REQUEST.get(family, ())
