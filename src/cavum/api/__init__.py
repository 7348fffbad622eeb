"""One function per command. Each takes paths or loaded objects, writes the views and returns a typed result.

A function is imported on first use, so that a command loads only the libraries that it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cavum.api._appendix import appendix
    from cavum.api._batch import batch
    from cavum.api._check import check
    from cavum.api._compare import compare
    from cavum.api._convert import convert
    from cavum.api._demo import demo
    from cavum.api._evaluate import evaluate
    from cavum.api._explain import explain
    from cavum.api._export import export
    from cavum.api._features import features
    from cavum.api._info import info
    from cavum.api._predict import predict
    from cavum.api._segment import segment
    from cavum.api._sinus import sinus
    from cavum.api._study import study
    from cavum.api._train import train
    from cavum.api._tune import tune

__all__ = [
    "appendix",
    "batch",
    "check",
    "compare",
    "convert",
    "demo",
    "evaluate",
    "explain",
    "export",
    "features",
    "info",
    "predict",
    "segment",
    "sinus",
    "study",
    "train",
    "tune",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}._{name}"), name)
