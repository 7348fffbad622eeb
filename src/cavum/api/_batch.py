"""`cavum batch`."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Literal

from cavum.api._batch_plan import Plan, Request, read_cases, tasks_of
from cavum.cohort.folder import INDEX, TABLE, opened, refuse_overlap
from cavum.cohort.review import review
from cavum.cohort.run import Progress, Resources, run
from cavum.cohort.table import write_table
from cavum.errors import InputError, SettingsError
from cavum.io.options import ScanOptions
from cavum.radiomics.parameter_file import SettingsSource
from cavum.report.cohort.index import Entry, write_index

_OPTIONS = {
    "sinus": ("model", "dicom", "slicer"),
    "appendix": ("model", "labels", "align_by_index", "region", "params", "dicom", "slicer"),
    "segment": ("model",),
    "features": ("params", "labels", "convention", "perturbations", "align_by_index"),
}
_FLAGS = {"labels": "--label", "perturbations": "--perturb or --reading", "align_by_index": "--align-by-index"}


@dataclass(frozen=True)
class BatchResult:
    """`cases` are in the index page's order. `notes` say what a folder held that is no case."""

    table: Path
    index: Path
    counts: Progress
    cases: tuple[Entry, ...]
    notes: tuple[str, ...]


def batch(
    job: Literal["sinus", "appendix", "segment", "features"],
    manifest: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    model: str | Path | None = None,
    params: SettingsSource = None,
    labels: Sequence[int | str] | Literal["all"] = (),
    convention: str | None = None,
    perturbations: Sequence[str] = (),
    align_by_index: bool = False,
    region: str | None = None,
    dicom: bool = False,
    slicer: bool = False,
    options: ScanOptions | None = None,
    workers: int | None = None,
    threads: int | None = None,
    timeout_s: float = Resources.timeout_s,
    scheduler: str | os.PathLike[str] | None = None,
    progress: Callable[[Progress], None] = lambda _: None,
) -> BatchResult:
    """Run a job on every case of a manifest or a folder, into the folder `output`.

    The job's options are those of the function of its name. A case that fails gets a row that says why, and raises
    nothing. A second call does only what is missing, or whose input or settings have changed.

    Cases run in `workers` local processes of `threads` each or, with a `scheduler`, on a Dask cluster whose workers
    see the same files. `progress` is shown the counts after each case.
    """
    if job not in _OPTIONS:
        raise SettingsError(f"There is no job called {job!r}. Choose one of {', '.join(_OPTIONS)}.")
    request = Request(
        model, params, labels, convention, tuple(perturbations), align_by_index, region, dicom, slicer,
        options or ScanOptions(),
    )  # fmt: skip
    for name, value in vars(request).items():
        if value and name not in (*_OPTIONS[job], "options"):
            raise SettingsError(f"{_FLAGS.get(name, f'--{name}')} does not apply to the job {job}. Leave it out.")
    resources = Resources(workers, threads, timeout_s, None if scheduler is None else os.fspath(scheduler))
    source, root = Path(manifest), Path(output)
    plan: Plan = import_module(f"{__name__}_{job}").plan(request)
    cases, notes = read_cases(source, root, plan)
    tasks = tasks_of(cases, source, plan)
    listed = [] if source.is_dir() else [source]
    refuse_overlap(root, [*listed, *plan.inputs, *(path for task in tasks for path in task.inputs)])

    with opened(root, job) as folder:
        finished = run(plan.job, tasks, folder, resources, progress)
        entries, shared = review(finished)
        try:
            write_index(root / INDEX, job, entries, shared, notes)
            write_table(root / TABLE, finished)
        except InputError as error:
            raise InputError(f"{error} Every case is kept, so the same command then only writes this file.") from error
    return BatchResult(root / TABLE, root / INDEX, finished.progress, tuple(entries), tuple(notes))
