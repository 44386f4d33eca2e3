"""ARG_MAX, ARG_MIN and TOPK_V2. Among equal values, the first one wins."""

from collections.abc import Callable

import numpy as np

from onert_py.base.arrays import BOOL, INT16, INT32, INT64, Array
from onert_py.base.records import record
from onert_py.graph.step import Step
from onert_py.limits import WORK_PER_ELEMENT, search_work
from onert_py.ops.elementwise.arithmetic import NUMBER_TYPES
from onert_py.ops.node_view import NodeView, normalize_axis, require
from onert_py.ops.registry import operator


@record(eq=True)
class ArgParams:
    axis: int


@operator("ARG_MAX", (*NUMBER_TYPES, BOOL), inputs=2)
def configure_arg_max(node: NodeView) -> Step:
    return _configure_arg(node, arg_max)


@operator("ARG_MIN", (*NUMBER_TYPES, BOOL), inputs=2)
def configure_arg_min(node: NodeView) -> Step:
    return _configure_arg(node, arg_min)


def _configure_arg(node: NodeView, kernel: Callable[..., None]) -> Step:
    x = node.input(0)
    axis = normalize_axis(node.integer(1), x.rank)
    require(x.shape[axis], f"its input, {x}, has no values along axis {axis}")
    y = node.output(0, x.shape[:axis] + x.shape[axis + 1 :], INT32, INT64)
    return Step(kernel, ArgParams(axis), (x,), (y,), other_work=WORK_PER_ELEMENT * x.size)


def arg_max(params: ArgParams, x: Array, out: Array) -> None:
    out[...] = _first_match(x, np.fmax.reduce(x, params.axis, keepdims=True), params.axis)


def arg_min(params: ArgParams, x: Array, out: Array) -> None:
    out[...] = _first_match(x, np.fmin.reduce(x, params.axis, keepdims=True), params.axis)


def _first_match(x: Array, best: Array, axis: int) -> Array:
    """TFLM scans for a better value: it passes over NaN, but nothing beats a NaN in first place."""
    return np.asarray(np.argmax((x == best) | np.isnan(x.take([0], axis)), axis))


@operator("TOPK_V2", NUMBER_TYPES, inputs=2, outputs=2, quantized="moved")
def configure_top_k(node: NodeView) -> Step:
    x, k = node.input(0), node.constant(1, INT16, INT32, INT64)
    require(k.size == 1, f"input 1 must hold one number, but holds {k.size}")
    require(x.rank and 0 <= k.item() <= x.shape[-1], f"it cannot take the top {k.item()} of {x}")
    shape = (*x.shape[:-1], k.item())
    values, indices = node.output(0, shape, x.dtype), node.output(1, shape, INT16, INT32, INT64)
    require(x.shape[-1] - 1 <= np.iinfo(indices.dtype).max, f"the indices of {x} do not fit {indices.dtype}")
    return Step(top_k, None, (x,), (values, indices), other_work=search_work(x.size, x.shape[-1]))


def top_k(params: None, x: Array, values: Array, indices: Array) -> None:
    indices[...] = descending_order(x)[..., : indices.shape[-1]]
    values[...] = np.take_along_axis(x, indices, -1)


def descending_order(x: Array) -> Array:
    """The indices that sort the last axis, largest first. Equal values keep their order."""
    return np.argsort(-x if x.dtype.kind == "f" else ~x, kind="stable")
