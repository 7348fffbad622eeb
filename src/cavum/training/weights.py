"""A network's weights as a safetensors file."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from cavum.errors import InputError, SettingsError
from cavum.io.output import writing
from cavum.segment.model import WEIGHTS, Model
from cavum.segment.tiles import Runner
from cavum.training.networks import build_network
from cavum.training.networks.base import Network
from cavum.training.recipe import recipe_of

_MOST_NEW_SHARE = 0.1
"""The share of a network's weights that may be new when fine-tuning: enough for the layers that name the labels."""


def write_weights(path: Path, tensors: Mapping[str, Tensor]) -> None:
    with writing(path) as partial:
        # safetensors' own writer makes a file that only its owner can read.
        partial.write_bytes(save({name: value.contiguous() for name, value in tensors.items()}))


def read_weights(path: Path) -> dict[str, Tensor]:
    try:
        return load_file(path)
    except (OSError, SafetensorError) as error:
        raise InputError(f"The weights in {path} cannot be read ({error}). Copy or train them again.") from error


def trained_network(model: Model) -> Network:
    """The torch network that a model was exported from."""
    network = build_network(recipe_of(model))
    try:
        network.load_state_dict(read_weights(model.folder / WEIGHTS))
    except RuntimeError as error:
        raise InputError(f"The weights in {model.folder} are not those of the network on its card.") from error
    return network.eval()


def as_tensors(inputs: dict[str, np.ndarray]) -> tuple[Tensor, Tensor]:
    """`hu` and `position` of one sample, from what the exported network would be given."""
    return torch.from_numpy(inputs["hu"])[None], torch.from_numpy(inputs.get("position", np.empty(0)))[None]


def torch_runner(network: Network) -> Runner:
    """Stands in for the exported network, to check it."""
    return torch.no_grad()(lambda inputs: [part[0].numpy() for part in network(*as_tensors(inputs))])


@torch.no_grad()
def start_from(network: nn.Module, model: Model) -> None:
    """Take a model's weights. With another number of labels, the last layers keep their random start."""
    stored, own = read_weights(model.folder / WEIGHTS), network.state_dict()
    fitting = {name: value for name, value in stored.items() if name in own and own[name].shape == value.shape}
    if sum(value.numel() for value in fitting.values()) < (1 - _MOST_NEW_SHARE) * sum(v.numel() for v in own.values()):
        raise SettingsError(
            f"{model.folder} has another network than this recipe. Leave the recipe out to use its own."
        )
    network.load_state_dict(fitting, strict=False)
