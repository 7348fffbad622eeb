"""Keeping a second run out of a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cavum.errors import CavumError


@contextmanager
def locked(file: Path, if_taken: CavumError) -> Iterator[None]:
    """The operating system holds the lock, so it ends with the process, however that ends."""
    from filelock import FileLock, Timeout

    lock = FileLock(file, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise if_taken from None
    try:
        yield
    finally:
        lock.release()
