import pytest

from cavum.radiomics import RadiomicsFeatureExtractor
from tests.radiomics.ibsi_table import published

LINEAR = {"resampledPixelSpacing": [2, 2, 2], "interpolator": "sitkLinear"}
CONFIGURATIONS = {
    "digital_phantom": {"binWidth": 1},
    "config_A": {"binWidth": 25, "resegmentRange": [-500, 400]},
    "config_B": LINEAR | {"resampledPixelSpacing": [2, 2, 0], "binCount": 32, "resegmentRange": [-500, 400]},
    "config_C": LINEAR | {"binWidth": 25, "resegmentRange": [-1000, 400], "ivhBinWidth": 2.5},
    "config_D": LINEAR | {"binCount": 32, "resegmentSigma": 3},
    "config_E": {
        "resampledPixelSpacing": [2, 2, 2],
        "binCount": 32,
        "resegmentRange": [-1000, 400],
        "resegmentSigma": 3,
        "ivhBinCount": 1000,
    },
}
MERGED = {"weightingNorm": "no_weighting"}
AGGREGATIONS = {
    "3D averaged": ({}, ("", "3D", "3D, averaged")),
    "3D merged": (MERGED, ("3D, merged",)),
    "2.5D averaged": ({"force2D": True}, ("", "2.5D", "2.5D, direction-merged")),
    "2.5D merged": (MERGED | {"force2D": True}, ("2.5D, merged",)),
}
CASES = [
    (dataset, aggregation)
    for dataset in CONFIGURATIONS
    for aggregation in AGGREGATIONS
    if dataset == "digital_phantom" or aggregation.startswith("2.5D") == (dataset in ("config_A", "config_B"))
]


@pytest.mark.parametrize(("dataset", "aggregation"), CASES)
def test_every_built_feature_is_within_the_published_tolerance(data, dataset, aggregation):
    setting, rows = AGGREGATIONS[aggregation]
    folder = data / "radiomics" / ("ibsi1_digital_phantom" if dataset == "digital_phantom" else "ibsi1_ct_phantom")
    extractor = RadiomicsFeatureExtractor(convention="ibsi", **CONFIGURATIONS[dataset], **setting)
    found = extractor.execute(folder / "phantom.nii.gz", folder / "mask.nii.gz")
    compared = [row for row in published(data, dataset, rows) if row[0] and row[1] is not None]
    # The published values have three significant digits, so one that agrees at that precision is as close as can be.
    missed = {
        name: (float(found[name]), value, tolerance)
        for name, value, tolerance in compared
        if not (abs(found[name] - value) <= tolerance or float(f"{found[name]:.3g}") == value)
    }
    assert len(compared) >= 41
    assert not missed


def test_159_of_the_169_standardised_features_are_built(data):
    names = [name for name, _, _ in published(data, "digital_phantom", AGGREGATIONS["3D averaged"][1])]
    assert (len(set(names) - {None}), len(names)) == (159, 169)
