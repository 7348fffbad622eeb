from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from cavum.api._export import export, export_slicer, exported_names, remove_exports, source_for
from cavum.io.hounsfield import require_hounsfield
from cavum.io.output import refuse_file, refuse_overwrite, remove, write_json
from cavum.io.scans import ScanOptions, read_scan
from cavum.io.volumes import write_image
from cavum.report.sinus.page import write_report
from cavum.segment.model import Model
from cavum.sinus.assess import assess
from cavum.sinus.change import Earlier, with_change
from cavum.sinus.result import SinusResult
from cavum.volume import Scan

if TYPE_CHECKING:
    from cavum.io.dicom.source import Source

_MASKS = ("sinuses", "airway")
_FILES = ("result.json", "report.html", "airway.nii.gz", "sinuses.nii.gz")


def sinus(
    scan: str | Path | Scan,
    output: str | Path | None = None,
    *,
    previous: str | Path | Scan | SinusResult | None = None,
    model: str | Path | Model = "sinus",
    dicom: bool = False,
    slicer: bool = False,
    options: ScanOptions | None = None,
) -> SinusResult:
    """Score the paranasal sinuses of a head CT, and write the report, the masks and the meshes to the folder `output`.

    `previous` is an earlier scan of the same patient, its result, or its `result.json`: it adds the change per region.
    `dicom` also writes the result as SEG and SR, and `slicer` the masks as 3D Slicer segmentations.
    """
    if output is not None:
        refuse_file(Path(output))
        earlier_result = Path(previous, "result.json") if isinstance(previous, str | Path) else None
        refuse_overwrite(
            (Path(output, name) for name in (*_FILES, *exported_names(*_MASKS))), [scan, previous, earlier_result]
        )
    source = source_for(scan, output, options, "sinus") if dicom else None
    loaded = Model.load(model)
    earlier = None if previous is None else _earlier(previous, loaded)
    image = read_scan(scan, options, job="sinus")
    require_hounsfield(image)
    result = assess(image, loaded)
    if earlier is not None:
        result = replace(result, findings=with_change(result.findings, earlier))
    if output is not None:
        write_views(result, Path(output), source=source, slicer=slicer)
    return result


def write_views(result: SinusResult, folder: Path, *, source: Source | None = None, slicer: bool = False) -> None:
    """An earlier run's results go first, and the new `result.json` comes last. A `source` adds DICOM."""
    for name in _FILES[:2]:
        remove(folder / name)
    remove_exports(folder, *_MASKS)
    write_image(result.airway, folder / "airway.nii.gz")
    write_image(result.sinuses, folder / "sinuses.nii.gz")
    write_report(result, folder)
    if slicer:
        export_slicer({"sinuses": result.sinuses, "airway": result.airway}, folder)
    if source is not None:
        export(result, source, folder)
    write_json(folder / "result.json", result.findings.document())


def _earlier(previous: str | Path | Scan | SinusResult, model: Model) -> Earlier:
    if isinstance(previous, str | Path):
        stored = Path(previous) if Path(previous).suffix.lower() == ".json" else Path(previous, "result.json")
        if stored == Path(previous) or stored.is_file():
            return Earlier.read(stored)
    result = previous if isinstance(previous, SinusResult) else sinus(previous, model=model)
    return Earlier.of(result.findings.document())
