"""A worker's side of the processes that run its cases.

Dask can neither stop a task nor survive one that crashes, and it blames a dead worker on every task that was queued
there. So a worker's thread only waits while a process of its own runs the case. The process serves one case after
another, and keeps its libraries and its model loaded. It starts as a new program: nothing is forked, and the caller's
script is not imported again.
"""

import errno
import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from cavum import __version__
from cavum.cohort.folder import Folder
from cavum.cohort.task import Attempt
from cavum.io.threads import thread_limits

_KEEP_FREED = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(128 << 20)}
"""Otherwise glibc returns each case's arrays to the system, and getting them back is an eighth of a small case."""

_START_S = 600
_TRIES = 2
"""A process may be killed for another's sake, as when memory runs out. A case that ends two is the cause itself."""


@dataclass(frozen=True, repr=False)
class Run:
    """What all cases share. The job is pickled, so that only the process that runs it imports its libraries."""

    job: bytes
    folder: Folder
    threads: int
    timeout_s: float
    version: str = __version__


class _Ended(Exception):
    pass


class _Process:
    def __init__(self, run: Run) -> None:
        self.timed_out = self.ready = False
        environment = os.environ | _KEEP_FREED | thread_limits(run.threads) | {"PYTHONPATH": os.pathsep.join(sys.path)}
        # Libraries print paths and header values, which may hold a patient's name.
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", "cavum.cohort.child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
        )

    @property
    def exit_status(self) -> int | None:
        return self._process.poll()

    def ask(self, message: bytes, timeout_s: float) -> Any:
        timer = threading.Timer(timeout_s, self._time_out)
        timer.start()
        try:
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError) as error:
            raise _Ended from error
        finally:
            timer.cancel()

    def end(self) -> None:
        self._process.kill()
        with suppress(OSError, ValueError), self._process:  # Closes the pipes.
            pass
        self._process.wait()

    def _time_out(self) -> None:
        self.timed_out = True
        self._process.kill()


class _Pool:
    """The processes of one run on one worker: as many as it has had cases at once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[_Process] = []
        self._all: set[_Process] = set()
        self._closed = False

    def take(self, run: Run, *, new: bool) -> _Process:
        with self._lock:
            while self._idle and not self._closed:
                process = self._idle.pop()
                if process.exit_status is None and not (new or process.timed_out):
                    return process
                self.drop(process)
                if new:
                    break
            if self._closed:
                raise OSError(errno.ECANCELED, "the run was stopped")
            self._all.add(process := _Process(run))
            return process

    def give_back(self, process: _Process) -> None:
        with self._lock:
            self._idle.append(process)

    def drop(self, process: _Process) -> None:
        process.end()
        self._all.discard(process)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for process in list(self._all):
                self.drop(process)


_pools: dict[str, _Pool] = {}


def run_case(task: bytes, run: Run) -> Attempt | str:
    """The attempt, or why there is none. It does not raise, because Dask would log the task with its arguments."""
    if run.version != __version__:
        return f"The worker has Cavum {__version__} and the run has {run.version}. Install the same on both."
    try:
        if not run.folder.scratch.is_dir():
            return "The worker cannot see the output folder. Put it where every worker finds it under the same path."
        return _supervised(task, run, _pools.setdefault(run.folder.run, _Pool()))
    except OSError as error:
        return f"The worker could not start on this case: {error.strerror}."


def close(run: str) -> None:
    """End a run's processes, busy or not."""
    _pools.setdefault(run, _Pool()).close()


def _supervised(task: bytes, run: Run, pool: _Pool) -> Attempt | str:
    for earlier in range(_TRIES):
        process = pool.take(run, new=earlier > 0)
        try:
            if not process.ready:
                process.ask(pickle.dumps(run), _START_S)
                process.ready = True
            answer: Attempt | str = process.ask(task, run.timeout_s)
        except _Ended:
            pool.drop(process)
            if process.timed_out and process.ready:
                return f"Stopped after {run.timeout_s:g} seconds. If the case is only slow, raise --timeout."
        else:
            pool.give_back(process)
            return answer
    if not process.ready:
        return f"The worker's process did not start (exit status {process.exit_status}). Check Cavum's installation."
    return (
        f"The process ended twice while it ran this case (exit status {process.exit_status}). "
        "If memory ran out, use fewer --workers; otherwise a file may be damaged."
    )
