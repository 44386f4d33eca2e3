"""A flatbuffer's table, read several times as fast as by the library, which takes five calls for a field."""

import struct
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from flatbuffers.number_types import to_numpy_type
from flatbuffers.table import Table

from onert_py.base.arrays import FLOAT32, Array, DType
from onert_py.formats.fields import newer_field, text

_CODES = {"Int8": "<b", "Uint8": "<B", "Uint16": "<H", "Int32": "<i", "Uint32": "<I", "Uint64": "<Q"}
_NUMBERS = {kind: struct.Struct(code).unpack_from for kind, code in _CODES.items()}
_SIGNED, _UNSIGNED, _SHORT = _NUMBERS["Int32"], _NUMBERS["Uint32"], _NUMBERS["Uint16"]
# A vtable's bytes, for more fields than any table of the schemas has.
_LARGEST = 64
_VTABLES = [struct.Struct(f"<{(size + 1) // 2}H").unpack_from for size in range(_LARGEST + 1)]
_ANY_FIELDS = 1 << 16
_ABSENT = (0,) * (_LARGEST // 2)


class QuickTable(Table):  # type: ignore[misc]
    """Fields go by their order in the schema. What lies outside the file raises an error."""

    def __init__(self, content: bytes, position: int, known_fields: int = _ANY_FIELDS) -> None:
        """A field that is set after the first `known_fields` is refused: it may change what those mean."""
        self.Bytes, self.Pos = content, position
        vtable = position - _SIGNED(content, position)[0]
        if vtable < 0:
            raise IndexError("a table starts outside the file")
        size = _SHORT(content, vtable)[0]
        if size > 4 + 2 * known_fields:
            _refuse_fields_from(known_fields, struct.unpack_from(f"<{size // 2}H", content, vtable)[2:])
        self._offsets: tuple[int, ...] = (
            _VTABLES[size if size < _LARGEST else _LARGEST](content, vtable) + _ABSENT
        )

    @classmethod
    def root(cls, content: bytes, known_fields: int = _ANY_FIELDS) -> "QuickTable":
        return cls(content, _UNSIGNED(content, 0)[0], known_fields)

    def has(self, field: int) -> bool:
        return self._offsets[2 + field] != 0

    def number(self, field: int, kind: str, default: int = 0) -> int:
        offset = self._offsets[2 + field]
        return _NUMBERS[kind](self.Bytes, self.Pos + offset)[0] if offset else default

    def span(self, field: int) -> tuple[int, int]:
        """Where a vector's elements start, and their number."""
        if not (offset := self._offsets[2 + field]):
            return 0, 0
        start = self.Pos + offset + _UNSIGNED(self.Bytes, self.Pos + offset)[0]
        return start + 4, _UNSIGNED(self.Bytes, start)[0]

    def text(self, field: int) -> str:
        start, count = self.span(field)
        return text(self.Bytes[start : start + count])

    def array(self, field: int, dtype: DType) -> Array:
        start, count = self.span(field)
        return np.frombuffer(self.Bytes, dtype, count, start)

    def integers(self, field: int) -> tuple[int, ...]:
        start, count = self.span(field)
        return _integers(count)(self.Bytes, start)

    def floats(self, field: int) -> tuple[float, ...]:
        return tuple(self.array(field, FLOAT32).tolist())

    def table(self, field: int, known_fields: int = _ANY_FIELDS) -> "QuickTable | None":
        offset = self._offsets[2 + field]
        return QuickTable(self.Bytes, self.Indirect(self.Pos + offset), known_fields) if offset else None

    def tables(self, field: int, known_fields: int = _ANY_FIELDS) -> Iterator["QuickTable"]:
        content, (start, count) = self.Bytes, self.span(field)
        if start + 4 * count > len(content):
            raise IndexError("a list ends outside the file")
        places = range(start, start + 4 * count, 4)
        return (QuickTable(content, place + _UNSIGNED(content, place)[0], known_fields) for place in places)

    def bound(self, binding: type) -> Any:
        """As an object of a package's class, which knows the fields by name."""
        table = binding()
        table._tab = self
        return table

    # The rest are what the bindings call.

    def Offset(self, slot: int) -> int:
        return self._offsets[slot >> 1]

    def Get(self, flags: Any, position: int) -> Any:
        return flags.packer_type.unpack_from(self.Bytes, position)[0]

    def Indirect(self, position: int) -> int:
        return position + _UNSIGNED(self.Bytes, position)[0]  # type: ignore[no-any-return]

    def GetVectorAsNumpy(self, flags: Any, offset: int) -> Array:
        start = self.Indirect(self.Pos + offset)
        return np.frombuffer(self.Bytes, _dtype(flags), _UNSIGNED(self.Bytes, start)[0], start + 4)


def _refuse_fields_from(first: int, offsets: tuple[int, ...]) -> None:
    for field in range(first, len(offsets)):
        if offsets[field]:
            raise newer_field(f"field {field} of one of its tables")


@lru_cache
def _integers(count: int) -> Callable[[bytes, int], tuple[int, ...]]:
    return struct.Struct(f"<{count}i").unpack_from


@lru_cache
def _dtype(flags: Any) -> DType:
    dtype: DType = np.dtype(to_numpy_type(flags))
    return dtype
