"""A batch's model, which each worker loads once."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

from cavum.cohort.fingerprint import content_digest
from cavum.errors import InputError
from cavum.segment.model import ATLAS, BUILT_IN, CARD, NETWORK, Model


@dataclass(frozen=True)
class SharedModel:
    """`digests` are those of its files when the run began."""

    source: str | Path
    files: tuple[Path, ...]
    digests: tuple[str, ...]

    @classmethod
    def of(cls, source: str | Path) -> Self:
        """A model that cannot be loaded is refused here, once, and not for each case."""
        Model.load(source)
        built_in = isinstance(source, str) and source == "sinus"
        source = source if built_in else Path(source).absolute()
        files = _files(source)
        return cls(source, files, tuple(map(content_digest, files)))

    def load(self) -> Model:
        if tuple(map(content_digest, _files(self.source))) != self.digests:
            raise InputError(f"The model {self.source} has changed since the run began. Run the batch again.")
        return _loaded(self)


def _files(source: str | Path) -> tuple[Path, ...]:
    folder = source if isinstance(source, Path) else BUILT_IN / source
    return tuple(path for name in (CARD, NETWORK, ATLAS) for path in sorted(folder.rglob(name)))


@lru_cache(maxsize=1)
def _loaded(model: SharedModel) -> Model:
    from cavum.segment.runtime import reuse_networks

    reuse_networks()
    return Model.load(model.source)
