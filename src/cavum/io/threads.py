"""How many threads a process may use. A batch shares the cores out through its workers' environment."""

import os

from cavum.errors import SettingsError

_OWN = "CAVUM_THREADS"
_OF_LIBRARIES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS",
)


def thread_limits(threads: int) -> dict[str, str]:
    """The environment of a process that keeps to so many threads. Libraries read it once, as they load."""
    return dict.fromkeys((_OWN, *_OF_LIBRARIES), str(threads))


def stated_threads() -> int | None:
    text = os.environ.get(_OWN, "").strip()
    if text and not (text.isdecimal() and 1 <= int(text) <= 1024):
        raise SettingsError(f"{_OWN} is {text!r}. Give a number from 1 to 1024, or unset it.")
    return int(text) if text else None


def usable_cores() -> int:
    return stated_threads() or (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
