"""A Dask client: of a scheduler that the user names, or of one inside this process.

Whoever can reach a Dask scheduler or worker can run code as its owner, and on loopback that is every user of the
computer. So the local cluster opens no port. Its parts talk through queues, and the cases run in `processes`.
"""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dask
from dask.system import CPU_COUNT
from distributed import Client, Scheduler, SpecCluster, Worker
from distributed.comm import inproc
from distributed.system import MEMORY_LIMIT

from cavum.errors import InputError, SettingsError
from cavum.io.threads import stated_threads

_BYTES_PER_WORKER = 2 << 30
_LOCAL: dict[str, Any] = {
    "distributed.scheduler.worker-ttl": None,  # A laptop that wakes from sleep would find its worker given up.
    "distributed.scheduler.idle-timeout": None,
    "distributed.scheduler.http.routes": [],
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.scheduler.work-stealing": False,
    "distributed.worker.http.routes": [],
    "distributed.worker.lifetime.duration": None,
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.diagnostics.nvml": False,
}


class _WithoutHttp:
    """Dask has no setting for this: without a dashboard it still serves HTTP, by default on every interface."""

    def start_http_server(self, *arguments: Any, **options: Any) -> None:
        pass


class _Scheduler(_WithoutHttp, Scheduler):
    pass


class _Worker(_WithoutHttp, Worker):
    pass


def share_cores(workers: int | None, threads: int | None, cases: int) -> tuple[int, int]:
    """Processes, and threads for each. Dask's counts heed a container's limits and the process's affinity."""
    cores = stated_threads() or CPU_COUNT
    workers = min(workers or max(min(cores // (threads or 1), MEMORY_LIMIT // _BYTES_PER_WORKER), 1), cases)
    return workers, threads or max(cores // workers, 1)


@contextmanager
def local_client(workers: int, scratch: Path) -> Iterator[Client]:
    # Left unset, Dask learns this address by connecting a socket to a public DNS server.
    inproc.global_manager._ip = inproc.global_manager._ip or "127.0.0.1"
    imports = list(sys.path)
    scheduler = {"cls": _Scheduler, "options": {"protocol": "inproc://", "dashboard": False}}
    worker = {"cls": _Worker, "options": {"nthreads": workers, "memory_limit": 0, "protocol": "inproc://"}}
    with (
        dask.config.set(_LOCAL | {"temporary-directory": str(scratch)}),
        SpecCluster({0: worker}, scheduler, silence_logs=logging.ERROR) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        sys.path[:] = imports  # Dask has put its scratch folders first, and others may write in the output folder.
        yield client


@contextmanager
def remote_client(scheduler: str) -> Iterator[Client]:
    """`scheduler` is an address, or the file that `dask scheduler --scheduler-file` wrote. TLS is set as in Dask."""
    is_file = "://" not in scheduler and (scheduler.lower().endswith(".json") or Path(scheduler).is_file())
    if is_file and not Path(scheduler).is_file():  # Dask would wait for it for ever.
        raise InputError(f"{scheduler} does not exist. Start the scheduler first, or check the path.")
    try:
        client = Client(**{"scheduler_file" if is_file else "address": scheduler}, set_as_default=False)
    except (OSError, ValueError, KeyError, TypeError, RuntimeError) as error:
        raise SettingsError(
            f"No Dask scheduler answers at {scheduler} ({error}). Check the address and any TLS settings."
        ) from error
    with client:
        yield client
