"""`cavum features`."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Literal

from cavum import __version__
from cavum.errors import CavumError, InputError, SettingsError, UnsuitableError
from cavum.io.options import ScanOptions
from cavum.io.output import refuse_overwrite
from cavum.io.rows import write_csv
from cavum.radiomics.batch import Case, case_name, read_batch
from cavum.radiomics.extract import Measurement, check_request, extract
from cavum.radiomics.images import MaskSource, ScanSource, load_mask, load_scan
from cavum.radiomics.parameter_file import SettingsSource, read_settings
from cavum.radiomics.regions import Labels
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
            | {"status": _status(one.error), "message": " ".join(str(one.error or "").split())}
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

    read = lru_cache(maxsize=1)(partial(load_scan, options=options))  # A table may list a scan once per label.

    def measure(image: ScanSource, regions: MaskSource, own: Settings, wanted: Labels) -> tuple[Measurement, ...]:
        loaded, flat = read(image) if isinstance(image, Path) else load_scan(image, options)
        regions, own = load_mask(regions, own)
        transform = options.transform if options else None
        return tuple(
            extract(
                loaded,
                regions,
                own,
                wanted,
                perturbations=perturbations,
                threads=threads,
                by_index=align_by_index,
                transform=transform,
                flat=flat,
            )
        )

    stated = [settings.label] if settings.label else []
    done = []
    if mask is not None:
        name = case or (case_name(scan) if isinstance(scan, str | os.PathLike) else "scan")
        done.append(CaseFeatures(name, measure(scan, mask, settings, labels or stated or "all")))
    for one in cases:
        own = settings if one.label_channel is None else settings.updated(label_channel=one.label_channel)
        wanted = labels or ([] if one.label is None else [one.label]) or stated
        try:
            measurements = measure(one.image, one.mask, own, wanted or "first")
        except CavumError as error:
            named: Sequence[int | str | None] = [None] if isinstance(wanted, str) or not wanted else wanted
            measurements = tuple(Measurement(label, error=error) for label in named)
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
    if not isinstance(table, str | os.PathLike) or Path(table).suffix.lower() not in (".csv", ".tsv", ".txt", ".xlsx"):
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


def _status(error: CavumError | None) -> str:
    return "ok" if error is None else "unsuitable" if isinstance(error, UnsuitableError) else "failed"
