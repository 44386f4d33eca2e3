"""Constants stored as indices into tables of values, by TFLM_DECODE or by the metadata before it."""

import math
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import BOOL, UINT8, Array, DType, Shape, describe
from onert_py.errors import ModelError, UnsupportedError
from onert_py.formats.quick_tables import QuickTable

METADATA_NAME = "COMPRESSION_METADATA"
_WIDEST_INDEX = 7


class Compressed(NamedTuple):
    """What the metadata says of one tensor, whose own buffer holds the indices."""

    value_buffer: int
    index_bits: int


def compressed_tensors(metadata: bytes) -> dict[tuple[int, int], Compressed]:
    """By subgraph and tensor."""
    root = QuickTable.root(metadata)
    if (version := root.number(0, "Uint32", default=1)) > 1:
        raise UnsupportedError(f"it has version {version}, where 1 is supported")
    found: dict[tuple[int, int], Compressed] = {}
    for subgraph, table in enumerate(root.tables(1)):
        for entry in table.tables(0):
            key = (subgraph, entry.number(0, "Int32"))
            if key in found or 4 * len(found) > len(metadata):
                raise ModelError(f"it lists tensor {key[1]} of subgraph {subgraph} more than once")
            found[key] = Compressed(entry.number(1, "Uint32"), entry.number(2, "Uint8"))
    return found


def table_entries(raw: Array, dtype: DType) -> Array:
    whole = raw[: raw.size - raw.size % dtype.itemsize]
    return whole != 0 if dtype == BOOL else whole.view(dtype)


def look_up(stream: Array, width: int, values: Array, shape: Shape, axis: int | None, stride: int) -> Array:
    """Indices have `width` bits, highest first. Each place along `axis` has its own `stride` values."""
    count = math.prod(shape)
    if not 1 <= width <= _WIDEST_INDEX:
        raise ModelError(f"its indices have {width} bits, outside 1 to {_WIDEST_INDEX}")
    if 8 * stream.size < count * width:
        raise ModelError(f"its indices are too few for {describe(values.dtype, shape)}")
    bits = np.unpackbits(stream, count=count * width).reshape(count, width)
    indices = (np.packbits(bits, axis=1) >> UINT8.type(8 - width)).reshape(shape).astype(np.intp)
    if axis is not None:
        indices += np.indices(shape, sparse=True)[axis] * stride
    if indices.max(initial=-1) >= len(values):
        raise ModelError("an index lies outside its table of values")
    return np.asarray(values[indices])
