"""Reading a scan, whatever its format. A format's libraries are imported only when a file needs them."""

from pathlib import Path
from typing import TYPE_CHECKING

from cavum.errors import SettingsError
from cavum.io.options import ScanOptions
from cavum.io.pictures import read_pictures
from cavum.io.sources import is_volume_file, readable, slices_at
from cavum.volume import Scan

if TYPE_CHECKING:
    from cavum.io.dicom.source import Source

__all__ = ["ScanOptions", "read_scan", "read_source"]


def read_scan(source: str | Path | Scan, options: ScanOptions | None = None, *, job: str | None = None) -> Scan:
    """A DICOM folder, zip or file, a NIfTI, NRRD or MHA file, or a stack of pictures, on an orthogonal grid.

    A regular grid keeps its stored axes and values; any other is resampled, and `warnings` says so. Scans that are not
    CT are read too: `cavum.io.hounsfield` tells them apart. `job="sinus"` prefers a thin series of the head.
    """
    if isinstance(source, Scan):
        return source
    path, options = readable(source), options or ScanOptions()
    if is_volume_file(path):
        from cavum.io.volumes import read_volume_scan

        return read_volume_scan(path, options.transform)
    with slices_at(path, options) as found:
        if isinstance(found, list):
            return read_pictures(path, found, options)
        from cavum.io.dicom.choice import choose_series
        from cavum.io.dicom.scan import read_series

        series, _ = choose_series(path, found, options.series, job)
        return read_series(path, found, series)


def read_source(source: str | Path | Scan, options: ScanOptions | None = None, *, job: str | None = None) -> "Source":
    """The DICOM series that `read_scan` reads with the same arguments, without its pixels."""
    from cavum.io.dicom.choice import choose_series
    from cavum.io.dicom.source import source_of

    if not isinstance(source, Scan) and not is_volume_file(path := readable(source)):
        options = options or ScanOptions()
        with slices_at(path, options) as found:
            if not isinstance(found, list):
                return source_of(path, choose_series(path, found, options.series, job)[0])
    name = "A loaded scan" if isinstance(source, Scan) else source
    raise SettingsError(f"{name} is not DICOM, and a DICOM result must refer to its slices. Give the DICOM files.")
