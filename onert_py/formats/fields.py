"""Fields of any table, as Python values. The bindings give None or 0 for one that is absent."""

from typing import Any

import numpy as np

from onert_py.base.arrays import Array
from onert_py.errors import ModelError

_EMPTY = np.frombuffer(b"", np.uint8)


def text(raw: bytes | None) -> str:
    return (raw or b"").decode(errors="replace")


def vector(table: Any, name: str) -> Array:
    """A vector of scalars, as a view of the file."""
    values = getattr(table, f"{name}AsNumpy")()
    return values if isinstance(values, np.ndarray) else _EMPTY


def integers(table: Any, name: str) -> tuple[int, ...]:
    return tuple(vector(table, name).tolist())


def appended_bytes(content: bytes, offset: int, size: int) -> Array:
    """Data that a large model keeps after its flatbuffer."""
    if offset + size > len(content):
        raise ModelError(f"the file is cut short: {size:,} bytes are expected at offset {offset:,}")
    return np.frombuffer(content, np.uint8, size, offset)
