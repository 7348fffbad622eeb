"""The time and the memory that a process takes, with its children."""

import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from subprocess import Popen
from typing import Any

import psutil

from tests.cli.servers import running

_SAMPLE_S = 0.01
_SAMPLES_PER_SEARCH = 25


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    printed: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.peak_mb:,.0f} MB"


def measured(command: Sequence[object], use: Callable[[Popen], None] | None = None, **options: Any) -> Cost:
    """To the process' end or, for a server, until `use` returns."""
    sizes, finished = [0], threading.Event()
    started, cpu_before, printed = time.perf_counter(), sum(os.times()[2:4]), ""
    with running(command, **options) as process:
        threading.Thread(target=_sample, args=(psutil.Process(process.pid), sizes, finished), daemon=True).start()
        if use:
            use(process)
        else:
            printed = process.communicate()[0]
        seconds = time.perf_counter() - started
        finished.set()
    if process.returncode and not use:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{printed}")
    return Cost(seconds, sum(os.times()[2:4]) - cpu_before, max(sizes) / 2**20, printed)


def _sample(process: psutil.Process, sizes: list[int], finished: threading.Event) -> None:
    family, count = [process], 0
    while not finished.wait(_SAMPLE_S):
        with suppress(psutil.Error):
            if not (count := count + 1) % _SAMPLES_PER_SEARCH:
                family = [process, *process.children(recursive=True)]
            sizes.append(sum(member.memory_info().rss for member in family))
