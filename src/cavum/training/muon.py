"""The Muon optimiser (Jordan and others, 2024) for convolution kernels; torch's own takes matrices only.

It replaces each kernel's momentum by the nearest orthogonal matrix. On a CPU that is what makes training affordable:
it reaches in hundreds of steps what AdamW needs thousands for.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM = 0.9


class Muon(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            for kernel in group["params"]:
                momentum = self.state[kernel].setdefault("momentum", torch.zeros_like(kernel))
                momentum.lerp_(kernel.grad, 1 - _MOMENTUM)
                update = _orthogonalised(kernel.grad.lerp(momentum, _MOMENTUM).flatten(1))
                kernel.mul_(1 - group["lr"] * group["weight_decay"]).sub_(
                    update.reshape(kernel.shape), alpha=group["lr"]
                )


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Five Newton-Schulz steps, with the authors' coefficients, bring every singular value near 1."""
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.7750, alpha=2.0315), matrix, beta=3.4445)
    return matrix
