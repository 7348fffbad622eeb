"""The training loop of every recipe."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from cavum.errors import SettingsError
from cavum.segment.model import Model
from cavum.training.batches import Batch, BatchesAhead, training_batch, validation_batches
from cavum.training.cache import CachedCase
from cavum.training.checkpoint import History, load_checkpoint, save_checkpoint
from cavum.training.hardware import Worker
from cavum.training.networks import build_network
from cavum.training.networks.base import Network
from cavum.training.networks.imagenet import imagenet_file, load_imagenet
from cavum.training.optimisers import build_optimisers, rate_share
from cavum.training.recipe import Recipe
from cavum.training.validation import patch_dice
from cavum.training.weights import start_from

Progress = Callable[[int, int, float], None]
"""Called after each step with its number, the number of steps and the recent loss."""

Clock = Callable[[], float]

_CENSUS_BATCHES = 100
_TIMED_STEPS = 5
"""The first steps are slow, so a time budget shortens the run only after these."""

_MOST_CUTTING_THREADS = 4


class _Loss(nn.Module):
    """Processes share gradients only for what a module's `forward` computes."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: Batch) -> Tensor:
        return self.network.loss(batch.hu, batch.position, batch.targets)


class Trainer:
    def __init__(self, recipe: Recipe, worker: Worker, checkpoint: Path) -> None:
        """Starts from the checkpoint if there is one, else from what the recipe names."""
        torch.manual_seed(recipe.seed)
        self.recipe, self.worker, self.checkpoint = recipe, worker, checkpoint
        self.network = build_network(recipe)
        layout = torch.channels_last_3d if recipe.slice_axis is None else torch.channels_last
        self.network.to(worker.device, memory_format=layout)
        self.optimisers = build_optimisers(self.network, recipe)
        self.rates = [optimiser.defaults["lr"] for optimiser in self.optimisers]
        self.history = History()
        self.best: dict[str, Tensor] = {}
        if checkpoint.exists():
            self.history, self.best = load_checkpoint(checkpoint, self.network, self.optimisers)
        elif recipe.start_from:
            start_from(self.network, Model.load(recipe.start_from))
        elif file := imagenet_file(recipe):
            load_imagenet(self.network.backbone.body, file)
        self.loss = worker.shared(_Loss(self.network))

    def fit(
        self,
        training: Sequence[CachedCase],
        validation: Sequence[CachedCase],
        progress: Progress,
        minutes: float | None = None,
        clock: Clock = time.monotonic,
    ) -> None:
        """With `minutes` the run has as many steps as fit, so that its schedule still comes to its end.

        Over the last `frozen_share` of the steps, batch normalisation uses fixed statistics, as it will on a whole
        scan. Until then each small batch is normalised by its own, which the network comes to rely on.
        """
        recipe, history = self.recipe, self.history
        start = clock() - history.seconds
        threads = min(torch.get_num_threads(), _MOST_CUTTING_THREADS)
        steps = self._steps(minutes)
        with ThreadPoolExecutor(threads) as pool:
            batches = BatchesAhead(training, recipe, self.worker.rank, pool, ahead=threads - 1)
            while (step := len(history.losses)) < steps:
                if not history.ending and step >= round(steps * (1 - recipe.frozen_share)):
                    self._settle_statistics(training, steps)
                    history.ending = True
                self._step(batches.take(step, history.ending), rate_share(step, steps, recipe))
                (history.seconds,) = self.worker.agreed(clock() - start)
                done, steps = step + 1, self._steps(minutes)
                last = history.validations[-1][0] if history.validations else 0
                if validation and (done == steps or done - last >= (recipe.validation_steps or max(steps // 20, 50))):
                    self._validate(validation)
                    steps = self._steps(minutes)
                if self.worker.leads:
                    if done % recipe.checkpoint_steps == 0 or done == steps:
                        save_checkpoint(self.checkpoint, self.network, self.optimisers, history, self.best)
                    progress(done, steps, float(np.mean(history.losses[-50:])))
        if self.best:
            self.network.load_state_dict(self.best)

    def _steps(self, minutes: float | None) -> int:
        """How many the run will have, as far as is known now."""
        recipe, history, done = self.recipe, self.history, len(self.history.losses)
        if recipe.patience and history.since_best >= recipe.patience:
            return done
        if minutes is None or (done < _TIMED_STEPS and history.seconds < 60 * minutes):
            return recipe.steps
        return min(max(int(done * 60 * minutes / history.seconds), done), recipe.steps)

    def _precision(self) -> torch.autocast:
        mixed = self.recipe.mixed_precision and self.worker.has_bfloat16
        return torch.autocast(self.worker.device.type, torch.bfloat16, enabled=mixed)

    def _step(self, batch: Batch, share: float) -> None:
        step = len(self.history.losses)
        # Dropout and Mask R-CNN's choice of regions must not depend on where a run was resumed.
        torch.manual_seed(np.random.SeedSequence([self.recipe.seed, step, self.worker.rank]).generate_state(1)[0])
        self.network.train().zero_grad()
        if self.history.ending:
            for layer in self._normalisations():
                layer.eval()
        with self._precision():
            loss = self.loss(batch.to(self.worker.device))
        if not math.isfinite(value := loss.item()):
            raise SettingsError(f"The loss became {value} at step {step + 1}. Train anew with a lower learning_rate.")
        loss.backward()
        for optimiser, rate in zip(self.optimisers, self.rates, strict=True):
            optimiser.param_groups[0]["lr"] = rate * share
            optimiser.step()
        self.history.losses.append(value)

    def _normalisations(self) -> list[nn.Module]:
        """The batch normalisations that are learning."""
        layers = self.network.modules()
        return [layer for layer in layers if isinstance(layer, nn.BatchNorm2d | nn.BatchNorm3d) and layer.training]

    @torch.no_grad()
    def _settle_statistics(self, cases: Sequence[CachedCase], steps: int) -> None:
        """Replace the running statistics, which follow the last few batches, by a mean over many."""
        self.network.train()
        layers = self._normalisations()
        self.network.eval()
        for layer in layers:
            layer.train().reset_running_stats()
            layer.momentum = None
        for number in range(min(_CENSUS_BATCHES, steps // 10 + 1) if layers else 0):
            batch = training_batch(cases, self.recipe, steps + number, ending=True).to(self.worker.device)
            with self._precision():
                self.network(batch.hu, batch.position)

    @torch.no_grad()
    def _validate(self, cases: Sequence[CachedCase]) -> None:
        recipe, history, device = self.recipe, self.history, self.worker.device
        dice, badness = None, 0.0
        if self.worker.leads:
            self.network.eval()
            with self._precision():
                dice = patch_dice(self.network, (batch.to(device) for batch in validation_batches(cases, recipe)))
                badness = 1 - (dice or 0)
                if recipe.keep == "best-loss":
                    losses = [_Loss(self.network)(batch.to(device)) for batch in validation_batches(cases, recipe)]
                    badness = torch.stack(losses).mean().item()
        history.validations.append((len(history.losses), dice, self.worker.agreed(badness)[0]))
        if recipe.keep != "last" and history.since_best == 0:
            self.best = {name: value.to("cpu", copy=True) for name, value in self.network.state_dict().items()}
