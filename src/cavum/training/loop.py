"""The training loop. Patches follow from the seed and the step, so a resumed run equals an unbroken one."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from cavum.io.output import writing
from cavum.training.cache import CachedCase, output_labels
from cavum.training.loss import output_loss
from cavum.training.muon import Muon
from cavum.training.network import CompactUNet
from cavum.training.patches import Patch, cut_patch, plain_patch
from cavum.training.recipe import Recipe

_CHECKPOINT_STEPS = 100
_WARM_UP_STEPS = 15
_DECAY_SHARE = 0.6
"""The learning rate is level, then falls in a line to 0 over this share of the steps."""

_FROZEN_SHARE = 0.2
"""Over this last share of the steps, batch normalisation uses fixed statistics, as it will on a whole scan.

Until then each small batch is normalised by its own, which the network comes to rely on.
"""

_CENSUS_BATCHES = 100


class Trainer:
    def __init__(self, recipe: Recipe, device: str) -> None:
        torch.manual_seed(recipe.seed)
        self.recipe, self.device = recipe, device
        counts = [len(names) for names in output_labels(recipe).values()]
        self.network = CompactUNet(recipe.channels, recipe.windows_hu, counts)
        self.network.to(device, memory_format=torch.channels_last_3d)
        kernels = [parameter for parameter in self.network.parameters() if parameter.ndim == 5]
        others = [parameter for parameter in self.network.parameters() if parameter.ndim != 5]
        self.rates = (recipe.learning_rate, recipe.learning_rate / 4)
        self.optimisers = (
            Muon(kernels, self.rates[0], recipe.weight_decay),
            torch.optim.AdamW(others, self.rates[1], betas=(0.9, 0.98), weight_decay=0.01),
        )
        self.frozen_from = round(recipe.steps * (1 - _FROZEN_SHARE))
        self.losses: list[float] = []

    def fit(self, cases: Sequence[CachedCase], checkpoint: Path, on_step: Callable[[int, float], None]) -> None:
        if checkpoint.exists():
            self.restore(checkpoint)
        for step in range(len(self.losses), self.recipe.steps):
            if step == self.frozen_from:
                self._settle_statistics(cases, min(_CENSUS_BATCHES, self.recipe.steps // 10 + 1))
            self.network.train(step < self.frozen_from)
            self.losses.append(self._step(step, cases))
            if len(self.losses) % _CHECKPOINT_STEPS == 0 or len(self.losses) == self.recipe.steps:
                self._save(checkpoint)
            on_step(step + 1, float(np.mean(self.losses[-50:])))

    def _forward(self, number: int, cases: Sequence[CachedCase]) -> tuple[list[torch.Tensor], list[Patch]]:
        recipe, rng = self.recipe, np.random.default_rng([self.recipe.seed, number])
        ending = number >= self.frozen_from
        patches = [cut_patch(cases[int(rng.integers(len(cases)))], recipe, rng, ending) for _ in range(recipe.batch)]
        if ending:
            patches.append(plain_patch(cases[int(rng.integers(len(cases)))], recipe, rng))
        hu = torch.from_numpy(np.stack([patch.hu for patch in patches])).to(self.device)
        position = torch.from_numpy(np.stack([patch.position for patch in patches])).to(self.device)
        return self.network(hu, position), patches

    @torch.no_grad()
    def _settle_statistics(self, cases: Sequence[CachedCase], batches: int) -> None:
        """Replace the running statistics, which follow the last few batches, by a mean over many."""
        self.network.train()
        for layer in self.network.modules():
            if isinstance(layer, torch.nn.BatchNorm3d):
                layer.reset_running_stats()
                layer.momentum = None
        for number in range(batches):
            self._forward(self.recipe.steps + number, cases)

    def _step(self, step: int, cases: Sequence[CachedCase]) -> float:
        recipe = self.recipe
        share = min((step + 1) / _WARM_UP_STEPS, 1, (recipe.steps - step) / (recipe.steps * _DECAY_SHARE))
        logits, patches = self._forward(step, cases)
        targets = zip(*(patch.targets for patch in patches), strict=True)
        loss = torch.stack([output_loss(*each) for each in zip(logits[::2], logits[1::2], targets, strict=True)]).sum()
        self.network.zero_grad()
        loss.backward()
        for optimiser, rate in zip(self.optimisers, self.rates, strict=True):
            optimiser.param_groups[0]["lr"] = rate * share
            optimiser.step()
        return loss.item()

    def _save(self, path: Path) -> None:
        tensors = {f"network/{name}": value for name, value in self.network.state_dict().items()}
        for number, optimiser in enumerate(self.optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                tensors |= {f"optimiser{number}/{index}/{name}": value for name, value in state.items()}
        tensors["losses"] = torch.tensor(self.losses)
        with writing(path) as partial:
            save_file({name: value.contiguous() for name, value in tensors.items()}, partial)

    def restore(self, path: Path) -> None:
        tensors = load_file(path)
        self.losses = tensors.pop("losses").tolist()
        parts = [(key.split("/"), value) for key, value in tensors.items()]
        self.network.load_state_dict({key[1]: value for key, value in parts if key[0] == "network"})
        for number, optimiser in enumerate(self.optimisers):
            state: dict[int, dict[str, torch.Tensor]] = {}
            for key, value in parts:
                if key[0] == f"optimiser{number}":
                    state.setdefault(int(key[1]), {})[key[2]] = value
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
