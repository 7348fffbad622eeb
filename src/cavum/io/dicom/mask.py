"""A DICOM file as a mask."""

import warnings
from pathlib import Path

from cavum.errors import InputError
from cavum.io.dicom.elements import damaged, parsing
from cavum.io.dicom.headers import is_dicom, read_header
from cavum.io.dicom.rtstruct import read_rtstruct
from cavum.io.dicom.seg import read_seg
from cavum.io.folders import File
from cavum.io.segments import Segment
from cavum.volume import Grid


def read_dicom_segments(path: Path, grid: Grid | None) -> list[Segment]:
    file = File(path)
    with parsing(file), warnings.catch_warnings(action="ignore"), file.open() as stream:
        header = read_header(file, stream) if is_dicom(stream) else None
        modality = header and header.code("Modality")
        if header and modality == "SEG":
            if header.pixels_at is None:
                raise damaged(path)
            return read_seg(header, grid)
        if modality == "RTSTRUCT":
            if grid is None:
                raise InputError(
                    f"{path} holds contours, which need a grid. Give the scan that they were drawn on; "
                    "for `cavum evaluate`, list both in a data set."
                )
            return read_rtstruct(path, grid)
    raise InputError(f"{path} is not a mask. Give a NIfTI, NRRD or MHA file, a DICOM SEG or an RTSTRUCT.")
