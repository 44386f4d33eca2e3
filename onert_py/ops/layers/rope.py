"""Circle's ROPE: rotary position embedding."""

from enum import IntEnum

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, INT16, UINT8, Array
from onert_py.base.records import record
from onert_py.graph.step import Step
from onert_py.ops.elementwise.real_functions import input_and_output
from onert_py.ops.layers.last_axis import rows_of
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.registry import operator
from onert_py.ops.through_float import float_or_through_float

_TYPES = (FLOAT32, INT8, UINT8, INT16)


class RopeMode(IntEnum):
    GPT_NEOX = 0
    """Each value of a row's first half pairs with its like in the second."""
    GPT_J = 1
    """Neighbours pair."""


@record(eq=True)
class RopeParams:
    mode: RopeMode


@operator("ROPE", _TYPES, inputs=3)
def configure_rope(node: NodeView) -> Step:
    """The tables broadcast against the input: one row serves all positions, or each has its own."""
    x, y = input_and_output(node)
    _, row_size = rows_of(x)
    require(row_size % 2 == 0, f"the last axis of its input, {x}, must be even")
    require(node.options.mode in list(RopeMode), f"its mode, {node.options.mode}, is unknown")
    for table in node.inputs(*_TYPES)[1:]:
        leading = zip(table.shape[::-1], x.shape[::-1], strict=False)
        fits = table.rank <= x.rank and all(size in (1, wanted) for size, wanted in leading)
        require(fits and table.shape[-1:] == (row_size,), f"its table, {table}, does not suit its input, {x}")
    return float_or_through_float(Step(rope, RopeParams(RopeMode(node.options.mode)), node.inputs(), (y,)))


def rope(params: RopeParams, x: Array, sin: Array, cos: Array, out: Array) -> None:
    half = x.shape[-1] // 2
    halves, neighbours = (np.s_[..., :half], np.s_[..., half:]), (np.s_[..., ::2], np.s_[..., 1::2])
    first, second = halves if params.mode == RopeMode.GPT_NEOX else neighbours
    out[first] = x[first] * cos[first] - x[second] * sin[first]
    out[second] = x[first] * sin[second] + x[second] * cos[second]
