"""What the loop, the export and Grad-CAM ask of a network."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from cavum.training.target import Target


class Network(nn.Module, ABC):
    """Inputs are `hu` as (batch, z, y, x) and `position`. A two-dimensional network gets one slice per sample."""

    @abstractmethod
    def forward(self, hu: Tensor, position: Tensor) -> list[Tensor]:
        """The outputs that `cavum.segment.model.Card` describes."""

    @abstractmethod
    def loss(self, hu: Tensor, position: Tensor, targets: Sequence[Sequence[Target]]) -> Tensor:
        """`targets` has, for each output, one per sample."""

    @abstractmethod
    def evidence(self, hu: Tensor, position: Tensor, labels: Sequence[int]) -> list[Tensor]:
        """What Grad-CAM explains: for each decision that these labels rest on, a number that grows with it."""

    @abstractmethod
    def explained_layers(self) -> list[nn.Module]:
        """The layers whose feature maps Grad-CAM weighs."""


def weighted_logits(logits: Tensor) -> Tensor:
    """The sum of the logits where they say "inside" (Vinogradova and others, 2020), with a soft threshold."""
    return (logits * logits.detach().sigmoid()).sum()


def windowed(hu: Tensor, windows_hu: Sequence[Sequence[float]]) -> Tensor:
    """One channel from 0 to 1 per window."""
    return torch.stack([(hu.clamp(low, high) - low) / (high - low) for low, high in windows_hu], dim=1)


def flat(hu: Tensor, slice_axis: int | None) -> Tensor:
    """Slices without their axis of length 1; volumes as they are."""
    return hu if slice_axis is None else hu.select(slice_axis + 1, 0)
