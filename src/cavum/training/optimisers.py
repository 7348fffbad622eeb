"""The optimisers that a recipe can name, and the course of their learning rate."""

import torch
from torch import nn
from torch.optim import Optimizer

from cavum.training.muon import Muon
from cavum.training.recipe import Recipe


def build_optimisers(network: nn.Module, recipe: Recipe) -> list[Optimizer]:
    rate, decay = recipe.learning_rate, recipe.weight_decay
    parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
    if recipe.optimiser == "adam":
        return [torch.optim.AdamW(parameters, rate, weight_decay=decay, fused=True)]
    if recipe.optimiser == "sgd":
        return [torch.optim.SGD(parameters, rate, momentum=0.9, weight_decay=decay, fused=True)]
    kernels = [parameter for parameter in parameters if parameter.ndim > 2]
    others = [parameter for parameter in parameters if parameter.ndim <= 2]
    return [Muon(kernels, rate, decay), torch.optim.AdamW(others, rate / 4, betas=(0.9, 0.98), weight_decay=0.01)]


def rate_share(step: int, steps: int, recipe: Recipe) -> float:
    """The rate rises over the warm-up, is level, and falls in a line to 0 over the last `decay_share` of the steps."""
    falling = (steps - step) / (steps * recipe.decay_share) if recipe.decay_share else 1
    return min((step + 1) / max(recipe.warm_up_steps, 1), 1, falling)
