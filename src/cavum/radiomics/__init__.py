"""Radiomics features under two conventions: PyRadiomics' numbers, or the IBSI standard's.

`extract.extract` is the engine's door. In order: `regions` finds a label, `prepare` resamples and re-segments it,
`filters` derives images, `levels` bins them, and `measure` calls `shape`, `intensity` and `texture`.
"""

from typing import TYPE_CHECKING, Any

from cavum.radiomics.parameter_file import read_settings
from cavum.radiomics.settings import Settings

if TYPE_CHECKING:
    from cavum.radiomics.featureextractor import RadiomicsFeatureExtractor

__all__ = ["RadiomicsFeatureExtractor", "Settings", "read_settings"]


def __getattr__(name: str) -> Any:
    """The engine is imported on first use, so that settings can be read and refused without loading Numba."""
    if name != "RadiomicsFeatureExtractor":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from cavum.radiomics.featureextractor import RadiomicsFeatureExtractor

    return RadiomicsFeatureExtractor
