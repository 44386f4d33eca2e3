"""Compressed and sparse weights, from encoders written here."""

import heapq
from collections import Counter
from dataclasses import replace

import flatbuffers
import numpy as np
from circle_schema import circle

from onert_py.base.arrays import BOOL, FLOAT16, FLOAT32, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32
from tests.support.layers import random_geometry, random_layer
from tests.support.models import Graph, Op, T, build_model, const, one_op_model, schema_table
from tests.support.oracles import definition, litert, tflm
from tests.support.table import Case, case, random_shape, random_values

LOOKUP, HUFFMAN, PRUNE = range(3)


def decode_inputs(method, bits, table, *settings):
    header = bytes([method, 1, 0, 0, 1, *settings]).ljust(16, b"\0")
    # TFLM reads whole words, and one ahead.
    stream = np.packbits(np.append(bits, np.zeros(64 + -len(bits) % 32)).astype(UINT8))
    return [const(stream), const(np.frombuffer(header + table.tobytes(), UINT8))]


def weights(rng, dtype):
    """With no scale, or with one for each channel of its first or last axis."""
    shape = random_shape(rng)
    axis = int(rng.choice([0, len(shape) - 1]))
    if dtype.kind != "i" or shape[axis] == 1 or rng.random() < 0.3:
        return T(dtype, shape)
    zero_points = random_values(rng, dtype, shape[axis]) if dtype == INT8 else 0
    return T(dtype, shape, np.ones(shape[axis]), zero_points, axis)


@case("TFLM_DECODE", FLOAT32, INT8, INT16, INT32, INT64, BOOL)
def looked_up_and_pruned(rng, dtype):
    first, second, width = weights(rng, dtype), weights(rng, dtype), int(rng.integers(1, 8))
    per_channel = int(rng.integers(1, 2**width + 1))
    indices = rng.integers(0, per_channel, (np.prod(first.shape), 1)).astype(UINT8)
    table = random_values(rng, dtype, per_channel * np.size(first.scale))
    kept = rng.random(np.prod(second.shape)) < 0.5
    inputs = [
        *decode_inputs(LOOKUP, np.unpackbits(indices, axis=1)[:, -width:].ravel(), table, width, per_channel),
        *decode_inputs(PRUNE, kept, random_values(rng, dtype, kept.sum())),
    ]
    return Case(one_op_model("TFLM_DECODE", inputs, [first, second]))


def huffman_codes(values):
    heap = [(count, [(value, "")]) for value, count in Counter(values).items()]
    heapq.heapify(heap)
    while len(heap) > 1:
        (a, left), (b, right) = heapq.heappop(heap), heapq.heappop(heap)
        merged = [(value, bit + code) for bit, side in (("0", left), ("1", right)) for value, code in side]
        heapq.heappush(heap, (a + b, merged))
    return dict(heap[0][1])


def huffman_tables(quantized, width, value_bits):
    """A table indexed by `width` bits, followed by those for longer codes."""
    entries = [0] * 2**width
    for index in range(2**width):
        prefix = f"{index:0{width}b}"
        if found := [symbol for symbol, code in quantized.items() if prefix.startswith(code)]:
            entries[index] = (16 + len(quantized[found[0]])) << value_bits | found[0]
        else:
            rest = {symbol: code[width:] for symbol, code in quantized.items() if code.startswith(prefix)}
            entries[index] = (width - 1) << value_bits | len(entries) - index
            entries += huffman_tables(rest, width, value_bits)
    return entries


@case("TFLM_DECODE", INT8, INT16)
def huffman(rng, dtype):
    is_wide, width = dtype == INT16 or rng.random() < 0.5, int(rng.integers(1, 6))
    alphabet = random_values(rng, UINT16 if dtype == INT16 else UINT8, 40)
    values = alphabet[rng.geometric(0.2, rng.integers(1, 500)) % 40].tolist()
    quantized = huffman_codes(values)
    tables = np.array(huffman_tables(quantized, width, 27 if is_wide else 11), UINT32 if is_wide else UINT16)
    bits = [int(bit) for value in values for bit in quantized[value]]
    inputs = decode_inputs(HUFFMAN, bits, tables, (width - 1) << 4 | is_wide)
    return Case(one_op_model("TFLM_DECODE", inputs, T(dtype, (len(values),))))


