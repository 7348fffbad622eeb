"""A model folder: `card.json`, `network.onnx` and, if it locates its anatomy, `atlas.npz` or a model in `coarse/`.

`weights.safetensors` is for fine-tuning and Grad-CAM; segmenting never reads it.
"""

from __future__ import annotations

import json
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from cavum.errors import InputError
from cavum.segment.atlas import Atlas

FORMAT_VERSION = 1
CARD, NETWORK, ATLAS = "card.json", "network.onnx", "atlas.npz"
WEIGHTS, COARSE = "weights.safetensors", "coarse"
BUILT_IN = Path(__file__).with_name("models")


@dataclass(frozen=True)
class Card:
    """What is needed to run a network, and how it came about.

    The network takes `hu` (1, z, y, x) on an axial grid, each side a multiple of `stride`. The grid has `spacing_mm`,
    or else is the scan resized to `size`. Along a `slice_axis` the network takes one slice at a time. For each entry
    of `outputs` it gives the logit of "inside any label" per voxel, then the value of that label per voxel.

    The compact `architecture` also takes `position`, and gives the logits of the labels per 2 x 2 block in place of
    their values. `version` is the start of the network file's SHA-256.
    """

    name: str
    version: str
    anatomy: str
    spacing_mm: list[float]
    stride: list[int]
    outputs: dict[str, list[str]]
    locates: bool
    training: dict[str, Any]
    format_version: int = FORMAT_VERSION
    architecture: str = "compact"
    size: list[int] = field(default_factory=list)
    slice_axis: int | None = None
    has_coarse: bool = False


@dataclass(frozen=True, eq=False)
class Model:
    card: Card
    network: Path
    atlas: Atlas | None
    coarse: Model | None = None

    @property
    def folder(self) -> Path:
        return self.network.parent

    @classmethod
    def of(cls, card: Card, folder: Path) -> Model:
        (folder / NETWORK).stat()
        atlas = Atlas.load(folder / ATLAS) if card.locates else None
        return cls(card, folder.resolve() / NETWORK, atlas, cls.load(folder / COARSE) if card.has_coarse else None)

    @classmethod
    def load(cls, source: str | Path | Model) -> Model:
        """A model folder, or a built-in model by name."""
        if isinstance(source, Model):
            return source
        folder = BUILT_IN / source if isinstance(source, str) and source == "sinus" else Path(source)
        try:
            stored = json.loads((folder / CARD).read_bytes())
            if stored["format_version"] > FORMAT_VERSION:
                raise InputError(f"{folder} was written by a newer Cavum. Upgrade Cavum to use it.")
            card = Card(**{part.name: stored[part.name] for part in fields(Card) if part.name in stored})
            return cls.of(card, folder)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{source} is not a finished model ({error}). Name a folder that `cavum train` wrote, or `sinus`."
            ) from error
