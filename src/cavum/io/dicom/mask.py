"""A DICOM file as a mask."""

import warnings
from pathlib import Path

from cavum.errors import InputError
from cavum.io.dicom.elements import damaged, parsing
from cavum.io.dicom.headers import Header, is_dicom, read_header
from cavum.io.dicom.rtstruct import read_rtstruct
from cavum.io.dicom.seg import read_seg
from cavum.io.folders import File
from cavum.io.segments import Segment
from cavum.volume import Grid


def read_dicom_segments(path: Path, grid: Grid | None, uids: frozenset[str]) -> list[Segment]:
    """`uids` are the scan's, if it has any."""
    file = File(path)
    with parsing(file), warnings.catch_warnings(action="ignore"), file.open() as stream:
        header = read_header(file, stream) if is_dicom(stream) else None
        modality = header and header.code("Modality")
        if header and uids and modality in ("SEG", "RTSTRUCT"):
            _check_drawn_on(header, uids)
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


def _check_drawn_on(header: Header, uids: frozenset[str]) -> None:
    """Coordinates of two frames of reference are unrelated, however well they overlap.

    Naming the scan's series is enough, since some programs make the frame of reference up.
    """
    keywords = ("ReferencedFrameOfReferenceSequence", "ReferencedSeriesSequence")
    elements = (element for key in keywords for item in header.dataset.get(key, ()) for element in item.iterall())
    named = {str(one.value) for one in elements if one.keyword in ("FrameOfReferenceUID", "SeriesInstanceUID")}
    if (named := {*named, header.code("FrameOfReferenceUID")} - {""}) and named.isdisjoint(uids):
        raise InputError(
            f"{header.file} was drawn on another examination or patient: it names neither the scan's series nor its "
            "frame of reference. Give the scan that it was drawn on. If only an anonymiser changed the UIDs, "
            "`cavum convert` the scan first."
        )
