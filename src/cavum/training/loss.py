"""Cross-entropy and soft Dice for "inside", and cross-entropy for which label."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from cavum.training.network import fold
from cavum.training.target import Target


def output_loss(inside_logits: Tensor, label_logits: Tensor, targets: Sequence[Target]) -> Tensor:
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
