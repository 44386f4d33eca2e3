"""ONE_HOT, SCATTER_ND and SPARSE_TO_DENSE."""

from math import prod

from onert_py.base.c_fields import I32, Ints
from onert_py.base.records import record
from onert_py.graph.step import Step
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.target import Target
from onert_py.ops.movement.scatter import OneHotParams, one_hot, scatter_nd, sparse_to_dense

# As scatter.c numbers them, by NumPy's kinds.
_REPLACES, _ADDS = 0, {"i": 1, "u": 1, "f": 2, "b": 3}


@record(eq=True, kw_only=True)
class HotRowsParams:
    outer: I32
    depth: I32
    inner: I32
    index_size: I32
    value_size: I32


@record(eq=True, kw_only=True)
class UpdatesParams:
    kind: I32
    count: I32
    depth: I32
    """How many indices name one row of the output."""
    indexed: Ints
    row_values: I32
    update_stride: I32
    output_values: I32
    index_size: I32
    value_size: I32


@lowers(one_hot)
def lower_one_hot(step: Step[OneHotParams], target: Target) -> Lowered | None:
    (indices, *_, y), axis = step.operands, step.params.axis
    params = HotRowsParams(
        outer=prod(y.shape[:axis]),
        depth=y.shape[axis],
        inner=prod(y.shape[axis + 1 :]),
        index_size=indices.dtype.itemsize,
        value_size=y.dtype.itemsize,
    )
    return one_call("om_one_hot", params, *step.operands)


@lowers(scatter_nd, sparse_to_dense)
def lower_scatter(step: Step[None], target: Target) -> Lowered | None:
    indices, updates, *default, y = step.operands
    adds = step.kernel is scatter_nd
    depth = indices.shape[-1] if adds else y.rank
    row_values = prod(y.shape[depth:])
    params = UpdatesParams(
        kind=_ADDS[y.dtype.kind] if adds else _REPLACES,
        count=prod(indices.shape[:-1]) if adds else indices.size // depth,
        depth=depth,
        indexed=y.shape[:depth],
        row_values=row_values,
        update_stride=row_values if updates.size > 1 else 0,
        output_values=y.size,
        index_size=indices.dtype.itemsize,
        value_size=y.dtype.itemsize,
    )
    return one_call("om_scatter", params, indices, updates, default[0] if default else None, y)
