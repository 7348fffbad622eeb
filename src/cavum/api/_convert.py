"""`cavum convert`."""

from pathlib import Path

from cavum.io.output import refuse_overwrite
from cavum.io.scans import ScanOptions, read_scan
from cavum.io.volumes import check_image_name, write_image
from cavum.volume import Scan


def convert(
    scan: str | Path | Scan, output: str | Path, options: ScanOptions | None = None, *, job: str | None = None
) -> Scan:
    """Write any scan as NIfTI, NRRD or MHA on a regular orthogonal grid, and return it."""
    check_image_name(Path(output))
    refuse_overwrite([Path(output)], [scan])
    image = read_scan(scan, options, job=job)
    write_image(image, output)
    return image
