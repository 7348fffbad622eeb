"""Saying which extra a command needs, before its imports fail."""

from importlib.util import find_spec

from cavum.errors import MissingExtraError

_TRAIN = ("torch", "torchvision", "monai", "onnx", "safetensors", "pydantic", "huggingface_hub")


def require_train_extra(job: str, *further_modules: str) -> None:
    if not all(find_spec(name) for name in (*_TRAIN, *further_modules)):
        raise MissingExtraError(f'{job} needs the extra "train". In Cavum\'s folder, run: pip install ".[train]"')
