"""ARG_MAX, ARG_MIN and TOPK_V2."""

from math import prod

from onert_py.base.arrays import BOOL, FLOAT32, INT8, INT16, INT32, INT64, UINT8
from onert_py.base.c_fields import I32, Bool
from onert_py.base.records import record
from onert_py.graph.step import Step
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.target import Target
from onert_py.ops.layers.ranking import ArgParams, arg_max, arg_min, top_k

_SUFFIXES = {FLOAT32: "f32", INT8: "s8", UINT8: "u8", INT16: "s16", INT32: "s32", INT64: "s64", BOOL: "u8"}
# These two match ranks.h.
RANKED_TYPES = (FLOAT32, INT8, UINT8, INT16, INT32)
RANK_BYTES = 8


@record(eq=True, kw_only=True)
class ArgBestParams:
    outer: I32
    count: I32
    inner: I32
    finds_least: Bool
    wide_indices: Bool


@lowers(arg_max, arg_min)
def lower_arg_best(step: Step[ArgParams], target: Target) -> Lowered | None:
    (x, y), axis = step.operands, step.params.axis
    if x.dtype not in _SUFFIXES:
        return None
    params = ArgBestParams(
        outer=prod(x.shape[:axis]),
        count=x.shape[axis],
        inner=prod(x.shape[axis + 1 :]),
        finds_least=step.kernel is arg_min,
        wide_indices=y.dtype == INT64,
    )
    return one_call(f"om_arg_best_{_SUFFIXES[x.dtype]}", params, x, y)


@record(eq=True, kw_only=True)
class TopKParams:
    rows: I32
    count: I32
    k: I32
    type: I32
    value_size: I32
    index_size: I32


@lowers(top_k)
def lower_top_k(step: Step[None], target: Target) -> Lowered | None:
    x, values, indices = step.operands
    if x.dtype not in RANKED_TYPES:
        return None
    params = TopKParams(
        rows=prod(x.shape[:-1]),
        count=x.shape[-1],
        k=values.shape[-1],
        type=RANKED_TYPES.index(x.dtype),
        value_size=x.dtype.itemsize,
        index_size=indices.dtype.itemsize,
    )
    return one_call("om_top_k", params, x, values, indices, scratch_bytes=params.k * RANK_BYTES)
