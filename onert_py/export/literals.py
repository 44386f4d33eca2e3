"""Numbers, arrays and param structs as C initializers."""

import math
import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from onert_py.base.arrays import FLOAT32, FLOAT64, INT64, UINT32, UINT64, Array, DType
from onert_py.compiler.constants import Constant, ConstantPool, Struct
from onert_py.kernels.structs import VECTOR, OperandPointer, c_fields

_VALUES_PER_LINE, _VALUES_PER_PIECE = 16, 1 << 14


def c_type(dtype: DType) -> str:
    """A type that C lacks is held as its bits."""
    if dtype in (FLOAT32, FLOAT64):
        return "float" if dtype == FLOAT32 else "double"
    return f"{_storage(dtype)}_t"


def c_number(value: Any, dtype: DType) -> str:
    if dtype.kind == "f":
        if not math.isfinite(value):
            return "NAN" if math.isnan(value) else "INFINITY" if value > 0 else "-INFINITY"
        # NumPy prints the shortest digits that give the same value back.
        return f"{dtype.type(value)!s}{'f' if dtype == FLOAT32 else ''}"
    if value == np.iinfo(INT64).min:
        return "INT64_MIN"
    return f"{int(value)}{'u' if dtype == UINT64 else ''}"


def comment_text(text: str) -> str:
    """Text from a model, with nothing left that could end a comment or splice a line."""
    return re.sub(r"[^\w .,:;/()\[\]+-]", "_", text[:100], flags=re.ASCII)


def c_string(text: str) -> str:
    """UTF-8 in quotes. A question mark is escaped too, since it could start a trigraph."""
    plain = set(range(32, 127)) - set(b'"\\?')
    return '"' + "".join(chr(b) if b in plain else f"\\{b:03o}" for b in text.encode(errors="replace")) + '"'


class Constants:
    """The definitions of the constants that some C names, each under the name that it was first given.

    Iterating gives their text in pieces, since it is several times the size of the weights.
    """

    def __init__(self, pool: ConstantPool | None = None, array_attribute: str = "") -> None:
        self.pool = pool or ConstantPool()
        self.nbytes = 0
        """What they take on a 32-bit core, but for padding."""
        self._attribute = f" {array_attribute}".rstrip()
        self._names: dict[Constant | Struct, str] = {}
        self._uses: Counter[str] = Counter()
        self._definitions: list[tuple[str, Array | str]] = []

    def __iter__(self) -> Iterator[str]:
        return self.text()

    def text(self, most_values: int | None = None) -> Iterator[str]:
        """Without each array's values after `most_values`, the text compiles fast, and to the same size."""
        for declaration, body in self._definitions:
            yield f"\nstatic const {declaration} = {{\n"
            yield from (
                [textwrap.indent(body, "  ") + "\n"] if isinstance(body, str) else _rows(body[:most_values])
            )
            yield "};\n"

    def array(self, name: str, values: Array) -> str:
        """For values that no linked code refers to."""
        return self.name_of(self.pool.array(values), name)

    def name_of(self, constant: Constant | Struct | None, name: str) -> str:
        """Defines the constant, as `name` or with a number after that, unless it is defined already."""
        if constant is None:
            return "NULL"
        if constant not in self._names:
            self._uses[name] += 1
            name = self._names[constant] = name if self._uses[name] == 1 else f"{name}_{self._uses[name] - 1}"
            if isinstance(constant, Struct):
                members = self._members(name, constant)
                self._definitions.append((f"{constant.layout.__name__} {name}", members))
                self.nbytes += _struct_bytes(constant.layout)
            else:
                self._define_array(name, constant.values.reshape(-1))
        return self._names[constant]

    def _define_array(self, name: str, values: Array) -> None:
        attribute = self._attribute
        if values.dtype == VECTOR:
            values, attribute = values.view(UINT32), f"{attribute} OM_VECTOR_ALIGNED"
        elif values.dtype not in (FLOAT32, FLOAT64):
            values = values.view(_storage(values.dtype))
        self._definitions.append((f"{c_type(values.dtype)} {name}[{values.size}]{attribute}", values))
        self.nbytes += values.nbytes

    def _members(self, prefix: str, struct: Struct) -> str:
        lines = []
        for field, value in struct.items():
            name = f"{prefix}_{field.name}"
            if isinstance(value, Struct):
                text = _braces(self._members(name, value))
            elif isinstance(value, OperandPointer):
                text = "NULL"
            elif isinstance(value, Constant | None):
                text = self.name_of(value, name)
            else:
                assert field.dtype is not None
                text = c_number(value, field.dtype)
            lines.append(f".{field.name} = {text},")
        return "\n".join(lines)


def _storage(dtype: DType) -> DType:
    return dtype if dtype.kind in "iu" else np.dtype(f"u{min(dtype.itemsize, 8)}")


def _braces(body: str) -> str:
    return "{\n" + textwrap.indent(body, "  ") + "\n}"


def _struct_bytes(struct: type) -> int:
    return sum(
        _struct_bytes(field.struct)
        if field.struct
        else 4
        if field.is_pointer or field.dtype is None
        else field.dtype.itemsize
        for field in c_fields(struct)
    )


def _rows(values: Array) -> Iterator[str]:
    is_plain = values.dtype.kind in "iu" and values.itemsize < 8
    printed: Callable[[Any], str] = str if is_plain else partial(c_number, dtype=values.dtype)
    for first in range(0, values.size, _VALUES_PER_PIECE):
        texts = list(map(printed, values[first : first + _VALUES_PER_PIECE].tolist()))
        starts = range(0, len(texts), _VALUES_PER_LINE)
        yield "".join(f"  {', '.join(texts[start : start + _VALUES_PER_LINE])},\n" for start in starts)
