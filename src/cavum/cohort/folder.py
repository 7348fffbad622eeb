"""The output folder. One run at a time holds it, and only that run changes `cases/`, a whole case at a time."""

import json
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from cavum.cohort.record import read_record
from cavum.errors import InputError, SettingsError
from cavum.io.locks import locked
from cavum.io.output import remove, write_json

FORMAT_VERSION = 1
STATE, TABLE, CASES, SET_ASIDE, _WORK, _LOCK = "batch.json", "results.csv", "cases", "set-aside", ".work", ".lock"
INDEX = "index.html"
_OWN = (STATE, TABLE, INDEX, CASES, SET_ASIDE, _WORK)


@dataclass(frozen=True)
class Folder:
    """`run` names the scratch folder of this run, so that a straggler of a killed run cannot disturb it."""

    root: Path
    run: str

    @property
    def scratch(self) -> Path:
        return self.root / _WORK / self.run

    def of_case(self, name: str) -> Path:
        return self.root / CASES / name

    def set_aside(self, name: str) -> Path:
        """Holds the result that was last replaced, so that an unplugged disk or a wrong option loses nothing."""
        return self.root / SET_ASIDE / name

    def fresh(self) -> Path:
        """A name in the scratch folder that nothing has."""
        return self.scratch / uuid.uuid4().hex[:16]

    def accept(self, source: Path, name: str) -> None:
        if source == self.set_aside(name):
            source = source.rename(self.fresh())
        if source != self.of_case(name):
            self._retire(name)
            source.rename(self.of_case(name))

    def keep_only(self, names: Iterable[str]) -> None:
        """Set aside the cases that the manifest no longer lists. Other folders are the user's."""
        for name in {path.name for path in (self.root / CASES).iterdir()} - set(names):
            if read_record(self.of_case(name)):
                self._retire(name)

    def remove_views(self) -> None:
        """They would look finished, and be out of date, if this run were killed."""
        for path in (self.root / TABLE, self.root / INDEX, *_further_pages(self.root)):
            remove(path)

    def _retire(self, name: str) -> None:
        current, aside = self.of_case(name), self.set_aside(name)
        if not current.exists():
            return
        record = read_record(current)
        if record and record.findings.status == "failed":
            self._discard(current)
            return
        if aside.exists():
            self._discard(aside)
        aside.parent.mkdir(exist_ok=True)
        current.rename(aside)

    def _discard(self, path: Path) -> None:
        shutil.rmtree(path.rename(self.fresh()), ignore_errors=True)


@contextmanager
def opened(root: Path, job: str) -> Iterator[Folder]:
    """The operating system holds the lock, so it ends with the process, however that ends."""
    folder = Folder(root.absolute(), uuid.uuid4().hex[:12])
    with ExitStack() as stack:
        try:
            _check_is_ours(root, job)
            root.mkdir(parents=True, exist_ok=True)
            busy = SettingsError(f"Another batch is running in {root}. Wait for it, or choose another folder.")
            stack.enter_context(locked(root.resolve() / _LOCK, busy))
            _check_is_ours(root, job)
            write_json(root / STATE, {"format_version": FORMAT_VERSION, "job": job})
            shutil.rmtree(root / _WORK, ignore_errors=True)
            stack.callback(shutil.rmtree, folder.root / _WORK, ignore_errors=True)
            folder.scratch.mkdir(parents=True)
            (root / CASES).mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(f"{root} cannot be written: {error.strerror}. Choose another folder.") from error
        yield folder


def refuse_overlap(root: Path, inputs: Iterable[Path]) -> None:
    """An input must not lie where a run replaces files, nor hold the output, which would change it with each run."""
    resolved = root.resolve()
    for given in dict.fromkeys(inputs):
        path = given.resolve()
        if resolved.is_relative_to(path):
            raise SettingsError(f"{root} lies within the input {given}. Choose another output folder.")
        if path.is_relative_to(resolved) and path.relative_to(resolved).parts[0].casefold() in _OWN:
            raise SettingsError(f"{given} is an input and would be overwritten. Choose another output folder.")


def _further_pages(root: Path) -> list[Path]:
    return [path for path in root.glob("index-*.html") if path.stem.removeprefix("index-").isdecimal()]


def _check_is_ours(root: Path, job: str) -> None:
    if not (root / STATE).exists():
        if taken := [path.name for path in (*(root / name for name in _OWN), *_further_pages(root)) if path.exists()]:
            raise SettingsError(f"{root} holds {taken[0]}, which a batch would replace. Choose another folder.")
        return
    try:
        stored = json.loads((root / STATE).read_bytes())
        newer, earlier = stored["format_version"] > FORMAT_VERSION, stored.get("job")
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{root / STATE} is damaged, or is not Cavum's. Choose another folder.") from error
    if newer:
        raise InputError(f"{root} was written by a newer Cavum. Upgrade Cavum, or choose another folder.")
    if earlier != job:
        raise SettingsError(f"{root} holds a batch of the job {earlier}. Choose another folder for {job}.")
