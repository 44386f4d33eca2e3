"""Fields of any table, as Python values. The bindings give None or 0 for one that is absent."""

from typing import Any

import numpy as np

from onert_py.base.arrays import Array
from onert_py.errors import ModelError, UnsupportedError

_EMPTY = np.frombuffer(b"", np.uint8)

KNOWN_FIELDS = {
    "Buffer": 3,
    "DimensionMetadata": 6,
    "ExternalBuffer": 5,
    "ExternalBufferGroup": 1,
    "Metadata": 2,
    "Model": 10,
    "Operator": 14,
    "OperatorCode": 4,
    "QuantizationDetails": 4,
    "QuantizationParameters": 7,
    "SignatureDef": 5,
    "SparsityParameters": 3,
    "SubGraph": 7,
    "Tensor": 11,
    "TensorMap": 2,
}
"""How many fields of each table we read, or know to be harmless, in LiteRT 2.4's schema or Circle 0.10's."""


def newer_field(name: str) -> UnsupportedError:
    return UnsupportedError(
        f"{name} is set, which is newer than the schema that onert-py knows, and may change the results"
    )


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
