"""Compressed weights, which are decoded once, at load.

TFLM_DECODE takes pairs of inputs: a stream of bits, highest first, and a 16-byte header followed by a table.
"""

import numpy as np

from onert_py.base.arrays import (
    BOOL,
    FLOAT16,
    FLOAT32,
    INT8,
    INT16,
    INT32,
    INT64,
    UINT8,
    UINT16,
    UINT32,
    Array,
)
from onert_py.errors import UnsupportedError
from onert_py.formats.lookup_tables import look_up, table_entries
from onert_py.graph import Tensor
from onert_py.graph.step import Step, constant_step
from onert_py.ops.copies import view_step
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.registry import MANY, operator

_DECODED_TYPES = (FLOAT32, INT8, INT16, INT32, INT64, BOOL)
HEADER_BYTES = 16
_ONE_TABLE = 15
_DEEPEST_HUFFMAN_TABLE = 64
# Decoding holds about this many bytes for each bit and each value.
_WORKING_BYTES = 48


@operator("DENSIFY", (FLOAT32, FLOAT16, INT8), quantized="raw")
def configure_densify(node: NodeView) -> Step:
    # The loader has made every sparse constant dense.
    x = node.input(0)
    return view_step(x, node.output(0, x.shape, x.dtype))


@operator(
    "TFLM_DECODE", _DECODED_TYPES, inputs=(2, MANY), outputs=(1, MANY), typed_by="output", is_custom=True
)
def configure_decode(node: NodeView) -> Step:
    require(node.input_count == 2 * node.output_count, "it needs two inputs for each output")
    outputs = [
        node.output(i, node.declared_output(i).shape, *_DECODED_TYPES) for i in range(node.output_count)
    ]
    streams = [node.constant(position).ravel().view(UINT8) for position in range(node.input_count)]
    items = sum(y.size for y in outputs) + sum(8 * stream.size for stream in streams[::2])
    node.context.limits.check("scratch_bytes", items * _WORKING_BYTES, "its working memory in bytes")
    return constant_step(outputs, list(map(_decode, streams[::2], streams[1::2], outputs)))


def _decode(stream: Array, ancillary: Array, y: Tensor) -> Array:
    require(ancillary.size >= HEADER_BYTES, "its ancillary data has no header")
    header, table = ancillary[:HEADER_BYTES].tolist(), ancillary[HEADER_BYTES:]
    method, versions = header[0], (header[1], header[4])
    if method not in _DECODERS or versions != (1, 1):
        raise UnsupportedError(f"it has decode type {method} in version {versions[0]}.{versions[1]}")
    return _DECODERS[method](stream, header, table, y).reshape(y.shape)


def _look_up(stream: Array, header: list[int], table: Array, y: Tensor) -> Array:
    """Indices of a fixed width into a list of values for each channel."""
    width, stride, values = header[5] & 7, header[6], table_entries(table, y.dtype)
    return look_up(stream, width, values, y.shape, table_axis(header, len(values), y), stride)


def table_axis(header: list[int], value_count: int, y: Tensor) -> int | None:
    """The axis whose every place has a table. Before the header stated it, it held 0 and the scales told."""
    stated, tables = header[5] >> 4, value_count // max(header[6], 1)
    if stated == _ONE_TABLE or tables <= 1:
        return None
    if stated:
        require(stated < y.rank, f"it has a table for each place along axis {stated} of {y}")
        return stated
    scaled = y.quantization.axis if y.quantization and y.quantization.is_per_channel else None
    suits_the_scales = scaled is not None and y.shape[scaled] == tables
    return 0 if y.shape[:1] == (tables,) and not suits_the_scales else scaled


def _unprune(stream: Array, header: list[int], table: Array, y: Tensor) -> Array:
    """One bit for each element: whether it takes the next value, or the zero point."""
    bits = np.unpackbits(stream)
    kept, values = np.flatnonzero(bits[: y.size]), table_entries(table, y.dtype)
    require(bits.size >= y.size and len(values) >= len(kept), f"its data is too short for {y}")
    dense = np.full(y.shape, y.quantization.zero_points[_channels(y)] if y.quantization else 0, y.dtype)
    dense.flat[kept] = values[: len(kept)]
    return dense


def _huffman(stream: Array, header: list[int], table: Array, y: Tensor) -> Array:
    """Read a quantized value at every bit, then keep those that follow one another from the first."""
    bits, is_wide, first_width = np.unpackbits(stream), header[5] & 1, (header[5] >> 4) + 1
    require(y.dtype == INT8 or (y.dtype == INT16 and is_wide), f"its Huffman table cannot hold {y.dtype}")
    symbols, following = _huffman_codes(
        bits, table_entries(table, UINT32 if is_wide else UINT16), first_width
    )
    starts = np.zeros(1, INT64)
    while len(starts) <= y.size:
        starts, following = np.concatenate([starts, following[starts]]), following[following]
    require(starts[y.size] <= bits.size, f"its Huffman codes are damaged, or too few for {y}")
    return symbols[starts[: y.size]].astype(y.dtype)


def _huffman_codes(bits: Array, entries: Array, first_width: int) -> tuple[Array, Array]:
    """The symbol that starts at each bit, and where its code ends: past the stream if it is not valid.

    From the top, an entry has a flag, a count in four bits, and a value. With the flag they are the bits
    used and the symbol; without, one less than the width of the next table and the distance to it.
    """
    invalid, value_bits = bits.size + 1, 8 * entries.itemsize - 5
    next_16 = np.convolve(np.pad(bits, (0, 16)), 1 << np.arange(16), "valid")
    symbols, ends = np.zeros(invalid + 1, INT64), np.full(invalid + 1, invalid)
    start = cursor = np.arange(invalid)
    offset, width = np.zeros(invalid, INT64), np.full(invalid, first_width)
    for _ in range(_DEEPEST_HUFFMAN_TABLE):
        offset = offset + (next_16[np.minimum(cursor, bits.size)] >> (16 - width))
        start, cursor, offset, width = (a[offset < len(entries)] for a in (start, cursor, offset, width))
        entry = entries[offset].astype(INT64)
        found, count, value = (
            entry >> (value_bits + 4) == 1,
            (entry >> value_bits) & 15,
            entry % 2**value_bits,
        )
        symbols[start[found]], ends[start[found]] = value[found], (cursor + np.minimum(count, width))[found]
        start, cursor, offset, width = (a[~found] for a in (start, cursor + width, offset + value, count + 1))
    return symbols, np.minimum(ends, invalid)


_DECODERS = {0: _look_up, 1: _huffman, 2: _unprune}


def _channels(y: Tensor) -> Array:
    """Each element's channel, in a shape that broadcasts."""
    if not (y.quantization and y.quantization.is_per_channel):
        return np.zeros((), INT64)
    return np.indices(y.shape, sparse=True)[y.quantization.axis]
