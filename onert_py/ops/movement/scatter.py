"""From lists of indices to dense tensors, and back."""

import math

import numpy as np

from onert_py.base.arrays import BOOL, FLOAT32, INT8, INT16, INT32, INT64, UINT8, UINT32, Array
from onert_py.base.records import record
from onert_py.errors import UnsupportedError
from onert_py.graph.step import Step, constant_step
from onert_py.limits import WORK_PER_SCATTERED
from onert_py.ops.copies import single_input
from onert_py.ops.movement.gather import flat_indices
from onert_py.ops.node_view import NodeView, normalize_axis, require
from onert_py.ops.registry import operator
from onert_py.ops.through_float import share_quantization

SCATTERED_TYPES = (FLOAT32, INT8, UINT8, INT16, INT32, INT64, BOOL)


@record(eq=True, kw_only=True)
class OneHotParams:
    axis: int


@operator("SCATTER_ND", SCATTERED_TYPES, inputs=3, typed_by=1)
def configure_scatter_nd(node: NodeView) -> Step:
    indices, updates = node.input(0, INT32, INT64), node.input(1)
    y = node.output(0, node.integers(2), updates.dtype)
    if not share_quantization(y, updates):
        raise UnsupportedError("its updates differ from its output in scale or zero point")
    require(indices.rank > 0 and indices.shape[-1] <= y.rank, f"{indices} cannot index {y}")
    expected = (*indices.shape[:-1], *y.shape[indices.shape[-1] :])
    require(updates.shape == expected, f"its updates must have the shape {list(expected)}, but are {updates}")
    return Step(
        scatter_nd,
        None,
        (indices, updates),
        (y,),
        other_work=WORK_PER_SCATTERED * (indices.size + updates.size),
    )


def scatter_nd(params: None, indices: Array, updates: Array, out: Array) -> None:
    """Updates to one place add up. As in LiteRT, quantized values count as plain integers."""
    depth = indices.shape[-1]
    rows = np.zeros((math.prod(out.shape[:depth]), *out.shape[depth:]), out.dtype)
    np.add.at(rows, flat_indices(indices, out.shape[:depth]), updates)
    out[...] = rows.reshape(out.shape)


@operator("SPARSE_TO_DENSE", SCATTERED_TYPES, inputs=4, typed_by=2, quantized="moved")
def configure_sparse_to_dense(node: NodeView) -> Step:
    indices, values = node.input(0, INT32, INT64), node.input(2)
    default = single_input(node, 3, values.dtype)
    y = node.output(0, node.integers(1), values.dtype)
    count, depth, *_ = (*indices.shape, 1, 1)
    require(indices.rank <= 2 and depth == y.rank > 0, f"{indices} cannot index {y}")
    require(values.size in (1, count), f"it has {count} indices but {values.size} values")
    return Step(
        sparse_to_dense, None, (indices, values, default), (y,), other_work=WORK_PER_SCATTERED * indices.size
    )


def sparse_to_dense(params: None, indices: Array, values: Array, default: Array, out: Array) -> None:
    out[...] = default.reshape(())
    out.flat[flat_indices(indices.reshape(-1, out.ndim), out.shape)] = values.ravel()


@operator("ONE_HOT", SCATTERED_TYPES, inputs=4, typed_by=2, quantized="moved")
def configure_one_hot(node: NodeView) -> Step:
    indices, on = node.input(0, INT32, INT64), single_input(node, 2)
    off = single_input(node, 3, on.dtype)
    axis = normalize_axis(node.options.axis, indices.rank + 1)
    y = node.output(0, (*indices.shape[:axis], node.integer(1), *indices.shape[axis:]), on.dtype)
    return Step(one_hot, OneHotParams(axis=axis), (indices, on, off), (y,))


def one_hot(params: OneHotParams, indices: Array, on: Array, off: Array, out: Array) -> None:
    """An index outside the depth is no error: its row is all off."""
    rows = np.moveaxis(out, params.axis, -1)
    is_hot = indices[..., None] == np.arange(rows.shape[-1], dtype=INT32)
    rows[...] = np.where(is_hot, on.reshape(()), off.reshape(()))


@operator("WHERE", (BOOL, FLOAT32, INT8, UINT8, INT32, UINT32, INT64), quantized="raw")
def configure_where(node: NodeView) -> Step:
    condition = node.constant(0)
    y = node.output(0, (int(np.count_nonzero(condition)), condition.ndim), INT64, INT32)
    return constant_step([y], [np.argwhere(condition)])
