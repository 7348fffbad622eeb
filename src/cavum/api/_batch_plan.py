"""From a manifest or a folder to a batch's tasks. Each job's module gives a `Plan` for that.

Those modules import what they can only when a case is run, so that the process that hands out cases starts quickly.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cavum.cohort.folder_names import folder_names
from cavum.cohort.task import Job, Line, Row, Task
from cavum.errors import InputError
from cavum.io.cases import cases_in
from cavum.io.options import ScanOptions
from cavum.io.tables_cells import listing
from cavum.radiomics.batch import Case, Chosen, is_table, read_batch
from cavum.radiomics.parameter_file import SettingsSource


@dataclass(frozen=True)
class Request:
    """The options of all jobs."""

    model: str | Path | None
    params: SettingsSource
    labels: Chosen
    convention: str | None
    perturbations: tuple[str, ...]
    align_by_index: bool
    region: str | None
    dicom: bool
    slicer: bool
    options: ScanOptions

    def options_for(self, case: Case) -> ScanOptions:
        return replace(self.options, series=case.series or self.options.series)


@dataclass(frozen=True)
class Plan:
    """The job is called with the lines of one scan. `inputs` are files that it reads for every case.

    `prepared` checks a line and gives it as the job should see it. `unmeasured` gives its rows if its case fails.
    """

    job: Job
    inputs: Sequence[Path] = ()
    needs_masks: bool = False
    several_lines: bool = False
    prepared: Callable[[Case], Case] = lambda case: replace(case, mask=None, label=None, label_channel=None, columns={})
    unmeasured: Callable[[Case], Sequence[Row]] = lambda _: ({},)


def read_cases(source: Path, output: Path, plan: Plan) -> tuple[list[Case], list[str]]:
    """The cases, and notes on what was passed over."""
    if not source.is_dir():
        if source.exists() and not is_table(source):
            raise InputError(
                f"{source} is neither a folder nor a table. Give a folder of scans, or a CSV or xlsx file."
            )
        return read_batch(source, needs_mask=plan.needs_masks), []
    if source.resolve() == output.resolve():
        raise InputError(f"{output} is the folder of scans. Choose another output folder, which may lie within it.")
    found = cases_in(source, output)
    if not found.scans:
        raise InputError(f"{source} holds no volumes, zip archives or subfolders. Give the folder above the scans.")
    if plan.needs_masks and not found.masks:
        raise InputError(
            f"{source} holds no masks. Put them in a subfolder `labels`, name them like P001_seg.nrrd, or use a "
            "manifest with the columns Image and Mask."
        )
    cases = []
    for name, scan in found.scans.items():
        files = {"Image": scan, "Mask": found.masks.get(name)}
        columns = {column: path.relative_to(source).as_posix() for column, path in files.items() if path}
        cases.append(Case(name, scan, files["Mask"], columns=columns))
    unused = {
        "Passed over, as they are not scans": found.passed_over,
        "Passed over, as masks without a scan": [path for name, path in found.masks.items() if name not in found.scans],
    }
    return cases, [f"{why}: {listing([path.name for path in paths], 30)}." for why, paths in unused.items() if paths]


def tasks_of(cases: list[Case], source: Path, plan: Plan) -> list[Task]:
    """The lines of one case and scan make one task, so that the scan is read once."""
    grouped: defaultdict[tuple[str, Path, str | None], list[Case]] = defaultdict(list)
    for case in cases:
        grouped[case.name, case.image, case.series].append(case)
    home = source if source.is_dir() else source.parent
    names = folder_names([(name, f"{_within(image, home)} {series}") for name, image, series in grouped])
    tasks = []
    for folder, lines in zip(names, grouped.values(), strict=True):
        if len(lines) > 1 and not plan.several_lines:
            raise InputError(
                f"{source}: lines {lines[0].line} and {lines[1].line} have the same case and scan. "
                "Delete one, or give each an id of its own in a column 'case'."
            )
        try:
            sent = [_absolute(plan.prepared(line)) for line in lines]
        except InputError as error:
            raise InputError(f"{source}, line {lines[0].line}: {error}") from None
        tasks.append(
            Task(
                lines[0].name,
                folder,
                sent,
                [path for line in sent for path in (line.image, line.mask) if path],
                [_settings(line) for line in sent],
                [Line(line.columns, plan.unmeasured(line)) for line in lines],
            )
        )
    return tasks


def _within(path: Path, home: Path) -> str:
    return (path.relative_to(home) if path.is_relative_to(home) else path).as_posix()


def _absolute(case: Case) -> Case:
    """A cluster's workers start in folders of their own."""
    if "\0" in os.fspath(case.image) + os.fspath(case.mask or ""):
        raise InputError("A path holds a null character. Save the table as CSV UTF-8 or as .xlsx.")
    return replace(case, image=case.image.absolute(), mask=case.mask and case.mask.absolute(), line=None)


def _settings(case: Case) -> list[Any]:
    return [case.mask is not None, case.label, case.label_channel, case.series, dict(case.columns)]
