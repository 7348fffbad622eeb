"""Running an ONNX file on OpenVINO. No other module imports it."""

import hashlib
import sys
from pathlib import Path
from typing import Any

import numpy as np

from cavum.errors import InputError
from cavum.io.threads import stated_threads

# Importing OpenVINO imports its model converter, which writes a tracking id and reports the import over the network.
# OpenVINO goes on without the converter if that import fails, which an entry of None makes it do.
_CONVERTER = "openvino.tools.ovc"
_was_loaded = _CONVERTER in sys.modules
sys.modules.setdefault(_CONVERTER, None)  # type: ignore[arg-type]
import openvino  # noqa: E402

if not _was_loaded:
    del sys.modules[_CONVERTER]

Shapes = dict[str, tuple[int, ...]]
_KEPT_BYTES = 128 << 20
"""Of network files. Each compiled shape holds a copy of the weights."""


class _Compiled:
    """Networks by their content and the shapes of their inputs, the last used last."""

    def __init__(self) -> None:
        self.reuse = False
        self._kept: dict[tuple[bytes, str], Any] = {}

    def get(self, path: Path, shapes: Shapes) -> Any:
        content = path.read_bytes()
        if not self.reuse:
            return _compile(path, content, shapes)
        key = hashlib.sha256(content).digest(), repr(shapes)
        if self._kept and (last := next(reversed(self._kept))) != key:
            self._kept[last].release_memory()  # Its activations take hundreds of megabytes.
        compiled = self._kept[key] = self._kept.pop(key, None) or _compile(path, content, shapes)
        for old in list(self._kept)[: -min(max(_KEPT_BYTES // len(content), 1), 32)]:
            del self._kept[old]
        return compiled


_compiled = _Compiled()


def reuse_networks() -> None:
    """Keep what is compiled from now on. For a process that runs many scans, one at a time."""
    _compiled.reuse = True


class Network:
    """Compiled on first use for the shapes of its inputs, which runs a third faster than for any shape.

    It uses every core, or as many threads as the environment variable CAVUM_THREADS says.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._request: Any = None

    def __call__(self, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        """The outputs in order, for one sample, valid until the next call. Arrays have no batch axis."""
        batch = {name: np.ascontiguousarray(array)[None] for name, array in inputs.items()}
        if self._request is None:
            shapes = {name: array.shape for name, array in batch.items()}
            self._request = _compiled.get(self.path, shapes).create_infer_request()
        return [result[0] for result in self._request.infer(batch, share_inputs=True, share_outputs=True).to_tuple()]


def _compile(path: Path, content: bytes, shapes: Shapes) -> Any:
    core = openvino.Core()
    try:
        model = core.read_model(content)
    except RuntimeError as error:
        raise InputError(f"{path} is not a complete ONNX file. Copy or train the model again.") from error
    model.reshape(shapes)
    settings = {
        # Left alone, OpenVINO computes in 16 bits on some processors, and the same scan gives another mask.
        "INFERENCE_PRECISION_HINT": "f32",
        "ENABLE_CPU_PINNING": False,
        "INFERENCE_NUM_THREADS": stated_threads() or 0,
    }
    return core.compile_model(model, "CPU", settings)
