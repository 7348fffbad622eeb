"""The folder of an unfinished run: what was asked for, the plan, and the cached cases."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from cavum.errors import SettingsError
from cavum.io.output import remove, write_json
from cavum.segment.model import ATLAS, COARSE
from cavum.training.cache import CachedCase, fill_cache, fill_validation_cache
from cavum.training.dataset import Case
from cavum.training.networks.imagenet import imagenet_file
from cavum.training.plan import plan
from cavum.training.recipe import Recipe


@dataclass(frozen=True)
class Workspace:
    folder: Path
    cases: Sequence[Case]
    asked: Recipe

    @property
    def checkpoint(self) -> Path:
        return self.folder / "checkpoint.safetensors"

    @property
    def atlas(self) -> Path:
        return self.folder / ATLAS

    @property
    def _record(self) -> Path:
        return self.folder / "run.json"

    def split(self, split: str) -> list[Case]:
        return [case for case in self.cases if case.split == split]

    def cached(self, split: str) -> list[CachedCase]:
        return [CachedCase(self.folder / split / str(number)) for number in range(len(self.split(split)))]

    def prepare(self, processes: int) -> None:
        """Plan and fill the cache, unless an unfinished run has. A run that has learned nothing yet is replaced."""
        begun = self.checkpoint.exists() or self.folder.with_name(COARSE).exists()
        if self._record.exists() and (begun or json.loads(self._record.read_bytes())["request"] == self._request()):
            return
        remove(self._record)
        imagenet_file(self.asked)  # A download that fails should do so before the long part.
        recipe = plan(self.asked, self.cases, processes)
        atlas = fill_cache(self.split("train"), self.cached("train"), recipe)
        fill_validation_cache(self.split("validation"), self.cached("validation"), recipe, atlas)
        if atlas:
            atlas.save(self.atlas)
        write_json(self._record, {"format_version": 1, "request": self._request(), "plan": asdict(recipe)})

    def planned(self) -> Recipe:
        """The recipe with nothing left open. Only the length of a run may change when it is resumed."""
        record = json.loads(self._record.read_bytes())
        if record["request"] != self._request():
            raise SettingsError(
                f"{self.folder.parent} holds a run with other files or settings. Choose another folder, or delete it."
            )
        recipe = TypeAdapter(Recipe).validate_python(record["plan"])
        if not self.asked.epochs:
            return replace(recipe, steps=self.asked.steps, epochs=0)
        if not recipe.epochs:
            raise SettingsError(f"{self.folder} is from a run that was given steps, not epochs. Give it steps again.")
        return replace(recipe, steps=recipe.steps // recipe.epochs * self.asked.epochs, epochs=self.asked.epochs)

    def _request(self) -> object:
        files = [
            [case.split, path.name, path.stat().st_size, path.stat().st_mtime_ns]
            for case in self.cases
            for path in (case.image, case.mask)
        ]
        return json.loads(json.dumps({"recipe": asdict(replace(self.asked, steps=1, epochs=0)), "files": files}))
