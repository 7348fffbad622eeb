"""Spreading independent tasks over threads. Kernels release the GIL, and no task's result depends on its thread."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Workers:
    """The calling thread and `threads - 1` more. A task may hand out tasks of its own."""

    threads: int = 1

    def gather(self, tasks: Sequence[Callable[[], T]], worthwhile: bool = True) -> list[T]:
        """The results, in order. Tasks that are too short to be `worthwhile` stay on the calling thread."""
        if self.threads < 2 or len(tasks) < 2 or not worthwhile:
            return [task() for task in tasks]
        pool = _pool(self.threads - 1, os.getpid())
        futures = {n: pool.submit(tasks[n]) for n in range(1, len(tasks))}
        try:
            # The caller takes back what nobody has started. It then waits only for running tasks, so never for ever.
            taken = {n: task() for n, task in enumerate(tasks) if not n or futures[n].cancel()}
            return [taken[n] if n in taken else futures[n].result() for n in range(len(tasks))]
        finally:
            for future in futures.values():
                future.cancel()


@cache
def _pool(size: int, process: int) -> ThreadPoolExecutor:
    """Kept, because starting threads takes as long as a small region. A forked process needs a pool of its own."""
    return ThreadPoolExecutor(size, "cavum-radiomics")
