"""Running an ONNX file on OpenVINO. No other module imports it."""

import sys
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


class Network:
    """Compiled on first use for the shapes of its inputs, which runs a third faster than for any shape."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._request: Any = None

    def __call__(self, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        """The outputs in order, for one sample, valid until the next call. Arrays have no batch axis."""
        batch = {name: np.ascontiguousarray(array)[None] for name, array in inputs.items()}
        if self._request is None:
            core = openvino.Core()
            try:
                model = core.read_model(self.path.read_bytes())
            except RuntimeError as error:
                raise InputError(f"{self.path} is not a complete ONNX file. Copy or train the model again.") from error
            model.reshape({name: array.shape for name, array in batch.items()})
            # Left alone, OpenVINO computes in 16 bits on some processors, and the same scan gives another mask.
            settings = {"INFERENCE_PRECISION_HINT": "f32", "ENABLE_CPU_PINNING": False}
            self._request = core.compile_model(model, "CPU", settings).create_infer_request()
        return [result[0] for result in self._request.infer(batch, share_inputs=True, share_outputs=True).to_tuple()]
