"""A model folder: `card.json`, `network.onnx` and, for a model that locates its anatomy, `atlas.npz`."""

from __future__ import annotations

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from cavum.errors import InputError
from cavum.segment.atlas import Atlas

FORMAT_VERSION = 1
CARD, NETWORK, ATLAS = "card.json", "network.onnx", "atlas.npz"
BUILT_IN = Path(__file__).with_name("models")


@dataclass(frozen=True)
class Card:
    """What is needed to run a network, and how it came about.

    The network takes `hu` (1, z, y, x) on an axial grid of `spacing_mm`, each side a multiple of `stride`, and
    `position`. For each entry of `outputs` it gives the logit of "inside any label" per voxel, then the logits of
    the named labels per 2 x 2 block. `version` is the start of the network file's SHA-256.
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


@dataclass(frozen=True, eq=False)
class Model:
    card: Card
    network: Path
    atlas: Atlas | None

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
            card = Card(**{field.name: stored[field.name] for field in fields(Card)})
            return cls(
                card, (folder / NETWORK).resolve(strict=True), Atlas.load(folder / ATLAS) if card.locates else None
            )
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{source} is not a finished model ({error}). Name a folder that `cavum train` wrote, or `sinus`."
            ) from error
