"""Params, laid out in memory as the C core reads them."""

import ctypes
from functools import cache
from typing import Any

import numpy as np

from onert_py.base.arrays import CACHE_LINE, Array, DType, aligned_copy
from onert_py.base.derived import derived
from onert_py.executor.extension import address
from onert_py.kernels.structs import Field, c_fields

_SMALL_BYTES = 1024


class PackedParams:
    """A C struct and the arrays that it points at. It is read-only, so threads share it."""

    def __init__(self, params: Any) -> None:
        self._arrays: list[Array] = []
        self._struct = self._pack(params)
        self.address = ctypes.addressof(self._struct)

    def _pack(self, params: Any) -> ctypes.Structure:
        struct: type = type(params)
        values = [getattr(params, field.name) for field in c_fields(struct)]
        for position, is_struct, dtype in _indirect_fields(struct):
            value = values[position]
            values[position] = self._pack(value) if is_struct else self._keep(dtype, value)
        return _structure(struct)(*values)

    def _keep(self, dtype: DType | None, value: Any) -> int | None:
        array = _shared(dtype, value) if _is_weights(value) else np.ascontiguousarray(value, dtype)
        if not array.size:
            return None
        start = address(array)
        # Only what has no type of its own is read as whole vectors.
        if not array.flags.aligned or (dtype is None and start % CACHE_LINE):
            array = aligned_copy(array)
            start = address(array)
        self._arrays.append(array)
        return start


@cache
def _indirect_fields(struct: type) -> list[tuple[int, bool, DType | None]]:
    fields = enumerate(c_fields(struct))
    return [
        (place, bool(each.struct), each.dtype) for place, each in fields if each.struct or each.is_pointer
    ]


def _is_weights(value: object) -> bool:
    """A large view of the model's file."""
    return isinstance(value, np.ndarray) and value.nbytes > _SMALL_BYTES and not value.flags.writeable


def _shared(dtype: DType | None, weights: Array) -> Array:
    return derived(weights, dtype, lambda: aligned_copy(np.asarray(weights, dtype)))


@cache
def _structure(struct: type) -> type[ctypes.Structure]:
    members = [(field.name, _member_type(field)) for field in c_fields(struct)]
    return type(struct.__name__, (ctypes.Structure,), {"_fields_": members})


def _member_type(field: Field) -> Any:
    if field.struct:
        return _structure(field.struct)
    return (
        ctypes.c_void_p
        if field.is_pointer or field.dtype is None
        else np.ctypeslib.as_ctypes_type(field.dtype)
    )
