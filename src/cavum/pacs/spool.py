"""The folder in which the node keeps all that it must not lose. docs/pacs.md gives the layout.

Slices arrive in `new/`, and move to `slices/` only between jobs, so a job never sees its input change. Each step is on
disk before the record says that it happened; after a crash, at worst a step is done again.
"""

import filecmp
import hashlib
import json
import shutil
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from cavum.errors import InputError
from cavum.io.locks import locked
from cavum.pacs import durable
from cavum.pacs.log import log

FORMAT_VERSION = 1
_MARKER, _LOCK = "spool.json", "lock"
_KINDS = {"due": bool, "results": int, "delivered": int, "finished": int | float, "problem": str | None}


@dataclass(frozen=True)
class Record:
    """`due`: the job has not yet seen all of `slices/`. `results` counts those made, and `delivered` those sent.

    `finished` is when the job last ended, in seconds since 1970. `problem` is why it gave no result, and may quote a
    patient's name.
    """

    due: bool = False
    results: int = 0
    delivered: int = 0
    finished: float = 0.0
    problem: str | None = None


def name_for(*uids: str) -> str:
    """A UID from the network may hold anything, so none becomes part of a path."""
    return hashlib.sha256("\0".join(uids).encode()).hexdigest()[:24]


class Spool:
    """Any thread may call `add`. All else belongs to one thread."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._arrivals: dict[str, float] = {}
        self._opened = time.monotonic()
        self._lock = threading.Lock()

    def series(self) -> list[str]:
        return sorted(folder.name for folder in self.root.glob("series/*") if folder.is_dir())

    def folder(self, series: str) -> Path:
        return self.root / "series" / series

    def results(self, series: str, number: int) -> Path:
        return self.folder(series) / "results" / str(number)

    def job_folder(self, series: str) -> Path:
        """An unused name for a job's output. The job of a killed node may outlive it, and leave one here."""
        return self.folder(series) / f"work-{uuid.uuid4().hex[:8]}"

    def _scratch(self) -> Path:
        """An unused name, on the spool's own disk."""
        return self.root / "scratch" / uuid.uuid4().hex

    def add(self, series: str, instance: str, content: bytes) -> bool:
        """Returns once the slice is safely on disk, and tells whether it is the first since the series was quiet."""
        partial = self._scratch()
        try:
            durable.write_file(partial, content)
            with self._lock:
                durable.move(partial, self.folder(series) / "new" / f"{instance}.dcm")
                first = series not in self._arrivals
                self._arrivals[series] = time.monotonic()
                return first
        finally:
            partial.unlink(missing_ok=True)

    def settle(self, series: str, quiet_s: float) -> bool:
        """If the series has been quiet for so long, take in its new slices and return True. Mere copies are dropped."""
        with self._lock:
            if time.monotonic() - self._arrivals.get(series, self._opened) < quiet_s:
                return False
            slices = self.folder(series) / "slices"
            arrived = list(self.folder(series).glob("new/*.dcm"))
            if not all(_is_copy(path, slices / path.name) for path in arrived):
                self.update(series, due=True)
            elif arrived and not self.record(series).due:
                log.info("Series %s: only copies of known slices arrived, so the job is not run again.", series)
            if arrived:
                durable.make_folder(slices)
                for path in arrived:
                    path.replace(slices / path.name)
                durable.sync_folder(slices)
            self._arrivals.pop(series, None)
            return True

    def record(self, series: str) -> Record:
        path = self.folder(series) / "record.json"
        if not path.exists():
            return Record()
        stored = _read_json(path)
        if not all(name in stored and isinstance(stored[name], kind) for name, kind in _KINDS.items()):
            raise _damaged(path)
        return Record(**{name: stored[name] for name in _KINDS})

    def update(self, series: str, **changes: object) -> None:
        record = replace(self.record(series), **changes)  # type: ignore[arg-type]
        self._write_json(self.folder(series) / "record.json", asdict(record))

    def keep_results(self, series: str, made: Path) -> int:
        """Take over a job's folder of results, and return their number."""
        number = self.record(series).results + 1
        for path in made.iterdir():
            durable.sync_file(path)
        durable.sync_folder(made)
        target = self.results(series, number)
        if target.exists():  # Left by a crash before the record was written, so never sent.
            shutil.rmtree(target)
        durable.move(made, target)
        self.update(series, due=False, results=number, finished=time.time(), problem=None)
        return number

    def delete(self, series: str) -> bool:
        """Unless a slice has just arrived."""
        doomed = self._scratch()
        with self._lock:
            if any(self.folder(series).glob("new/*.dcm")):
                return False
            self.folder(series).replace(doomed)
        shutil.rmtree(doomed)
        return True

    def _write_json(self, path: Path, document: object) -> None:
        partial = self._scratch()
        try:
            durable.write_file(partial, (json.dumps(document, indent=2) + "\n").encode())
            durable.move(partial, path)
        finally:
            partial.unlink(missing_ok=True)

    def _prepare(self) -> None:
        shutil.rmtree(self.root / "scratch", ignore_errors=True)
        durable.make_folder(self.root / "scratch")
        if not (self.root / _MARKER).exists():
            self._write_json(self.root / _MARKER, {"format_version": FORMAT_VERSION})


@contextmanager
def open_spool(root: Path) -> Iterator[Spool]:
    """For this process alone. A folder that is missing or empty becomes a spool."""
    spool = Spool(root.absolute())
    taken = InputError(f"{root} is in use by another node. Stop that one, or give this one a spool of its own.")
    with ExitStack() as stack:
        try:
            durable.make_folder(spool.root)
            _check_format(spool.root)
            stack.enter_context(locked(spool.root / _LOCK, taken))
            spool._prepare()
        except OSError as error:
            raise InputError(f"{root} cannot be used as a spool: {error.strerror}. Choose another folder.") from error
        yield spool


def _check_format(root: Path) -> None:
    if (root / _MARKER).exists():
        version = _read_json(root / _MARKER).get("format_version")
        if version != FORMAT_VERSION:
            raise InputError(
                f"{root} is a spool of format {version}, and this Cavum reads {FORMAT_VERSION}. Upgrade it."
            )
    else:
        names = {path.name for path in root.iterdir()} - {"lost+found", ".DS_Store"}
        # A first start that was cut short leaves the lock, and perhaps the scratch folder.
        if names not in (set(), {_LOCK}, {_LOCK, "scratch"}):
            raise InputError(
                f"{root} holds other files, and the node deletes in its spool. Give a new or empty folder."
            )


def _is_copy(path: Path, other: Path) -> bool:
    return other.exists() and filecmp.cmp(path, other, shallow=False)


def _read_json(path: Path) -> dict:
    try:
        document = json.loads(path.read_bytes())
    except ValueError:
        raise _damaged(path) from None
    if not isinstance(document, dict):
        raise _damaged(path)
    return document


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is damaged. Restore it, or move its folder away and send the scans again.")
