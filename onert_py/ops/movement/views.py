"""Operators that give the same bytes another shape."""

import math

from onert_py.base.arrays import (
    BOOL,
    COMPLEX64,
    FLOAT16,
    FLOAT32,
    FLOAT64,
    INT8,
    INT16,
    INT32,
    INT64,
    UINT8,
    UINT16,
    UINT32,
    UINT64,
    Shape,
)
from onert_py.graph.step import Step
from onert_py.ops.copies import view_step
from onert_py.ops.node_view import NodeView, normalize_axis, require
from onert_py.ops.registry import operator

MOVABLE_TYPES = (
    *(FLOAT32, INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64),
    *(BOOL, FLOAT16, FLOAT64, COMPLEX64),
)


@operator("RESHAPE", MOVABLE_TYPES, inputs=(1, 2), quantized="moved", keeps_values=True)
def configure_reshape(node: NodeView) -> Step:
    x = node.input(0)
    wanted = _requested_shape(node)
    known = math.prod(size for size in wanted if size != -1)
    shape = tuple(x.size // known if size == -1 and known else size for size in wanted)
    fits = wanted.count(-1) <= 1 and min(shape, default=0) >= 0 and math.prod(shape) == x.size
    require(fits, f"{x} cannot take the shape {list(wanted)}")
    return view_step(x, node.output(0, shape, x.dtype))


def _requested_shape(node: NodeView) -> Shape:
    operand = node.optional_input(1)
    if operand is not None and operand.rank == 1 and operand.dtype in (INT32, INT64):
        return node.integers(1)
    # Old converters wrote [0] for a scalar. With no shape at all, TFLM takes the output's.
    if node.options.new_shape == (0,) and node.input(0).size == 1:
        return ()
    return tuple(node.options.new_shape or node.declared_output(0).shape)


@operator("SQUEEZE", MOVABLE_TYPES, quantized="moved", keeps_values=True)
def configure_squeeze(node: NodeView) -> Step:
    x = node.input(0)
    ones = {axis for axis, size in enumerate(x.shape) if size == 1}
    dropped = {normalize_axis(axis, x.rank) for axis in node.options.squeeze_dims or ones}
    require(dropped <= ones, f"the axes {sorted(dropped)} of {x} do not all have size 1")
    shape = (size for axis, size in enumerate(x.shape) if axis not in dropped)
    return view_step(x, node.output(0, shape, x.dtype))


@operator("EXPAND_DIMS", MOVABLE_TYPES, inputs=2, quantized="moved", keeps_values=True)
def configure_expand_dims(node: NodeView) -> Step:
    x = node.input(0)
    axis = normalize_axis(node.integer(1), x.rank + 1)
    return view_step(x, node.output(0, (*x.shape[:axis], 1, *x.shape[axis:]), x.dtype))
