"""The losses of the networks that label every voxel."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from cavum.training.target import Target


def fold(voxels: Tensor) -> Tensor:
    """(batch, z, y, x) to (batch, z, y / 2, x / 2, 4)."""
    batch, z, y, x = voxels.shape
    return voxels.reshape(batch, z, y // 2, 2, x // 2, 2).transpose(3, 4).flatten(4)


def output_loss(inside_logits: Tensor, label_logits: Tensor, targets: Sequence[Target]) -> Tensor:
    """The compact network's: cross-entropy and soft Dice for "inside", and cross-entropy for which label."""

    def stacked(field: str) -> Tensor:
        return torch.from_numpy(np.stack([getattr(target, field) for target in targets])).to(inside_logits.device)

    known, label = stacked("known").float(), stacked("label")
    inside = stacked("inside").float() * known
    entropy = functional.binary_cross_entropy_with_logits(inside_logits, inside, weight=known)
    predicted = inside_logits.sigmoid() * known
    dice = (2 * (predicted * inside).sum() + 50) / (predicted.sum() + inside.sum() + 50)

    weight = fold(inside * (label > 0))
    occupied = weight.sum(dim=-1) > 0.05
    chosen = label_logits[occupied].log_softmax(dim=-1).gather(-1, (fold(label)[occupied].long() - 1).clamp(min=0))
    naming = -(chosen * weight[occupied]).sum() / (weight.sum() + 1000)
    return 4 * entropy + (1 - dice) + 0.7 * naming


def sigmoid_loss(logits: Tensor, targets: Sequence[Target], cross_entropy: bool) -> Tensor:
    """For logits of (batch, label, ...): 1 less the mean soft Dice of the labels, each over the whole batch."""
    label = torch.from_numpy(np.stack([target.label for target in targets])).to(logits.device)
    logits = logits.flatten(2).to(torch.float32, memory_format=torch.contiguous_format)
    values = torch.arange(1, logits.shape[1] + 1, dtype=label.dtype, device=label.device)
    truth = (label.flatten(1)[:, None] == values[:, None]).float()
    predicted = logits.sigmoid()
    dice = (2 * (predicted * truth).sum((0, 2)) + 1) / (predicted.sum((0, 2)) + truth.sum((0, 2)) + 1)
    return 1 - dice.mean() + (functional.binary_cross_entropy_with_logits(logits, truth) if cross_entropy else 0)
