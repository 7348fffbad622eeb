"""`cavum features`."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from cavum import __version__
from cavum.errors import InputError, SettingsError
from cavum.io.options import ScanOptions
from cavum.io.output import refuse_overwrite
from cavum.io.rows import write_csv
from cavum.io.status import message_of, status_of
from cavum.radiomics.batch import Case, case_name, is_table, read_batch
from cavum.radiomics.extract import Measurement, check_request
from cavum.radiomics.extraction import Extraction
from cavum.radiomics.images import MaskSource, ScanSource
from cavum.radiomics.parameter_file import SettingsSource, read_settings
from cavum.radiomics.settings import Settings


@dataclass(frozen=True)
class CaseFeatures:
    """`columns` are a batch table's own cells for this case."""

    case: str
    measurements: tuple[Measurement, ...]
    columns: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class FeatureTable:
    cases: tuple[CaseFeatures, ...]
    settings: Settings
    perturbed: bool = False

    def rows(self) -> list[dict[str, object]]:
        """The CSV's rows: one per case, label and reading. `status` is `ok`, `unsuitable` or `failed`."""
        settings = json.dumps(self.settings.to_document())
        return [
            {"case": case.case, "label": one.label}
            | ({"reading": one.reading} if self.perturbed else {})
            | {"status": status_of(one.error), "message": message_of(one.error)}
            | dict(case.columns)
            | {
                "diagnostics_convention": self.settings.convention,
                "diagnostics_settings": settings,
                "diagnostics_region": one.region,
                "diagnostics_voxels": one.voxels,
                "diagnostics_warnings": " ".join(one.warnings),
                "diagnostics_software": f"cavum {__version__}",
            }
            | dict(one.features)
            for case in self.cases
            for one in case.measurements
        ]


def features(
    scan: ScanSource,
    mask: MaskSource | None = None,
    output: str | os.PathLike[str] | None = None,
    *,
    params: SettingsSource = None,
    labels: Sequence[int | str] | Literal["all"] = (),
    convention: str | None = None,
    perturbations: Sequence[str] = (),
    case: str | None = None,
    options: ScanOptions | None = None,
    align_by_index: bool = False,
    threads: int | None = None,
    progress: Callable[[CaseFeatures, int], None] | None = None,
) -> FeatureTable:
    """Radiomics features of a scan within a mask or, without a mask, of the cases of a batch table given as `scan`.

    `labels` are values or segment names. They win over a table's `Label`, which wins over the parameter file's. With
    none of these, one mask gives all its labels, and a table's masks give label 1 or their only label.

    A label or a case that fails gets a row that says why. If all fail, nothing is written and the first error is
    raised. `progress` is shown each finished case of a table, and their number in all.
    """
    settings = read_settings(params)
    if convention:
        settings = settings.updated(convention=convention)
    check_request(perturbations, threads)
    cases = _batch(scan, case) if mask is None else []
    if output is not None:
        inputs = [scan, mask, params, *(path for one in cases for path in (one.image, one.mask))]
        _check_output(Path(output), inputs)

    extraction = Extraction(settings, labels, perturbations, options or ScanOptions(), align_by_index, threads)
    done = []
    if mask is not None:
        name = case or (case_name(scan) if isinstance(scan, str | os.PathLike) else "scan")
        done.append(CaseFeatures(name, extraction.of_scan(scan, mask)))
    for one, measurements in zip(cases, extraction.of_lines(cases), strict=True):
        done.append(CaseFeatures(one.name, measurements, one.columns))
        if progress:
            progress(done[-1], len(cases))

    errors = [one.error for finished in done for one in finished.measurements]
    if all(errors) and (first := errors[0]):
        source = scan if mask is None else mask
        where = f"{source}: " if isinstance(source, str | os.PathLike) else ""
        raise type(first)(f"{where}{'No case could be measured. The first: ' if cases else ''}{first}") from first
    table = FeatureTable(tuple(done), settings, bool(perturbations))
    if output is not None:
        write_csv(Path(output), table.rows())
    return table


def _batch(table: ScanSource, case: str | None) -> list[Case]:
    if not isinstance(table, str | os.PathLike) or not is_table(table):
        raise InputError("No mask was given. Give a scan and its mask, or one table with the columns Image and Mask.")
    if case:
        raise SettingsError("--case names a single scan. For a table, add a column 'case' to it.")
    return read_batch(table)


def _check_output(output: Path, inputs: list[object]) -> None:
    """Before the work, which may take hours."""
    refuse_overwrite([output], [item for item in inputs if not (isinstance(item, str) and item.lstrip()[:1] == "{")])
    folder = next(parent for parent in output.absolute().parents if parent.exists())
    if output.is_dir() or not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"{output} cannot be written. Name a CSV file in a folder that you may write to.")
