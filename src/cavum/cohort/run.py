"""Running every task, and moving each result into place as it arrives."""

import pickle
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace

from distributed import Client, Future, as_completed

from cavum.cohort import processes
from cavum.cohort.cluster import local_client, remote_client, share_cores
from cavum.cohort.folder import Folder
from cavum.cohort.record import Record, failure, read_record, write_record
from cavum.cohort.task import Attempt, Job, Task
from cavum.errors import InputError, SettingsError

_AHEAD = 128
"""Tasks that are handed to Dask at once, beyond those that the workers need. It keeps state for each."""


@dataclass(frozen=True)
class Resources:
    """`workers` are local processes, and `threads` are for each. `timeout_s` is for one case."""

    workers: int | None = None
    threads: int | None = None
    timeout_s: float = 1800
    scheduler: str | None = None

    def __post_init__(self) -> None:
        for name, count in {"workers": self.workers, "threads": self.threads}.items():
            if count is not None and not 1 <= count <= 1024:
                raise SettingsError(f"{count} {name} were asked for. Give a number from 1 to 1024.")
        if not 0 < self.timeout_s <= 1e6:
            raise SettingsError(f"The timeout is {self.timeout_s:g} seconds. Give a number above 0, up to a million.")
        if self.scheduler is not None and not self.scheduler.strip():
            raise SettingsError("--scheduler is empty. Give an address or a scheduler file, or leave it out.")
        if self.scheduler and self.workers:
            raise SettingsError("--workers counts local processes. With --scheduler, the cluster's workers are used.")


@dataclass(frozen=True)
class Progress:
    """Counts of cases, and no names, so that it may be logged. `kept` are those whose earlier result still stands."""

    total: int
    workers: int
    ok: int = 0
    unsuitable: int = 0
    failed: int = 0
    kept: int = 0

    @property
    def done(self) -> int:
        return self.ok + self.unsuitable + self.failed


@dataclass
class Finished:
    """Records stay on disk, and are read one at a time. `unstored` are the failures that could not be written."""

    tasks: Sequence[Task]
    folder: Folder
    progress: Progress
    unstored: dict[str, Record] = field(default_factory=dict)

    def __iter__(self) -> Iterator[tuple[Task, Record]]:
        for task in self.tasks:
            record = self.unstored.get(task.folder) or read_record(self.folder.of_case(task.folder))
            yield task, record or failure(task.case, "Its folder was changed during the run. Run the batch again.")

    def add(self, task: Task, answer: Attempt | str) -> None:
        try:
            if isinstance(answer, str):
                made = self.folder.fresh()
                write_record(failure(task.case, answer), made)
                answer = Attempt(made, "failed", "computed")
            self.folder.accept(answer.folder, task.folder)
            counts = Counter([answer.status, *["kept"] * (answer.origin == "kept")])
        except (OSError, InputError) as error:
            reason = f"Its folder could not be written ({error}). Close its files, check the disk, and run again."
            self.unstored[task.folder] = failure(task.case, answer if isinstance(answer, str) else reason)
            counts = Counter(["failed"])
        self.progress = replace(self.progress, **{key: getattr(self.progress, key) + 1 for key in counts})


def run(
    job: Job, tasks: Sequence[Task], folder: Folder, resources: Resources, show: Callable[[Progress], None]
) -> Finished:
    """`show` is called at the start and after each case."""
    with ExitStack() as stack:
        if resources.scheduler:
            client, threads = stack.enter_context(remote_client(resources.scheduler)), resources.threads or 1
        else:
            workers, threads = share_cores(resources.workers, resources.threads, len(tasks))
            client = stack.enter_context(local_client(workers, folder.scratch))
        stack.callback(_close_processes, client, folder.run)
        folder.remove_views()
        try:
            folder.keep_only(task.folder for task in tasks)
        except OSError as error:
            raise InputError(f"{error.filename} cannot be set aside: {error.strerror}. Close its files.") from error
        finished = Finished(tasks, folder, Progress(len(tasks), _slots(client)))
        show(finished.progress)
        shared = processes.Run(pickle.dumps(job), folder, threads, resources.timeout_s)
        try:
            for task, answer in _answers(client, tasks, shared):
                finished.add(task, answer)
                show(finished.progress)
        except _SchedulerLost as error:
            raise InputError(
                "The connection to the scheduler was lost. Finished cases are kept: run the same command again."
            ) from error
    return finished


class _SchedulerLost(Exception):
    pass


def _answers(client: Client, tasks: Sequence[Task], shared: processes.Run) -> Iterator[tuple[Task, Attempt | str]]:
    pending: dict[object, Task] = {}
    arriving, sent, wanted = as_completed(loop=client.loop), 0, 0
    while pending or sent < len(tasks):
        if sent < len(tasks) and len(pending) <= wanted:
            wanted = 2 * _slots(client) + _AHEAD // 4
            more = tasks[sent : sent + wanted + _AHEAD - len(pending)]
            # Keys show in Dask's logs and on its dashboard, so they hold no names.
            keys = [f"cavum-{shared.folder.run}-{sent + n}" for n in range(len(more))]
            arriving.update(client.map(processes.run_case, list(map(_packed, more)), key=keys, run=shared))
            pending |= zip(keys, more, strict=True)
            sent += len(more)
        future = next(arriving)
        yield pending.pop(future.key), _answer(future)
        future.release()


def _packed(task: Task) -> bytes:
    """The manifest's other columns, which may hold anything about the patient, stay here."""
    return pickle.dumps(replace(task, lines=()))


def _answer(future: Future) -> Attempt | str:
    try:
        return future.result()
    except Exception as error:
        if future.status != "error":
            raise _SchedulerLost from error
        return f"The cluster could not run this case ({type(error).__name__}). Check its workers' logs, and run again."


def _slots(client: Client) -> int:
    try:
        return sum(client.nthreads().values())
    except (OSError, AttributeError) as error:
        raise _SchedulerLost from error


def _close_processes(client: Client, run: str) -> None:
    processes.close(run)
    with suppress(OSError, AttributeError):  # Without a scheduler, they end by themselves once idle.
        if client.cluster is None and client.status == "running":
            client.run(processes.close, run, on_error="ignore")
