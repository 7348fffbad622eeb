"""Writing a trained network as ONNX."""

import hashlib
import warnings
from pathlib import Path

import torch

from cavum.io.output import writing
from cavum.segment.position import POSITION_STRIDE
from cavum.training.cache import output_labels
from cavum.training.networks.base import Network
from cavum.training.recipe import Recipe


def export(network: Network, recipe: Recipe, path: Path) -> str:
    """Returns the file's version: the start of its SHA-256."""
    size = [2 * side if axis != recipe.slice_axis else 1 for axis, side in enumerate(recipe.stride)]
    outputs = output_labels(recipe)
    example = torch.zeros(1, *size), torch.zeros(1, *(size // POSITION_STRIDE), 3)
    inputs, results = ["hu", "position"], [f"{name}.{part}" for name in outputs for part in ("inside", "label")]
    axes = {name: {axis: f"{name}_{axis}" for axis in (1, 2, 3)} for name in inputs + results}
    with writing(path) as partial, warnings.catch_warnings():
        # The tracing exporter is deprecated, but its successor writes the paths of source files into the graph.
        # It warns of each test of a shape; those in these networks come out the same for all multiples of the stride.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network.cpu().to(memory_format=torch.contiguous_format).eval(),
            example,
            partial,
            input_names=inputs,
            output_names=results,
            dynamic_axes=axes,
            opset_version=18,
            dynamo=False,
        )
    return hashlib.sha256(path.read_bytes()).hexdigest()[:12]
