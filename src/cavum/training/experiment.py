"""What comparing and tuning share: many trainings in one folder, which a later call continues."""

import hashlib
import json
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from cavum.errors import SettingsError
from cavum.io.output import write_json
from cavum.segment.model import CARD, Model
from cavum.training.case import Case
from cavum.training.check import Check
from cavum.training.recipe import Recipe

FORMAT_VERSION = 1
_PROGRESS_SECONDS = 30

Say = Callable[[str], None]


@dataclass(frozen=True)
class Bench:
    """How each model is trained. `say` gets a line of progress now and then."""

    device: str | None
    minutes: float | None
    say: Say

    def __post_init__(self) -> None:
        if self.minutes is not None and not 0 < self.minutes < math.inf:
            raise SettingsError(f"The time budget must be a positive number of minutes, not {self.minutes}.")

    def model(self, title: str, cases: Sequence[Case], recipe: Recipe, folder: Path) -> Model:
        """Train it, go on training it, or load it if it is finished."""
        said = time.monotonic()

        def progress(step: int, steps: int, loss: float) -> None:
            nonlocal said
            if time.monotonic() - said > _PROGRESS_SECONDS:
                said = time.monotonic()
                self.say(f"{title}: step {step} of {steps}, loss {loss:.3f}")

        if not (folder / CARD).exists():
            from cavum.training.run import train_cases

            self.say(f"{title}: training")
            train_cases(cases, recipe, folder, self.device, progress, self.minutes)
        return Model.load(folder)


def data_digest(check: Check) -> str:
    """By content, so that a data set may be moved or copied between two calls."""
    digest = hashlib.sha256()
    for one in check.surveys:
        labels = [(value, found.voxels, found.median_hu) for value, found in (one.structures or {}).items()]
        digest.update(repr((one.case.name, one.case.group, one.case.split, int(one.fingerprint[0]), labels)).encode())
    return digest.hexdigest()


def claim(record: Path, request: dict[str, object], results: str) -> None:
    """Note what a folder is for. Once it holds any of the `results`, a glob, a request that differs is refused."""
    folder, request = record.parent, json.loads(json.dumps({"format_version": FORMAT_VERSION, **request}))
    if record.is_file() and any(folder.glob(results)):
        before = read_record(record)
        if changed := [key for key in request if request[key] != before.get(key)]:
            raise SettingsError(
                f"{folder} is from a run that differs in its {' and '.join(changed)}. "
                "Choose another folder, or delete it."
            )
    elif not record.is_file() and folder.is_dir() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise SettingsError(f"{folder} holds other files, which could be overwritten. Choose a new or empty folder.")
    else:
        write_json(record, request)


def read_record(path: Path) -> dict:
    try:
        stored = json.loads(path.read_bytes())
        if stored["format_version"] > FORMAT_VERSION:
            raise SettingsError(f"{path} was written by a newer Cavum. Upgrade Cavum to continue it.")
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise SettingsError(f"{path} is damaged ({error}). Choose another folder, or delete this one.") from error
    return stored
