"""The Mask R-CNN paper's preparation of a slice: histogram equalisation, noise removal and sharpening.

The paper names no methods, so these are the usual ones. They are part of the network, and are exported with it.
"""

import torch
from torch import Tensor
from torch.nn import functional

_LEVELS = 256


def enhanced(slices: Tensor) -> Tensor:
    """For (batch, 1, row, column), from 0 to 1."""
    return sharpened(median_filtered(equalised(slices)))


def equalised(slices: Tensor) -> Tensor:
    """Each grey becomes its rank in its slice. Black is not counted, so air and padding change nothing."""
    levels = (slices.flatten(1) * (_LEVELS - 1) + 0.4999).long()
    counted = (levels > 0).float()
    ranks = counted.new_zeros(levels.shape[0], _LEVELS).scatter_add(1, levels, counted).cumsum(1)
    return (ranks / ranks[:, -1:].clamp(min=1)).gather(1, levels).reshape(slices.shape)


def median_filtered(slices: Tensor) -> Tensor:
    """The median of 3 x 3, by comparisons alone: ONNX has no median."""
    padded = functional.pad(slices, (1, 1, 1, 1), mode="replicate")
    low, middle, high = _sorted(padded[:, :, :-2], padded[:, :, 1:-1], padded[:, :, 2:])
    return _sorted(_sorted(*_across(low))[2], _sorted(*_across(middle))[1], _sorted(*_across(high))[0])[1]


def sharpened(slices: Tensor) -> Tensor:
    """Less its Laplacian: the kernel with 5 in the middle and -1 on four sides."""
    padded = functional.pad(slices, (1, 1, 1, 1), mode="replicate")
    left, _, right = _across(padded[:, :, 1:-1])
    return (5 * slices - left - right - padded[:, :, :-2, 1:-1] - padded[:, :, 2:, 1:-1]).clamp(0, 1)


def _across(values: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    return values[..., :-2], values[..., 1:-1], values[..., 2:]


def _sorted(a: Tensor, b: Tensor, c: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    low, high = torch.minimum(a, b), torch.maximum(a, b)
    return torch.minimum(low, c), torch.maximum(low, torch.minimum(high, c)), torch.maximum(high, c)
