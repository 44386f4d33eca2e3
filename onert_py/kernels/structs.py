"""The C layout of a param dataclass. Headers, host structs and exported initializers all derive from it."""

import dataclasses
from functools import cache
from typing import NamedTuple, get_args

import numpy as np

from onert_py.base.arrays import Array, DType

_DTYPES = {f"{name}_t": name for name in ("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64")}
_DTYPES |= {"float": "float32", "double": "float64"}

VECTOR = np.dtype("V16")
"""An `AnyArray` of these is 16-byte aligned on a chip. Its kernel's file defines `OM_VECTOR_ALIGNED`."""


class OperandPointer(NamedTuple):
    """A value for a pointer field: the address of one of the call's operands. Only a device's code has it."""

    position: int


class Field(NamedTuple):
    name: str
    c_type: str
    struct: type | None
    """The dataclass, if the field is itself a struct."""

    @property
    def is_pointer(self) -> bool:
        return self.c_type[-1] == "*"

    @property
    def dtype(self) -> DType | None:
        """The type of the number, or of the numbers pointed at. None for a struct or a void pointer."""
        return _dtype(self.c_type)

    def array(self, value: object) -> Array:
        """What a pointer field points at. An empty array is a null pointer."""
        return np.ascontiguousarray(value, self.dtype)


@cache
def _dtype(c_type: str) -> DType | None:
    name = _DTYPES.get(c_type.removeprefix("const ").removesuffix(" *"))
    return None if name is None else np.dtype(name)


@cache
def c_fields(struct: type) -> tuple[Field, ...]:
    return tuple(
        Field(field.name, field.type.__name__, field.type)
        if isinstance(field.type, type) and dataclasses.is_dataclass(field.type)
        else Field(field.name, get_args(field.type)[1], None)
        for field in dataclasses.fields(struct)
    )


def has_c_layout(candidate: object) -> bool:
    return (
        isinstance(candidate, type)
        and dataclasses.is_dataclass(candidate)
        and all(
            hasattr(field.type, "__metadata__") or has_c_layout(field.type)
            for field in dataclasses.fields(candidate)
        )
    )
