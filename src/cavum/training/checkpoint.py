"""Everything that a run needs to go on, in one safetensors file."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from cavum.training.weights import read_weights, write_weights


@dataclass
class History:
    """The loss of each step, and (step, Dice, badness) of each validation. The best has the least badness."""

    losses: list[float] = field(default_factory=list)
    validations: list[tuple[int, float | None, float]] = field(default_factory=list)
    seconds: float = 0.0
    ending: bool = False

    @property
    def since_best(self) -> int:
        """How many validations have followed the best one."""
        badness = [badness for _, _, badness in self.validations]
        return len(badness) - 1 - badness.index(min(badness)) if badness else 0


def save_checkpoint(
    path: Path, network: nn.Module, optimisers: Sequence[Optimizer], history: History, best: dict[str, Tensor]
) -> None:
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    tensors |= {f"best/{name}": value for name, value in best.items()}
    for number, optimiser in enumerate(optimisers):
        for index, state in optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser{number}/{index}/{name}": value for name, value in state.items()}
    tensors["history"] = torch.frombuffer(bytearray(json.dumps(asdict(history)).encode()), dtype=torch.uint8)
    write_weights(path, tensors)


def load_checkpoint(
    path: Path, network: nn.Module, optimisers: Sequence[Optimizer]
) -> tuple[History, dict[str, Tensor]]:
    """Restores the network and the optimisers. Returns the history and the best weights so far."""
    tensors = {name: value.clone() for name, value in read_weights(path).items()}
    history = History(**json.loads(tensors.pop("history").numpy().tobytes()))
    parts = [(key.split("/"), value) for key, value in tensors.items()]
    network.load_state_dict({key[1]: value for key, value in parts if key[0] == "network"})
    for number, optimiser in enumerate(optimisers):
        parameters = optimiser.param_groups[0]["params"]
        state: dict[int, dict[str, Tensor]] = {}
        for key, value in parts:
            if key[0] == f"optimiser{number}":
                # A fused optimiser needs its state in the same memory layout as the parameter.
                laid_out = torch.empty_like(parameters[int(key[1])]).copy_(value) if value.ndim else value
                state.setdefault(int(key[1]), {})[key[2]] = laid_out
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return history, {key[1]: value for key, value in parts if key[0] == "best"}
