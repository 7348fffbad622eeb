"""Reading a scan, whatever its format."""

from pathlib import Path

from cavum.io.options import ScanOptions
from cavum.io.volumes import read_volume
from cavum.volume import Scan

__all__ = ["ScanOptions", "read_scan"]


def read_scan(source: str | Path | Scan, options: ScanOptions | None = None, *, job: str | None = None) -> Scan:
    """The scan with its stored axes and values."""
    if isinstance(source, Scan):
        return source
    return Scan(*read_volume(Path(source)))
