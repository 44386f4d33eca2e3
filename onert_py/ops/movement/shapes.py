"""Shapes as values, and tensors made from a shape. Most of these fold into constants at load."""

import math
from itertools import zip_longest

import numpy as np

from onert_py.base.arrays import FLOAT32, INT32, INT64, Array, DType
from onert_py.base.records import record
from onert_py.graph.step import Step, constant_step
from onert_py.graph.traits import Scale
from onert_py.ops.copies import Copies, Pairs, single_input, zero_of
from onert_py.ops.movement.views import MOVABLE_TYPES
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.registry import operator


@record(eq=True, kw_only=True)
class RangeParams:
    start: float
    delta: float


@operator("SHAPE", MOVABLE_TYPES, quantized="raw")
def configure_shape(node: NodeView) -> Step:
    return _known_integers(node, node.input(0).shape, INT32, INT64)


@operator("RANK", MOVABLE_TYPES, quantized="raw")
def configure_rank(node: NodeView) -> Step:
    return _known_integers(node, node.input(0).rank, INT32)


@operator("BROADCAST_ARGS", (INT32, INT64), inputs=2)
def configure_broadcast_args(node: NodeView) -> Step:
    first, second = node.integers(0), node.integers(1)
    sizes = list(zip_longest(reversed(first), reversed(second), fillvalue=1))
    fits = all(a == b or 1 in (a, b) for a, b in sizes)
    require(fits, f"the shapes {list(first)} and {list(second)} do not broadcast")
    return _known_integers(node, tuple(b if a == 1 else a for a, b in reversed(sizes)), node.input(0).dtype)


def _known_integers(node: NodeView, values: int | tuple[int, ...], *dtypes: DType) -> Step:
    """A step with no inputs, so that it folds whether or not the node's inputs are constant."""
    known = np.array(values, INT64)
    return constant_step([node.output(0, known.shape, *dtypes)], [known])


@operator("FILL", MOVABLE_TYPES, inputs=2, typed_by=1, quantized="moved")
def configure_fill(node: NodeView) -> Step:
    value = single_input(node, 1)
    return Step(fill, None, (value,), (node.output(0, node.integers(0), value.dtype),))


@operator("ZEROS_LIKE", MOVABLE_TYPES, scale=Scale.KEPT)
def configure_zeros_like(node: NodeView) -> Step:
    x = node.input(0)
    y = node.output(0, x.shape, x.dtype)
    return Step(fill, None, (zero_of(y),), (y,))


@Copies
def fill(params: None, value: Array, out: Array) -> Pairs:
    yield out, value.reshape(())


@operator("RANGE", (FLOAT32, INT32, INT64), inputs=3)
def configure_range(node: NodeView) -> Step:
    dtype = node.input(0).dtype
    for position in range(3):
        single_input(node, position, dtype)
    start, limit, delta = (node.constant(position).item() for position in range(3))
    problem = f"it cannot count from {start} to {limit} in steps of {delta}"
    require(delta != 0 and (limit - start) * delta >= 0, problem)
    if dtype == FLOAT32:
        with np.errstate(all="ignore"):
            steps = (np.float32(limit) - np.float32(start)) / np.float32(delta)
        require(math.isfinite(steps), problem)
        count = math.ceil(steps)
    else:
        count = -((start - limit) // delta)
    return Step(count_up, RangeParams(start=start, delta=delta), (), (node.output(0, (count,), dtype),))


def count_up(params: RangeParams, out: Array) -> None:
    """A running sum, as in LiteRT: start + i * delta would round floats differently."""
    out[:1], out[1:] = params.start, params.delta
    np.cumsum(out, dtype=out.dtype, out=out)
