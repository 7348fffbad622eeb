"""One series as a scan."""

from pathlib import Path

from cavum.io.dicom.series import Contents, Series
from cavum.io.dicom.units import why_not_hu
from cavum.io.dicom.values import read_values
from cavum.io.stacking import regular_array
from cavum.volume import Scan


def read_series(path: Path, contents: Contents, series: Series) -> Scan:
    contents.check_readable(path, series)
    stack = series.stack
    return Scan(
        regular_array(stack, read_values(series.frames, is_ct=series.modality == "CT")),
        stack.grid,
        modality=series.modality,
        not_hu=why_not_hu(series),
        slice_mm=stack.slice_mm,
        warnings=series.warnings,
        source=f"DICOM {series.title}",
        uids=frozenset({series.uid, series.header.code("FrameOfReferenceUID")} - {""}),
    )
