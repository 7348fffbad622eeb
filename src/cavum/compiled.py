"""The `kernel` decorator: Numba's compiler, with a cache that is shared safely and loads quickly.

Numba picks the folder: NUMBA_CACHE_DIR if set, else beside the source, else the user's cache folder.
"""

import hashlib
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, event
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile a numeric function on first use: `@kernel`, or `@kernel(fastmath=True)` with any of `njit`'s options.

    A kernel releases the GIL and divides as NumPy does: by zero it gives inf or NaN, not an exception.
    """
    if function is None:
        return partial(kernel, **options)
    compiled: Any = numba.njit(function, **{"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options})
    if compiled is not function:  # It is under NUMBA_DISABLE_JIT.
        with suppress(RuntimeError):  # No folder at all can be written: the kernel still runs.
            compiled._cache = _Cache(function)
    return compiled


class _Cache(caching.FunctionCache):
    """One file per kernel and signature, renamed into place.

    Numba's own cache numbers its files through an index, so two processes that compile different signatures at once
    can claim the same number. It also misses a change in a kernel that is called from another file.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first load its whole compiler and SciPy's LAPACK, which takes longer than most commands.
        rtsys.initialize(context)
        try:
            sources, code = self._cache_file._load_data(self._file_name(signature, context.codegen()))
        except OSError:
            return None
        return self._impl.rebuild(context, code) if sources == _sources(self._py_func) else None

    def save_overload(self, signature: Any, result: Any) -> None:
        if self._impl.check_cachable(result):
            with suppress(OSError):  # A full disk costs a compilation, not the result.
                self._impl.locator.ensure_cache_path()
                *code, scopes = self._impl.reduce(result)
                # Numba's own functions keep nothing in their scopes, and restoring one would import its module.
                scopes = [one for one in scopes if one.consts or not one.globals["__name__"].startswith("numba.")]
                entry = _sources(self._py_func), (*code, scopes)
                self._cache_file._save_data(self._file_name(signature, result.codegen), entry)

    def _file_name(self, signature: Any, codegen: Any) -> str:
        key = repr((numba.__version__, signature, codegen.magic_tuple()))
        return f"{self._impl.filename_base}.{hashlib.sha256(key.encode()).hexdigest()[:16]}.nbc"


@cache
def _digest(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def _sources(function: Any, callers: tuple[Any, ...] = ()) -> frozenset[str]:
    """Digests of the files that define a kernel and every kernel that it calls."""
    found = frozenset([_digest(function.__code__.co_filename)])
    for name in function.__code__.co_names:
        called = function.__globals__.get(name)
        if isinstance(called, Dispatcher) and called.py_func not in callers:
            found |= _sources(called.py_func, (*callers, function))
    return found


class _Notice(event.Listener):
    """Says once per process why the first run is slow."""

    said = False

    def on_start(self, compilation: Any) -> None:
        if not self.said and compilation.data["dispatcher"].py_func.__module__.startswith("cavum."):
            self.said = True
            logging.getLogger("cavum").warning("Compiling for this computer, on first use only (under a minute) ...")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Notice())
