"""A ResNet's ImageNet weights, from a folder or the Hugging Face hub. The only download that Cavum makes."""

import os
from pathlib import Path

from torch import nn

from cavum.errors import InputError
from cavum.training.recipe import Recipe
from cavum.training.weights import read_weights

_FILE = "model.safetensors"


def imagenet_file(recipe: Recipe) -> Path | None:
    """The weights that a new run starts its backbone from, if any."""
    source = recipe.detector.pretrained
    if recipe.network != "mask-rcnn" or recipe.start_from or not source:
        return None
    return Path(source) / _FILE if Path(source).is_dir() else _download(source)


def load_imagenet(resnet: nn.Module, file: Path) -> None:
    """The file has timm's or torchvision's names, which are the same."""
    try:
        resnet.load_state_dict({name: value for name, value in read_weights(file).items() if name[:3] != "fc."})
    except RuntimeError as error:
        raise InputError(f"{file} holds the weights of another network than detector.backbone names.") from error


def _download(name: str) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, _FILE))
    except (OSError, ValueError) as error:
        raise InputError(
            f"{name} is not a folder, and could not be fetched from the Hugging Face hub ({type(error).__name__}). "
            f'Set detector.pretrained to a folder with its {_FILE}, or to "" for random weights.'
        ) from error
