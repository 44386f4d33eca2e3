"""The constants of linked code: arrays and param structs, each stored once however many calls use it."""

from collections.abc import Hashable, Iterator
from functools import cache
from typing import TypeAlias

import numpy as np

from onert_py.base.arrays import Array, DType, aligned_copy
from onert_py.base.derived import derived
from onert_py.base.records import record
from onert_py.graph import Tensor
from onert_py.kernels.form import Code, Part, all_calls
from onert_py.kernels.structs import Field, OperandPointer, c_fields

_SMALL_BYTES = 1024
_SAMPLED_VALUES = 64


@record()
class Constant:
    values: Array
    """Contiguous, and not empty."""


Value: TypeAlias = "int | float | Constant | Struct | OperandPointer | None"


@record()
class Struct:
    """A kernel's params. A pointer's value is the constant that it points at, an operand, or None."""

    layout: type
    """The dataclass that defines its fields."""
    values: tuple[Value, ...]

    def items(self) -> Iterator[tuple[Field, Value]]:
        return zip(c_fields(self.layout), self.values, strict=True)

    def operand_pointers(self) -> Iterator[tuple[str, int]]:
        """Each member that points at an operand, as C names it, with that operand's position."""
        for field, value in self.items():
            if isinstance(value, OperandPointer):
                yield field.name, value.position
            elif isinstance(value, Struct):
                yield from ((f"{field.name}.{name}", k) for name, k in value.operand_pointers())


class ConstantPool:
    """Gives the same object for equal values. An unrolled network repeats its weights many times."""

    def __init__(self) -> None:
        self._arrays: dict[Hashable, list[Constant]] = {}
        self._structs: dict[Hashable, Struct] = {}

    @property
    def array_bytes(self) -> int:
        return sum(constant.values.nbytes for equals in self._arrays.values() for constant in equals)

    def array(self, value: object, dtype: DType | None = None) -> Constant | None:
        """None if it is empty, which makes a null pointer."""
        values = np.ascontiguousarray(value, dtype)
        if not values.size:
            return None
        # Hashing all of a large array would slow every load, so a sample finds the few that may be equal.
        is_small = values.nbytes <= _SMALL_BYTES
        sample = values if is_small else values.reshape(-1)[:: values.size // _SAMPLED_VALUES]
        candidates = self._arrays.setdefault((values.dtype, values.size, sample.tobytes()), [])
        for constant in candidates:
            if is_small or constant.values is values or constant.values.tobytes() == values.tobytes():
                return constant
        candidates.append(Constant(values))
        return candidates[-1]

    def struct(self, params: object) -> Struct:
        layout: type = type(params)
        names, nested, pointers, floats = _field_kinds(layout)
        values = [getattr(params, name) for name in names]
        for position in nested:
            values[position] = self.struct(values[position])
        for position, dtype in pointers:
            if not isinstance(values[position], OperandPointer):
                values[position] = self.array(_aligned_weights(values[position], dtype), dtype)
        # 0.0 and -0.0 are equal as numbers, but not as constants.
        key = layout, *values, *map(repr, map(values.__getitem__, floats))
        if (struct := self._structs.get(key)) is None:
            struct = self._structs[key] = Struct(layout, tuple(values))
        return struct


def constant_bytes(code: Code) -> int:
    """Those of the arrays that the calls' params point at, and of their constant operands."""
    pool = ConstantPool()
    for call in all_calls(code):
        pool.struct(call.params)
        for x in (x.whole if isinstance(x, Part) else x for x in call.operands):
            if isinstance(x, Tensor) and x.data is not None:
                pool.array(x.data)
    return pool.array_bytes


@cache
def _field_kinds(layout: type) -> tuple[list[str], list[int], list[tuple[int, DType | None]], list[int]]:
    """The names, then the positions of the nested structs, the pointers with their types, and the floats."""
    fields = list(enumerate(c_fields(layout)))
    return (
        [field.name for _, field in fields],
        [position for position, field in fields if field.struct],
        [(position, field.dtype) for position, field in fields if field.is_pointer],
        [position for position, field in fields if field.c_type in ("float", "double")],
    )


def _aligned_weights(value: object, dtype: DType | None) -> object:
    """A large view of the model's file is copied once, for all the programs of that model."""
    if isinstance(value, np.ndarray) and value.nbytes > _SMALL_BYTES and not value.flags.writeable:
        return derived(value, dtype, lambda: aligned_copy(np.asarray(value, dtype)))
    return value
