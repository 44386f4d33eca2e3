"""Networks whose weights have few bits in the file: int4, or indices into look-up tables."""

from dataclasses import replace

from onert_py.base.arrays import INT8, INT32
from tests.cases.compressed import LOOKUP, decode_inputs, index_bits
from tests.support.models import Graph, Op, T, build_model
from tests.support.small_networks import Network


def in_four_bits(op):
    """The same layer with weights from -8 to 7."""
    x, weights, bias = op.inputs
    smaller = replace(bias, data=bias.data >> 4, scale=bias.scale * 16)
    return Op(op.name, [x, four_bits(weights), smaller], op.outputs, op.options)


def four_bits(weights):
    return replace(weights, data=weights.data >> 4, scale=weights.scale * 16, stored="INT4")


def from_tables(rng, weights, bits, axis):
    """A TFLM_DECODE that gives such weights. Each place along `axis`, which may be None, has a table."""
    tables = rng.choice(weights.data.ravel(), (1 if axis is None else weights.shape[axis], 1 << bits))
    indices = index_bits(rng.integers(0, 1 << bits, weights.shape), bits)
    settings = (15 if axis is None else axis) << 4 | bits, 1 << bits
    return Op("TFLM_DECODE", decode_inputs(LOOKUP, indices, tables, *settings), [replace(weights, data=None)])


def compressed(rng, op, bits, per_channel):
    """A TFLM_DECODE, and the layer that reads it."""
    x, weights, bias = op.inputs
    axis = (3 if op.name == "DEPTHWISE_CONV_2D" else 0) if per_channel else None
    decode = from_tables(rng, weights, bits, axis)
    return [decode, Op(op.name, [x, *decode.outputs, bias], op.outputs, op.options)]


def stored_bytes(ops):
    """Those of the compressed weights and their tables."""
    return sum(x.data.nbytes for op in ops if op.name == "TFLM_DECODE" for x in op.inputs)


def side_by_side(ops, dialect="tflite"):
    """Unconnected operators, and what decodes their weights."""
    written = [y for op in ops for y in op.outputs]
    fed = [x for op in ops for x in op.inputs if x and x.data is None and all(x is not y for y in written)]
    outputs = [op.outputs[0] for op in ops if op.name != "TFLM_DECODE"]
    return build_model(Graph(ops, fed, outputs), dialect=dialect)


def keyword_network(narrowed, dtype=INT8):
    """Most of its weights are in a dense layer on a large image. `narrowed` gives a layer's operators."""
    net = Network(dtype, 24, 8, 4)
    net.conv((3, 3), 32)
    net.conv((3, 3), 32)
    net.conv((3, 3), 8)
    net.dense(24)
    ops = [each for op in net.ops for each in narrowed(op)]
    return ops, build_model(Graph(ops, [net.input], [net.last]))


def embedding(table, op="GATHER", y=None):
    """Five rows of the table."""
    indices = T(INT32, (5,))
    y = y or T(table.dtype, (5, table.shape[1]), table.scale, table.zero_point)
    return Op(op, [table, indices] if op == "GATHER" else [indices, table], [y])
