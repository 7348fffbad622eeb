"""Spreading independent tasks over threads. Kernels release the GIL, and no task's result depends on its thread."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self, TypeVar

T = TypeVar("T")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """A pool whose tasks may hand out tasks of their own."""

    def __init__(self, threads: int = 1) -> None:
        self.threads = threads
        self._pool = ThreadPoolExecutor(threads) if threads > 1 else None
        self._owner = threading.get_ident()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def gather(self, tasks: Sequence[Callable[[], T]], worthwhile: bool = True) -> list[T]:
        """The results, in order. Tasks that are too short to be `worthwhile` stay on the calling thread."""
        if self._pool is None or len(tasks) < 2 or not worthwhile:
            return [task() for task in tasks]
        futures = [self._pool.submit(task) for task in tasks]
        # A worker takes back what nobody has started. It then waits only for running tasks, so none waits for ever.
        in_pool = threading.get_ident() != self._owner
        taken = {n: tasks[n]() for n, future in enumerate(futures) if in_pool and future.cancel()}
        return [taken[n] if n in taken else future.result() for n, future in enumerate(futures)]
