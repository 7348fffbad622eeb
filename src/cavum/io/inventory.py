"""What a path holds, series by series, and which series would be read."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from cavum.errors import InputError
from cavum.io.hounsfield import why_not_hounsfield
from cavum.io.options import ScanOptions
from cavum.io.scans import read_scan
from cavum.io.sources import is_volume_file, readable, slices_at
from cavum.volume import Grid, Scan

if TYPE_CHECKING:
    from cavum.io.dicom.series import Contents, Series


@dataclass(frozen=True)
class SeriesInfo:
    """`grid` is the one that reading would give. It is None where `unusable` says what the series is instead."""

    id: str
    description: str
    modality: str | None
    images: int
    uid: str | None = None
    kernel: str | None = None
    unusable: str | None = None
    grid: Grid | None = None
    slice_mm: float | None = None
    not_hu: str | None = None
    warnings: tuple[str, ...] = ()

    def to_json(self) -> dict[str, object]:
        """Size, spacing and direction are in SimpleITK's order: columns, rows, slices."""
        geometry = self.grid and {
            "size": list(self.grid.shape[::-1]),
            "spacing_mm": self.grid.spacing_mm[::-1].tolist(),
            "origin_mm": self.grid.origin_mm.tolist(),
            "direction": (self.grid.direction[:, ::-1] + 0.0).ravel().tolist(),
        }
        return {**vars(self), "grid": geometry, "warnings": list(self.warnings)}


@dataclass(frozen=True)
class Choice:
    series: str
    reason: str


@dataclass(frozen=True)
class Inventory:
    """`chosen` is what most commands read, and `chosen_for_sinus` what the sinus job reads.

    `refusal` is the error that reading `chosen` would end in, as far as the headers show it.
    """

    series: tuple[SeriesInfo, ...]
    chosen: Choice
    chosen_for_sinus: Choice
    warnings: tuple[str, ...] = ()
    refusal: str | None = None

    def to_json(self) -> dict[str, object]:
        return {
            "format_version": 1,
            "series": [series.to_json() for series in self.series],
            "chosen": vars(self.chosen),
            "chosen_for_sinus": vars(self.chosen_for_sinus),
            "warnings": list(self.warnings),
            "refusal": self.refusal,
        }


def take_inventory(source: str | Path | Scan, options: ScanOptions) -> Inventory:
    """Of DICOM only the headers are read."""
    if not isinstance(source, Scan) and not is_volume_file(path := readable(source)):
        with slices_at(path, options) as found:
            if not isinstance(found, list):
                return _of_dicom(path, found, options)
    scan = read_scan(source, options)
    only = SeriesInfo(
        "1",
        scan.source,
        scan.modality,
        scan.grid.shape[0],
        grid=scan.grid,
        slice_mm=scan.slice_mm,
        not_hu=why_not_hounsfield(scan),
        warnings=scan.warnings,
    )
    choice = Choice(only.id, "it is the only scan")
    return Inventory((only,), choice, choice)


def _of_dicom(path: Path, contents: "Contents", options: ScanOptions) -> Inventory:
    from cavum.io.dicom.choice import choose_series

    chosen = [choose_series(path, contents, options.series, job) for job in (None, "sinus")]
    usual, for_sinus = (Choice(series.id, reason) for series, reason in chosen)
    warnings = tuple(f"{file} is empty, truncated or damaged." for file in contents.broken)
    inventory = Inventory(tuple(map(_of_series, contents.series)), usual, for_sinus, warnings)
    try:
        contents.check_readable(path, chosen[0][0])
    except InputError as error:
        return replace(inventory, refusal=str(error))
    return inventory


def _of_series(series: "Series") -> SeriesInfo:
    from cavum.io.dicom.units import why_not_hu

    identity = (series.id, series.description, series.modality, len(series.frames), series.uid)
    if series.unusable:
        return SeriesInfo(*identity, unusable=series.unusable)
    return SeriesInfo(
        *identity,
        kernel=series.header.code("ConvolutionKernel") or None,
        grid=series.stack.grid,
        slice_mm=series.stack.slice_mm,
        not_hu=why_not_hu(series),
        warnings=series.warnings,
    )
