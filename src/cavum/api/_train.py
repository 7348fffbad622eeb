from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from cavum.errors import MissingExtraError

if TYPE_CHECKING:
    from cavum.training.run import Progress, Training


def train(
    dataset: str | Path,
    output: str | Path,
    *,
    recipe: str | Path = "auto",
    steps: int | None = None,
    device: str | None = None,
    progress: Progress = lambda step, steps, loss: None,
) -> Training:
    """Train a model on a folder of labelled scans and write it to the folder `output`.

    `recipe` is `auto`, `sinus` or a TOML file. `device` is torch's name for one; CUDA is used if it is there.
    Calling again with the same arguments continues a run that was cut short.
    """
    if not all(find_spec(name) for name in ("torch", "onnx", "safetensors", "pydantic")):
        raise MissingExtraError('Training needs the extra "train". In Cavum\'s folder, run: pip install ".[train]"')
    from cavum.training import run
    from cavum.training.recipe import load_recipe

    return run.train(Path(dataset), load_recipe(recipe, steps=steps), Path(output), device, progress)
