"""Running an ONNX file on OpenVINO. No other module imports it."""

import sys
import threading
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from cavum.errors import InputError

# Importing OpenVINO imports its model converter, which writes a tracking id and reports the import over the network.
# OpenVINO goes on without the converter if that import fails, which an entry of None makes it do.
_CONVERTER = "openvino.tools.ovc"
_was_loaded = _CONVERTER in sys.modules
sys.modules.setdefault(_CONVERTER, None)  # type: ignore[arg-type]
import openvino  # noqa: E402

if not _was_loaded:
    del sys.modules[_CONVERTER]

_running = threading.Lock()


@lru_cache(maxsize=2)
def _compiled(network: Path, version: str) -> Any:
    # Left alone, OpenVINO computes in 16 bits on some processors, and the same scan gives another mask.
    settings = {"INFERENCE_PRECISION_HINT": "f32", "ENABLE_CPU_PINNING": False}
    core = openvino.Core()
    try:
        return core.compile_model(core.read_model(network.read_bytes()), "CPU", settings)
    except RuntimeError as error:
        raise InputError(f"{network} is not a complete ONNX file. Copy or train the model again.") from error


def run(network: Path, version: str, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
    """The network's outputs in order, for one sample. Arrays have no batch axis."""
    with _running:
        request = _compiled(network, version).create_infer_request()
        results = request.infer({name: np.ascontiguousarray(array)[None] for name, array in inputs.items()})
    return [result[0] for result in results.to_tuple()]
