"""Writing a trained network as ONNX."""

import hashlib
import warnings
from pathlib import Path

import torch

from cavum.io.output import writing
from cavum.segment.position import POSITION_STRIDE
from cavum.training.network import CompactUNet


def export(network: CompactUNet, outputs: list[str], stride: tuple[int, ...], path: Path) -> str:
    """Returns the file's version: the start of its SHA-256."""
    size = [2 * side for side in stride]
    example = torch.zeros(1, *size), torch.zeros(1, *(size // POSITION_STRIDE), 3)
    inputs, results = ["hu", "position"], [f"{name}.{part}" for name in outputs for part in ("inside", "label")]
    axes = {name: {axis: f"{name}_{axis}" for axis in (1, 2, 3)} for name in inputs + results}
    with writing(path) as partial, warnings.catch_warnings():
        # The tracing exporter is deprecated, but its successor writes the paths of source files into the graph.
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            network.cpu().eval(),
            example,
            partial,
            input_names=inputs,
            output_names=results,
            dynamic_axes=axes,
            dynamo=False,
        )
    return hashlib.sha256(path.read_bytes()).hexdigest()[:12]
