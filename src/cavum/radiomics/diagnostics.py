"""The `diagnostics_` entries that PyRadiomics returns before the features, under its keys and in its order."""

import hashlib
import platform
import sys
from typing import Any

import numpy as np
import SimpleITK as sitk

from cavum import __version__
from cavum.radiomics.prepare import Prepared
from cavum.radiomics.regions import Choice, Region
from cavum.radiomics.settings import Settings
from cavum.radiomics.shape.axes import centre_and_covariance
from cavum.volume import Grid, Scan
from cavum.volume.itk import to_itk


def diagnostics(scan: Scan, choice: Choice, prepared: Prepared, settings: Settings) -> dict[str, Any]:
    """Entries that take a pass over the whole scan or mask are None, unless `additionalInfo` was set to true."""
    assert isinstance(choice.region, Region) and choice.layer is not None
    full, canvas = bool(settings.additional_info), prepared.canvas
    axes = 2 if canvas.flat else 3
    document = settings.to_document()

    def frame(grid: Grid) -> dict[str, Any]:
        return {"Spacing": tuple(grid.spacing_mm[::-1].tolist()[:axes]), "Size": grid.shape[::-1][:axes]}

    def mask(region: Region) -> dict[str, Any]:
        starts = [part.start for part in region.box]
        centre = centre_and_covariance(region.inside)[0] + starts
        return frame(region.grid) | {
            "BoundingBox": (*starts[::-1][:axes], *region.inside.shape[::-1][:axes]),
            "VoxelNum": int(np.count_nonzero(region.inside)),
            "VolumeNum": _pieces(region) if full else None,
            "CenterOfMassIndex": tuple(centre[::-1].tolist()[:axes]),
            "CenterOfMass": tuple(region.grid.to_points(centre).tolist()[:axes]),
        }

    def with_values(region: Region) -> dict[str, Any]:
        return mask(region) | _summary(canvas.take(region.box)[region.inside])

    groups = {
        "Versions": {
            "PyRadiomics": f"cavum {__version__}",
            "Numpy": np.__version__,
            "SimpleITK": sitk.__version__,
            "PyWavelet": getattr(sys.modules.get("pywt"), "__version__", None)
            if "Wavelet" in settings.image_types
            else None,
            "Python": platform.python_version(),
        },
        "Configuration": {
            "Settings": document["setting"] | {"label": choice.label},
            "EnabledImageTypes": document["imageType"],
        },
        "Image-original": {"Hash": _hash(scan.array) if full else None, "Dimensionality": f"{axes}D"}
        | frame(scan.grid)
        | (_summary(scan.array) if full else dict.fromkeys(("Mean", "Minimum", "Maximum"))),
        "Mask-original": {"Hash": _hash(choice.layer.array.astype(np.uint32)) if full else None} | mask(choice.region),
    }
    if settings.spacing_mm:
        groups["Image-interpolated"] = frame(canvas.grid) | _summary(canvas.convert(canvas.array))
        groups["Mask-interpolated"] = with_values(prepared.outline)
    if prepared.measured is not prepared.outline:
        groups["Mask-resegmented"] = with_values(prepared.measured)
    return {f"diagnostics_{group}_{name}": value for group, part in groups.items() for name, value in part.items()}


def _summary(values: np.ndarray) -> dict[str, Any]:
    return {
        "Mean": float(values.mean(dtype=np.float64)),
        "Minimum": float(values.min()),
        "Maximum": float(values.max()),
    }


def _hash(array: np.ndarray) -> str:
    return hashlib.sha1(np.ascontiguousarray(array).data, usedforsecurity=False).hexdigest()


def _pieces(region: Region) -> int:
    labelling = sitk.ConnectedComponentImageFilter()
    labelling.FullyConnectedOn()
    labelling.Execute(to_itk(region.inside, region.grid))
    return labelling.GetObjectCount()
