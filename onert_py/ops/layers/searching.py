"""Finding values among others: UNIQUE, BUCKETIZE and HASHTABLE_LOOKUP."""

import numpy as np

from onert_py.base.arrays import FLOAT32, FLOAT64, INT32, INT64, UINT8, Array
from onert_py.graph.step import Step, constant_step
from onert_py.limits import search_work
from onert_py.ops.copies import zero_of
from onert_py.ops.elementwise.arithmetic import NUMBER_TYPES
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.registry import operator


@operator("UNIQUE", NUMBER_TYPES, outputs=2, quantized="raw")
def configure_unique(node: NodeView) -> Step:
    """The distinct values in the order in which they first come, and each element's place among them."""
    x = node.constant(0, rank=1)
    node.context.limits.check("work", search_work(x.size, x.size), "its work")
    _, firsts, places = np.unique(x, return_index=True, return_inverse=True, equal_nan=False)
    order = np.argsort(firsts)
    outputs = node.output(0, order.shape, x.dtype), node.output(1, x.shape, INT32, INT64)
    return constant_step(outputs, [x[firsts[order]], np.argsort(order)[places]])


@operator("BUCKETIZE", (FLOAT32, FLOAT64, INT32, INT64))
def configure_bucketize(node: NodeView) -> Step[Array]:
    x, boundaries = node.input(0), np.array(node.options.boundaries, FLOAT32)
    require((boundaries[:-1] <= boundaries[1:]).all(), "its boundaries are not in order")
    y = node.output(0, x.shape, INT32)
    return Step(bucketize, boundaries, (x,), (y,), other_work=search_work(x.size, boundaries.size))


def bucketize(boundaries: Array, x: Array, out: Array) -> None:
    """How many boundaries lie at or below each value. Integers are compared as float32."""
    out[...] = np.searchsorted(boundaries, x if x.dtype == FLOAT64 else x.astype(FLOAT32), "right")


@operator("HASHTABLE_LOOKUP", NUMBER_TYPES, inputs=3, outputs=2, typed_by=2, quantized="moved")
def configure_hashtable_lookup(node: NodeView) -> Step:
    wanted, keys, table = node.input(0, INT32, rank=1), node.input(1, INT32, rank=1), node.input(2)
    require(keys.size and table.shape[:1] == keys.shape, f"its keys, {keys}, do not suit {table}")
    y, hits = (
        node.output(0, (wanted.size, *table.shape[1:]), table.dtype),
        node.output(1, wanted.shape, UINT8),
    )
    inputs = (wanted, keys, table, zero_of(y))
    return Step(find_rows, None, inputs, (y, hits), other_work=search_work(wanted.size, keys.size))


def find_rows(
    params: None, wanted: Array, keys: Array, table: Array, zero: Array, out: Array, hits: Array
) -> None:
    """The keys are in order. One that is missing gives a row of zeros."""
    rows = np.minimum(np.searchsorted(keys, wanted), keys.size - 1)
    hits[...] = keys[rows] == wanted
    out[...] = table[rows]
    out[hits == 0] = zero
