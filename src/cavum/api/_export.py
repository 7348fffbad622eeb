"""A finished result for other programs: as DICOM, and as 3D Slicer segmentations."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from cavum.errors import SettingsError, UnsuitableError
from cavum.io.output import refuse_overwrite, remove
from cavum.io.scans import ScanOptions, read_source
from cavum.io.slicer import is_untouched, write_slicer
from cavum.report.dicom.colours import colour_of
from cavum.sinus.result import SinusResult
from cavum.volume import LabelMap, Scan

if TYPE_CHECKING:
    from cavum.appendix.result import AppendixResult
    from cavum.io.dicom.source import Source

REPORT = "report.sr.dcm"


def exported_names(*masks: str) -> tuple[str, ...]:
    """Every file that an export of a result with these masks may write."""
    return (REPORT, *(f"{mask}.seg.{ending}" for mask in masks for ending in ("dcm", "nrrd")))


def remove_exports(folder: Path, *masks: str) -> None:
    """An earlier patient's must not stay beside new results. A segmentation that a person saved does stay."""
    for path in (folder / name for name in exported_names(*masks)):
        if path.suffix == ".dcm" or is_untouched(path):
            remove(path)


def source_for(scan: str | Path | Scan, output: object, options: ScanOptions | None, job: str) -> Source:
    """For a job that will write DICOM. Call it before the long work, so that it refuses early."""
    if output is None:
        raise SettingsError("DICOM results need a folder to be written to. Name the output.")
    return read_source(scan, options, job=job)


def export(
    result: SinusResult | AppendixResult | LabelMap,
    scan: str | Path | Source,
    output: str | Path,
    *,
    corrected: bool = False,
    replaces: str | Path | None = None,
    options: ScanOptions | None = None,
) -> list[Path]:
    """Write a result as DICOM into the folder `output`: a SEG for each mask that is not empty, then the SR.

    `scan` and `options` are those that the result was made from. A result that records corrections is marked
    semi-automatic, as is any with `corrected`. `replaces` is the SR of an earlier result for the same series. A bare
    mask gives a SEG alone.
    """
    from cavum.report.dicom.content import Content, Mask
    from cavum.report.dicom.files import edition_after, encode, write_dataset
    from cavum.report.dicom.identity import Edition

    if isinstance(result, SinusResult):
        from cavum.report.dicom.sinus import sinus_content

        content = sinus_content(result)
    elif isinstance(result, LabelMap):
        content = Content("segment", "a given mask", {"mask": Mask(result)})
    else:
        from cavum.report.dicom.appendix import appendix_content

        content = appendix_content(result)
    if corrected:
        masks = {name: replace(mask, by_hand=True) for name, mask in content.masks.items()}
        content = replace(content, masks=masks, by_hand=True)
    source = read_source(scan, options, job=content.job) if isinstance(scan, str | Path) else scan
    segs, report = encode(content, source, Edition() if replaces is None else edition_after(Path(replaces), source))
    if not segs and report is None:
        raise UnsuitableError("The mask is empty, and a DICOM segmentation cannot be. Check the mask.")

    datasets = {f"{name}.seg.dcm": segs.get(name) for name in content.masks or [content.job]}
    files = {Path(output, name): one for name, one in (datasets | ({REPORT: report} if report else {})).items()}
    refuse_overwrite(files, [scan])
    for path in reversed(files):
        remove(path)
    written = {path: dataset for path, dataset in files.items() if dataset is not None}
    for path, dataset in written.items():
        write_dataset(dataset, path)
    return list(written)


def export_slicer(masks: Mapping[str, LabelMap], folder: Path) -> None:
    for name, labels in masks.items():
        colours = {value: colour_of(value, label) for value, label in labels.names.items()}
        write_slicer(labels, colours, folder / f"{name}.seg.nrrd")
