"""One series as a scan."""

from pathlib import Path

from cavum.io.dicom.series import Contents, Series
from cavum.io.dicom.units import why_not_hu
from cavum.io.dicom.values import read_values
from cavum.io.limits import check_voxels
from cavum.io.stacking import regular_array
from cavum.volume import Scan


def read_series(path: Path, contents: Contents, series: Series) -> Scan:
    contents.check_intact(series)
    stack = series.stack
    check_voxels(f"{path}, {series.title},", stack.grid.shape)
    return Scan(
        regular_array(stack, read_values(series.frames, is_ct=series.modality == "CT")),
        stack.grid,
        modality=series.modality,
        not_hu=why_not_hu(series),
        slice_mm=stack.slice_mm,
        warnings=series_warnings(series),
        source=f"DICOM {series.title}",
    )


def series_warnings(series: Series) -> tuple[str, ...]:
    if series.parts == 1:
        return series.stack.warnings
    split = (
        f"The DICOM series holds {series.parts} phases or geometries, of which {series.id} is one. --series chooses."
    )
    return (split, *series.stack.warnings)
