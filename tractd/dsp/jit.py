"""How the inner loops are compiled: numba, set up for a quick start.

numba has no public way to load stored code without its compiler, or to survive a damaged cache. So `_Cache` uses
private hooks, `pyproject.toml` bounds numba's version, and `tests/dsp/test_compiled.py` tests each before it is raised.
"""

import contextlib
import inspect
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.extending import overload, register_jitable

from tractd.dsp.compiled import cache_folder

_CONFIG: Any = numba.config
_OPTIONS: Any = {
    "fastmath": {"reassoc", "contract", "nsz"},  # sums may be vectorised; division, NaN and infinity stay exact
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,  # no allocation, so no reference counting
}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile, on first use, a function that Python calls. It may not allocate arrays.

    NUMBA_DISABLE_JIT is ignored, since plain Python cannot keep up with speech. To debug one, call its `py_func`.
    """
    with _configured(DISABLE_JIT=False):
        dispatcher: Any = numba.njit(function, **_OPTIONS)
    # Level 3 takes a third longer to compile, and runs no faster.
    dispatcher.compile = _configured(DISABLE_JIT=False, OPT=type(_CONFIG.OPT)(2))(dispatcher.compile)
    if folder := cache_folder(Path(inspect.getfile(function))):
        with _configured(CACHE_DIR=str(folder)):
            dispatcher._cache = _Cache(function)
    return dispatcher


def inner(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function into the kernels that call it. Called from Python, it runs as plain Python."""
    return register_jitable(**_OPTIONS)(function)


def table(function: Callable[[], Any]) -> Callable[[], Any]:
    """Run a function while compiling and keep its result as a constant, so that later starts skip its imports."""

    def constant():  # type: ignore[no-untyped-def]  # numba wants the same signature as the lambda's
        value = function()
        return lambda: value

    overload(function, jit_options=_OPTIONS, inline="always")(constant)
    return function


class _Cache(FunctionCache):
    """numba's cache, except that a damaged file or a full disk only costs a compilation."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # The base class first imports the whole compiler and scipy.linalg: 0.3 s and 40 MB that kernels never use.
        try:
            return self._load_overload(sig, target_context)
        except Exception:
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(sig, data)


@contextlib.contextmanager
def _configured(**settings: Any) -> Iterator[None]:
    """Change numba's settings for our functions, and not for those of a program that imports us."""
    usual = {name: getattr(_CONFIG, name) for name in settings}
    vars(_CONFIG).update(settings)
    try:
        yield
    finally:
        vars(_CONFIG).update(usual)
