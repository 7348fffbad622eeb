"""Whether a scan's values are Hounsfield units."""

from cavum.errors import UnsuitableError
from cavum.volume import Scan


def require_hounsfield(scan: Scan) -> None:
    """Raise `UnsuitableError`, with the reason, unless the values are Hounsfield units."""
    if scan.not_hu or scan.array.min() > -500:
        raise UnsuitableError(f"This needs a CT in Hounsfield units: {scan.not_hu or 'no value is as low as air'}.")