def sparse(dense, block=(1, 1), order=(0, 1), index_type="Int32Vector"):
    """A matrix that stores only its blocks that are not zero, along the second axis of `order`."""
    (rows, columns), blocked_axes = dense.shape, [axis for axis in (0, 1) if block[axis] > 1]
    blocks = dense.reshape(rows // block[0], block[0], columns // block[1], block[1])
    blocks = blocks.transpose(2 * order[0], 2 * order[1], 1, 3)
    kept = blocks.any(axis=(2, 3))
    tag = getattr(circle.SparseIndexVector.SparseIndexVector, index_type)
    compressed = schema_table(
        "DimensionMetadata",
        format=circle.DimensionType.DimensionType.SPARSE_CSR,
        arraySegmentsType=tag,
        arraySegments=schema_table(index_type, values=[0, *np.cumsum(kept.sum(axis=1)).tolist()]),
        arrayIndicesType=tag,
        arrayIndices=schema_table(index_type, values=np.nonzero(kept)[1].tolist()),
    )
    outer, *inner = (
        schema_table("DimensionMetadata", denseSize=size)
        for size in [len(kept), *(block[axis] for axis in blocked_axes)]
    )
    sparsity = schema_table(
        "SparsityParameters",
        traversalOrder=[*order, *range(2, 2 + len(blocked_axes))],
        blockMap=blocked_axes,
        dimMetadata=[outer, compressed, *inner],
    )
    return T(dense.dtype, dense.shape, data=blocks[kept], sparsity=sparsity)


@case("DENSIFY", FLOAT32, FLOAT16, INT8)
def densify(rng, dtype):
    block, counts = rng.choice([1, 1, 2, 4], 2).tolist(), random_shape(rng, 2)
    kept = rng.random(counts) < 0.4
    kept[0, 0] = True
    mask = np.kron(kept, np.ones(block, BOOL))
    dense = np.where(mask, random_values(rng, dtype, mask.shape), 0).astype(dtype)
    index_type = rng.choice(["Int32Vector", "Uint16Vector", "Uint8Vector"])
    x = sparse(dense, block, rng.permutation(2).tolist(), index_type)
    return Case(one_op_model("DENSIFY", [x], T(dtype, dense.shape)), litert)


def index_bits(indices, width):
    return np.unpackbits(indices.reshape(-1, 1).astype(UINT8), axis=1)[:, -width:].ravel()


def tables_along(rng, dtype, shape, axis, width):
    """Indices, a table for each place along `axis` or one for all, and the values that they stand for."""
    stride = int(rng.integers(1, 2**width + 1))
    indices, tables = (
        rng.integers(0, stride, shape),
        random_values(rng, dtype, (1 if axis is None else shape[axis], stride)),
    )
    return indices, tables, tables[0 if axis is None else np.indices(shape)[axis], indices]


@case("TFLM_DECODE", FLOAT32, INT8, INT16)
def tables_along_the_stated_axis(rng, dtype):
    """The scales may run along another, and TFLM's tool leaves them on the indices too."""
    shape, width = tuple(np.add(random_shape(rng), 1).tolist()), int(rng.integers(1, 8))
    axis = [None, *range(len(shape))][rng.integers(len(shape) + 1)]
    indices, tables, values = tables_along(rng, dtype, shape, axis, width)
    y = T(dtype, shape) if dtype == FLOAT32 else T(dtype, shape, np.ones(shape[0]), -5)
    settings = (15 if axis is None else axis) << 4 | width, tables.shape[1]
    stream, ancillary = decode_inputs(LOOKUP, index_bits(indices, width), tables, *settings)
    stream.scale, stream.zero_point = y.scale, y.zero_point
    return Case(one_op_model("TFLM_DECODE", [stream, ancillary], y), definition(lambda: values))


def compression_metadata(tensor, value_buffer, width):
    builder = flatbuffers.Builder()

    def listed_at(slot, table):
        builder.StartVector(4, 1, 4)
        builder.PrependUOffsetTRelative(table)
        vector = builder.EndVector()
        builder.StartObject(2)
        builder.PrependUOffsetTRelativeSlot(slot, vector, 0)
        return builder.EndObject()

    builder.StartObject(3)
    builder.PrependInt32Slot(0, tensor, 0)
    builder.PrependUint32Slot(1, value_buffer, 0)
    builder.PrependUint8Slot(2, width, 0)
    builder.Finish(listed_at(1, listed_at(0, builder.EndObject())))
    return bytes(builder.Output())


@case("DEPTHWISE_CONV_2D", INT8)
@case("CONV_2D", INT8, FLOAT32)
def compressed_through_metadata(rng, dtype, op):
    layer, width = random_layer(rng, random_geometry(rng, op), dtype, dtype, None), int(rng.integers(1, 8))
    axis = layer.weights.axis if np.size(layer.weights.scale) > 1 else None
    indices, tables, layer.weights.data = tables_along(rng, dtype, layer.weights.shape, axis, width)
    plain, packed = (
        layer.model(short=True),
        replace(layer.weights, data=np.packbits(index_bits(indices, width))),
    )
    graph = Graph([Op(op, [layer.x, packed, None], [layer.y], layer.geometry.options)], [layer.x], [layer.y])
    metadata = {"values": tables.tobytes(), "COMPRESSION_METADATA": compression_metadata(1, 2, width)}
    return Case(build_model(graph, metadata=metadata), lambda _, runs: tflm(plain, runs))


def in_blocks(rng, rows, blocks, size, with_zero_points):
    """int4 weights with a float16 scale for each block, and their real values."""
    quantized, scales = (
        rng.integers(-8, 8, (rows, blocks, size), INT8),
        rng.uniform(0.01, 0.1, (rows, blocks)),
    )
    zero_points = const(rng.integers(-3, 3, (rows, blocks)), INT32) if with_zero_points else None
    weights = const(
        quantized.reshape(rows, -1), stored="INT4", blocks=(const(scales, FLOAT16), zero_points, size)
    )
    centred = quantized - (zero_points.data[..., None] if zero_points else 0)
    return weights, (centred * scales.astype(FLOAT16).astype(float)[..., None]).reshape(rows, -1)


@case("FULLY_CONNECTED", FLOAT32)
def dense_in_blocks(rng, dtype):
    weights, real = in_blocks(rng, *random_shape(rng, 2), int(rng.choice([8, 32])), rng.random() < 0.5)
    inputs, y = [T(dtype, (3, real.shape[1])), weights, None], T(dtype, (3, len(real)))
    model = one_op_model("FULLY_CONNECTED", inputs, y, dialect=rng.choice(["tflite", "circle"]))
    return Case(model, definition(lambda x: x @ real.T))


@case("EMBEDDING_LOOKUP", FLOAT32)
def table_in_blocks(rng, dtype):
    table, real = in_blocks(rng, *random_shape(rng, 2), 32, with_zero_points=False)
    model = one_op_model("EMBEDDING_LOOKUP", [T(INT32, (4,)), table], T(dtype, (4, real.shape[1])))
    return Case(model, definition(lambda rows: real[rows]), [[rng.integers(0, len(real), 4, INT32)]])
