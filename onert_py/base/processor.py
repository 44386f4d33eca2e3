"""The host's processor: the extension module that runs on it, what it permits, and its rounding mode."""

import ctypes
import importlib
import sys
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_FE_TONEAREST = 0
# Room for any platform's `fenv_t`.
_FloatEnvironment = ctypes.c_uint64 * 16
_TINY = 2.0**-100


@cache
def extension() -> Any | None:
    try:
        return importlib.import_module("onert_py.executor._core")
    except ImportError:
        return None


@cache
def is_refused_amx() -> bool:
    """Asks Linux for AMX, which enlarges the process's signal frames. Call it only for a layer that gains."""
    core = extension()
    return bool(core and core.is_refused_amx())


@cache
def can_round_down() -> bool:
    """Valgrind's processor cannot: it rounds to nearest in every mode."""
    core = extension()
    return core is None or bool(core.can_round_down())


def rounding_to_nearest(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Runs the function in the default rounding mode, and then gives the caller its own mode back."""

    @wraps(function)
    def guarded(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        if 1.0 + _TINY == 1.0 - _TINY:
            return function(*arguments, **options)
        library, saved = _math_library(), _FloatEnvironment()
        library.fegetenv(saved)
        library.fesetround(_FE_TONEAREST)
        try:
            return function(*arguments, **options)
        finally:
            library.fesetenv(saved)

    return guarded


@cache
def _math_library() -> ctypes.CDLL:
    return ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)
