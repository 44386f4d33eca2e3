"""Chooses the extension module's instruction set, and finds its kernels."""

import ctypes
import importlib
import os
from functools import cache

from onert_py.base.arrays import Array
from onert_py.base.processor import extension
from onert_py.errors import InputError, UnsupportedError

ISA_VARIABLE = "ONERT_PY_ISA"
BACKENDS = ("auto", "native", "numpy")


def instruction_sets() -> list[str]:
    """Those that this build has and this CPU runs, slowest first. None without the extension."""
    core = extension()
    return core.instruction_sets() if core else []


def choose_isa(backend: str) -> str | None:
    """The instruction set for a backend, or None for NumPy."""
    if backend not in BACKENDS:
        raise InputError(f"the backend must be one of {', '.join(BACKENDS)}, not {backend!r}")
    available = instruction_sets()
    if backend == "native" and not available:
        raise UnsupportedError(
            "the native backend is not there: onert-py was installed without a C compiler. "
            "Install one and reinstall, or use the numpy backend."
        )
    if backend == "numpy" or not available:
        return None
    isa = os.environ.get(ISA_VARIABLE) or available[-1]
    if isa not in available:
        raise UnsupportedError(f"{ISA_VARIABLE} is {isa!r}, but this CPU offers {', '.join(available)}")
    return isa


def address(array: Array) -> int:
    return extension().address(array)  # type: ignore[no-any-return, union-attr]


@cache
def kernel_address(name: str) -> int:
    return ctypes.c_size_t.from_buffer(_library()[name]).value


@cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL(importlib.import_module("onert_py.executor._core").__file__)
