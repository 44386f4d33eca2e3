"""An image's constants, laid out in this process's memory as the C core reads them."""

import ctypes
from functools import cache
from typing import Any

import numpy as np

from onert_py.base.arrays import CACHE_LINE, Array, aligned_copy
from onert_py.compiler.constants import Constant, Struct
from onert_py.executor.extension import address
from onert_py.kernels.structs import Field, c_fields


class PackedConstants:
    """Gives each struct and array an address, and keeps it alive. They are read-only, so threads share it."""

    def __init__(self) -> None:
        self._structs: dict[Struct, ctypes.Structure] = {}
        self._arrays: dict[tuple[Constant, bool], Array] = {}

    def struct_address(self, struct: Struct) -> int:
        return ctypes.addressof(self._packed(struct))

    def array_address(self, constant: Constant, is_read_as_vectors: bool = False) -> int:
        if (array := self._arrays.get((constant, is_read_as_vectors))) is None:
            array = constant.values
            if not array.flags.aligned or (is_read_as_vectors and address(array) % CACHE_LINE):
                array = aligned_copy(array)
            array = self._arrays.setdefault((constant, is_read_as_vectors), array)
        return address(array)

    def _packed(self, struct: Struct) -> ctypes.Structure:
        if (packed := self._structs.get(struct)) is None:
            values: list[object] = list(struct.values)
            for position, is_untyped in _indirect_fields(struct.layout):
                if isinstance(value := values[position], Struct):
                    values[position] = self._packed(value)
                elif isinstance(value, Constant):
                    # Only what has no type of its own is read as whole vectors.
                    values[position] = self.array_address(value, is_read_as_vectors=is_untyped)
            packed = self._structs.setdefault(struct, c_structure(struct.layout)(*values))
        return packed


@cache
def _indirect_fields(layout: type) -> list[tuple[int, bool]]:
    fields = enumerate(c_fields(layout))
    return [(position, each.dtype is None) for position, each in fields if each.struct or each.is_pointer]


@cache
def c_structure(layout: type) -> type[ctypes.Structure]:
    members = [(field.name, _member_type(field)) for field in c_fields(layout)]
    return type(layout.__name__, (ctypes.Structure,), {"_fields_": members})


def _member_type(field: Field) -> Any:
    if field.struct:
        return c_structure(field.struct)
    return (
        ctypes.c_void_p
        if field.is_pointer or field.dtype is None
        else np.ctypeslib.as_ctypes_type(field.dtype)
    )
