"""The regions whose radiomics features are extracted, and each paper's settings."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from cavum.radiomics.extract import Measurement, extract
from cavum.radiomics.settings import Settings
from cavum.volume import LabelMap, Scan
from cavum.volume.resample import resample_labels

REGIONS = {"box": "appendix box", "fluid": "luminal fluid", "appendix": "appendix"}
"""By the name in options and file names, the name in a feature table and a risk model."""

PAPER_SETTINGS = {
    # 14 shape, 18 first-order and 70 texture features.
    "box": Settings.from_document(
        {"featureClass": dict.fromkeys(["shape", "firstorder", "glcm", "glrlm", "glszm", "gldm"])}
    ),
    # 851 features, with 3D Slicer's defaults at the voxel size of the paper's scans.
    "fluid": Settings.from_document(
        {
            "setting": {"binWidth": 25, "resampledPixelSpacing": [0.68, 0.68, 2.0], "interpolator": "sitkBSpline"},
            "imageType": {"Original": {}, "Wavelet": {}},
        }
    ),
}


@dataclass(frozen=True)
class Features:
    settings: Settings
    measurement: Measurement


@dataclass(frozen=True)
class Regions:
    """Axial scans, each with a mask of a part of it. There is no `fluid` without fluid."""

    images: Mapping[str, tuple[Scan, LabelMap]]

    def features(self, region: str, settings: Settings) -> Features:
        scan, mask = self.images[region]
        mask = replace(resample_labels(mask, scan.grid), names={1: REGIONS[region]})
        return Features(settings, extract(scan, mask, settings, [1])[0])
