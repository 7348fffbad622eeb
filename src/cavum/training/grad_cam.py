"""Grad-CAM (Selvaraju and others, 2017): where in a scan a network finds the evidence for its labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from cavum.errors import SettingsError
from cavum.segment.model import Model
from cavum.segment.predict import predict
from cavum.segment.tiles import run_in_tiles
from cavum.training.networks.base import Network, flat
from cavum.training.weights import as_tensors, trained_network
from cavum.volume import LabelMap, Scan
from cavum.volume.images import Image
from cavum.volume.resample import resample_values


@dataclass(frozen=True)
class Explanation:
    """`heat` is from 0 to 1 and `mask` is the model's answer, both on the scan's grid. `labels` are those explained."""

    heat: Image
    mask: LabelMap
    labels: tuple[int, ...]

    @property
    def share_in_mask(self) -> float | None:
        """Of all heat, the share that lies on the explained labels. None if there is no heat."""
        total = float(self.heat.array.sum())
        return float(self.heat.array[np.isin(self.mask.array, self.labels)].sum()) / total if total else None


def explain(scan: Scan, model: Model, label: str | int | None = None) -> Explanation:
    """For one label, by name or value, or for all together. Only the part that the network is shown can be warm."""
    labels, network = _values(model.card.outputs["labels"], label), trained_network(model).requires_grad_(False)

    def runner(inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        heat = grad_cam(network, *as_tensors(inputs), labels, model.card.slice_axis)
        return [heat, np.ones(heat.shape, np.uint8)]

    prediction = predict(scan, model)
    seen = prediction.scan
    heat = run_in_tiles(seen, model.card, prediction.pose, runner)["labels"].inside * seen.in_view
    heat = resample_values(Image(heat, seen.grid), scan.grid)
    heat /= heat.max() or 1
    return Explanation(Image(heat, scan.grid), prediction.labels("labels", scan.grid), labels)


def grad_cam(
    network: Network, hu: Tensor, position: Tensor, labels: Sequence[int], slice_axis: int | None
) -> np.ndarray:
    """For one sample: the positive part of the feature maps, each weighted by its summed gradient.

    Where labels rest on several decisions, a place is as warm as it is for the least supported one.
    """
    maps: list[Tensor] = []

    def record(layer: nn.Module, inputs: object, output: Tensor) -> Tensor:
        maps.append(output.detach().requires_grad_())
        return maps[-1].clone()

    hooks = [layer.register_forward_hook(record) for layer in network.explained_layers()]
    evidence = network.evidence(hu, position, labels)
    for hook in hooks:
        hook.remove()
    shape, mode = flat(hu, slice_axis).shape[1:], "trilinear" if slice_axis is None else "bilinear"
    heat = torch.zeros(len(evidence), *shape)
    for decision, score in zip(heat, evidence, strict=True):
        gradients = torch.autograd.grad(score, maps, retain_graph=True, materialize_grads=True)
        for features, gradient in zip(maps, gradients, strict=True):
            weights = gradient.sum(dim=tuple(range(2, gradient.ndim)), keepdim=True)
            # A detector's heads read only the features in their boxes. Like ones elsewhere played no part.
            read = gradient.any(dim=1, keepdim=True)
            weighted = (weights * features.detach()).sum(dim=1, keepdim=True).relu() * read
            decision += functional.interpolate(weighted, shape, mode=mode)[0, 0]
    return heat.amin(dim=0).reshape(hu.shape[1:]).numpy()


def _values(names: Sequence[str], label: str | int | None) -> tuple[int, ...]:
    values = tuple(n for n, name in enumerate(names, start=1) if label is None or str(label) in (name, str(n)))
    if not values:
        raise SettingsError(f"The model has no label {label}. It has {', '.join(names)}.")
    return values
