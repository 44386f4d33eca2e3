"""Element types, and the few array helpers that every layer uses."""

import ctypes
import math
from collections.abc import Sequence
from functools import cache
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

Array: TypeAlias = npt.NDArray[Any]
DType: TypeAlias = np.dtype[Any]
Shape: TypeAlias = tuple[int, ...]

BOOL: DType = np.dtype(np.bool_)
INT8: DType = np.dtype(np.int8)
INT16: DType = np.dtype(np.int16)
INT32: DType = np.dtype(np.int32)
INT64: DType = np.dtype(np.int64)
UINT8: DType = np.dtype(np.uint8)
UINT16: DType = np.dtype(np.uint16)
UINT32: DType = np.dtype(np.uint32)
UINT64: DType = np.dtype(np.uint64)
FLOAT16: DType = np.dtype(np.float16)
FLOAT32: DType = np.dtype(np.float32)
FLOAT64: DType = np.dtype(np.float64)
COMPLEX64: DType = np.dtype(np.complex64)
# Stands for strings, variants and block formats, which no kernel takes.
OPAQUE: DType = np.dtype("V1")

CACHE_LINE = 64


def describe(dtype: object, shape: Sequence[int]) -> str:
    """The notation of every message: int8[1, 49, 10]."""
    return f"{dtype}{list(shape)}"


@cache
def lowest_and_highest(dtype: DType) -> tuple[Any, Any]:
    """The extremes of a type's finite values."""
    if dtype == BOOL:
        return False, True
    bounds = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    return bounds.min, bounds.max


def extremes(values: Array) -> tuple[Any, Any]:
    """The least and the greatest: NaN if there is one, 0 if there is none. `min` is slow to start."""
    if values.size == 1:
        return (only := values.item()), only
    if not values.size:
        return 0, 0
    return values.item(values.argmin()), values.item(values.argmax())


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def aligned_zeros(size: int) -> Array:
    """`size` zero bytes that start on a cache line."""
    return aligned_array((size,), UINT8)


def aligned_array(shape: Shape, dtype: DType) -> Array:
    """Zeros that start on a cache line."""
    block = np.zeros(math.prod(shape) * dtype.itemsize + CACHE_LINE, UINT8)
    # This is several times as fast as `block.ctypes.data`.
    return np.ndarray(
        shape, dtype, block, -ctypes.addressof(ctypes.c_char.from_buffer(block.data)) % CACHE_LINE
    )


def aligned_copy(array: Array) -> Array:
    """A contiguous copy that starts on a cache line."""
    copy = aligned_array(array.shape, array.dtype)
    copy[...] = array
    return copy
