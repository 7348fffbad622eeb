"""Whether a scan's values are Hounsfield units, by what its file says and by the values themselves."""

import numpy as np

from cavum.errors import UnsuitableError
from cavum.volume import PADDING_BELOW_HU, Scan

AIR_BELOW_HU = -500
"""Air is told from tissue here, so a display window must reach this low."""

_SAMPLE_VOXELS = 200_000
_OFFSET_PADDING = (-2000 + 1024, -1500 + 1024)


def require_hounsfield(scan: Scan) -> None:
    """Raise `UnsuitableError`, with the reason, unless the values are Hounsfield units in which air can be seen."""
    if reason := why_not_hounsfield(scan):
        name = f"The scan ({scan.source})" if scan.source else "The scan"
        raise UnsuitableError(f"{name} cannot be measured: {reason}. Give a CT in Hounsfield units, best as DICOM.")


def why_not_hounsfield(scan: Scan) -> str | None:
    """A clause such as "it is an MRI", or None for a scan in Hounsfield units."""
    if scan.not_hu:
        return scan.not_hu
    if scan.modality not in ("CT", "OT", None):
        return f"its modality is {scan.modality}, not CT"
    if scan.window_hu:
        if scan.window_hu[0] <= AIR_BELOW_HU:
            return None
        return (
            f"its pictures were exported with a window that ends at {scan.window_hu[0]:g} HU, "
            f"and telling air from tissue takes one that reaches down to {AIR_BELOW_HU} HU"
        )
    stride = max(int((scan.array.size / _SAMPLE_VOXELS) ** (1 / 3)), 1)
    sample = scan.array[::stride, ::stride, ::stride]
    return _judge_values(sample[sample > PADDING_BELOW_HU].astype(np.float32), declared_ct=scan.modality == "CT")


def _judge_values(values: np.ndarray, *, declared_ct: bool) -> str | None:
    """In a CT, air lies near -1000, fat near -100 and most other tissue near 0. A small crop may hold no air."""
    if not values.size or values.min() == values.max():
        return "it is blank"
    lowest, highest = float(values.min()), float(values.max())
    span = f"its values run from {lowest:.4g} to {highest:.4g}"
    if lowest >= -50 and highest <= 50 and (lowest < 0 or highest <= 3):
        return f"{span}, so it was rescaled or normalised"
    if lowest in _OFFSET_PADDING:
        values = values[values > lowest]
    low = np.quantile(values, 0.002)
    if low < AIR_BELOW_HU:
        if declared_ct or _share(values[values > -400], -200, 200) > 0.15:
            return None
        return "its soft tissue does not lie near 0, as in a cone-beam CT, whose grey values are not HU"
    if low > -100 and _share(values[values > 400], 880, 1150) > 0.5:
        return f"{span} with soft tissue near 1024, so they seem to be offset by 1024"
    if low > -30:
        if lowest >= 0 and highest <= 255:
            return f"{span}, as in an 8-bit picture, a mask, a PET scan or a perfusion map"
        return f"{span} with none as low as air or fat, as in an MRI or a PET scan"
    if np.mean(values == lowest) > 0.02:
        return f"its values were clipped at {lowest:.4g}, so air cannot be told from tissue"
    if not declared_ct and _share(values, -200, 200) < 0.5:
        return f"{span} and show neither air nor soft tissue"
    return None


def _share(values: np.ndarray, low: float, high: float) -> float:
    return np.count_nonzero((values >= low) & (values <= high)) / max(values.size, 1)
