"""Reading a scan, whatever its format."""

from pathlib import Path

import numpy as np

from cavum.errors import InputError
from cavum.io.options import ScanOptions
from cavum.io.pictures import read_pictures
from cavum.io.shear import unsheared
from cavum.io.sources import is_volume_file, readable, slices_at
from cavum.io.volumes import read_volume, volume_format
from cavum.volume import PADDING_HU, Scan

__all__ = ["ScanOptions", "read_scan"]


def read_scan(source: str | Path | Scan, options: ScanOptions | None = None, *, job: str | None = None) -> Scan:
    """A DICOM folder, zip or file, a NIfTI, NRRD or MHA file, or a stack of pictures, on an orthogonal grid.

    A regular grid keeps its stored axes and values; any other is resampled, and `warnings` says so. Scans that are not
    CT are read too: `cavum.io.hounsfield` tells them apart. `job="sinus"` prefers a thin series of the head.
    """
    if isinstance(source, Scan):
        return source
    path, options = readable(source), options or ScanOptions()
    if is_volume_file(path):
        return _read_volume_file(path, options)
    with slices_at(path, options) as found:
        if isinstance(found, list):
            return read_pictures(path, found, options)
        from cavum.io.dicom.choice import choose_series
        from cavum.io.dicom.scan import read_series

        series, _ = choose_series(path, found, options.series, job)
        return read_series(path, found, series)


def _read_volume_file(path: Path, options: ScanOptions) -> Scan:
    volume = read_volume(path, options.transform)
    if len(volume.layers) > 1:
        raise InputError(
            f"{path} holds {len(volume.layers)} volumes (time points or channels). Save the one you want by itself."
        )
    array, warnings = volume.layers[0], volume.warnings
    if array.dtype.kind == "f" and not (finite := np.isfinite(array)).all():
        array[~finite] = PADDING_HU
        warnings += (f"{np.count_nonzero(~finite):,} voxels are not numbers and count as outside the field of view.",)
    return unsheared(path, Scan(array, volume.grid, warnings=warnings, source=f"{volume_format(path)} file"))
