"""Dropout and PReLU that train faster on a CPU than torch's own."""

from typing import Any

import torch
from torch import Tensor, nn


def use_lean_layers(network: nn.Module) -> None:
    """The weights and their names stay as they are, and so does the network outside of training."""
    for parent in list(network.modules()):
        for name, layer in parent.named_children():
            if type(layer) is nn.Dropout:
                parent.add_module(name, LeanDropout(layer.p))
            elif type(layer) is nn.PReLU and layer.num_parameters == 1:
                parent.add_module(name, LeanPReLU(init=layer.weight.item()))


class LeanDropout(nn.Dropout):
    """Draws one random byte per value, not eight, so its chance is rounded down to a multiple of 1 / 256."""

    def forward(self, x: Tensor) -> Tensor:
        dropped = int(256 * self.p)
        if not (self.training and x.is_cpu and dropped):
            return super().forward(x)
        chance = torch.empty(x.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None).view(torch.uint8)
        kept = torch.empty_like(x)
        kept.as_strided((x.numel(),), (1,)).copy_(chance[: x.numel()])
        return x * kept.ge_(dropped).mul_(256 / (256 - dropped))


class LeanPReLU(nn.PReLU):
    def forward(self, x: Tensor) -> Tensor:
        return _OneSlope.apply(x, self.weight) if self.training and x.is_cpu else super().forward(x)


class _OneSlope(torch.autograd.Function):
    """With one slope, PReLU is a leaky ReLU, whose gradient torch computes with vector instructions."""

    @staticmethod
    def forward(context: Any, x: Tensor, slope: Tensor) -> Tensor:
        context.save_for_backward(x, slope)
        return nn.functional.leaky_relu(x, slope.item())

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        x, slope = context.saved_tensors
        for_slope = x.clamp(max=0).mul_(gradient).sum().to(slope.dtype).reshape(1)
        return torch.ops.aten.leaky_relu_backward(gradient, x, slope.item(), False), for_slope
