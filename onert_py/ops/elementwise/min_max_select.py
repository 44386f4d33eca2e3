"""MAXIMUM, MINIMUM, SELECT and SELECT_V2: each output element is one of two input elements."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from onert_py.base.arrays import BOOL, UINT32, Array
from onert_py.graph import Tensor
from onert_py.graph.step import Step, elementwise
from onert_py.graph.traits import Scale
from onert_py.ops.elementwise.arithmetic import NUMBER_TYPES
from onert_py.ops.elementwise.broadcasting import binary_operands, broadcast_shape
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.registry import operator
from onert_py.ops.through_float import share_quantization, through_float

_SELECTABLE_TYPES = (*NUMBER_TYPES, UINT32, BOOL)


@operator("MAXIMUM", NUMBER_TYPES, inputs=2, scale=Scale.KEPT)
def configure_maximum(node: NodeView) -> Step:
    a, b, y = binary_operands(node)
    return _choice(maximum, (a, b), y)


@operator("MINIMUM", NUMBER_TYPES, inputs=2, scale=Scale.KEPT)
def configure_minimum(node: NodeView) -> Step:
    a, b, y = binary_operands(node)
    return _choice(minimum, (a, b), y)


@operator("SELECT_V2", _SELECTABLE_TYPES, inputs=3, typed_by=1, scale=Scale.KEPT)
def configure_select_v2(node: NodeView) -> Step:
    condition, a = node.input(0, BOOL), node.input(1)
    inputs = (condition, a, node.input(2, a.dtype))
    return _choice(select, inputs, node.output(0, broadcast_shape(*inputs), a.dtype))


@operator("SELECT", _SELECTABLE_TYPES, inputs=3, typed_by=1, scale=Scale.KEPT)
def configure_select(node: NodeView) -> Step:
    """The same as SELECT_V2, except that a vector of conditions picks whole rows."""
    condition, a = node.input(0, BOOL), node.input(1)
    if condition.rank != 1 or a.rank <= 1:
        return configure_select_v2(node)
    b = node.input(2, a.dtype)
    fits = a.shape == b.shape and condition.size == a.shape[0]
    require(fits, f"{condition} cannot pick between the rows of {a} and {b}")
    step = _choice(select_rows, (condition, a, b), node.output(0, a.shape, a.dtype))
    # Its conditions lie along the first axis, where an elementwise step's would lie along the last.
    return replace(step, is_elementwise=False)


def _choice(kernel: Callable[..., None], inputs: tuple[Tensor, ...], y: Tensor) -> Step:
    step = elementwise(kernel, None, inputs, y)
    return step if share_quantization(y, *inputs) else through_float(step)


def maximum(params: None, a: Array, b: Array, out: Array) -> None:
    out[...] = np.where(a > b, a, b)


def minimum(params: None, a: Array, b: Array, out: Array) -> None:
    out[...] = np.where(a < b, a, b)


def select(params: None, condition: Array, a: Array, b: Array, out: Array) -> None:
    out[...] = np.where(condition, a, b)


def select_rows(params: None, condition: Array, a: Array, b: Array, out: Array) -> None:
    out.T[...] = np.where(condition, a.T, b.T)
