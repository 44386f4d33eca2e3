"""Boxes whose start comes from data: a strided copy, one side of which C moves on each run."""

from dataclasses import replace

import numpy as np

from onert_py.base.arrays import Shape
from onert_py.base.c_fields import I32, Bool, Ints
from onert_py.base.records import record
from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.kernels.form import Call, Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.portable.movement.copies import (
    CopyRunParams,
    CopyStridedParams,
    run_and_loops,
    strided_params,
)
from onert_py.kernels.target import Target
from onert_py.ops.movement.slicing import box, replace_rows, slice_from, update_in_place, update_slice


@record(eq=True, kw_only=True)
class CopyBoxParams:
    copy: CopyStridedParams
    """For a box at the origin."""
    is_update: Bool
    """The box is written. Otherwise it is read."""
    clamps: Bool = False
    """A start out of range is moved inside. Otherwise it is an error."""
    index_size: I32
    axes: I32
    last_starts: Ints
    strides: Ints


@lowers(slice_from)
def lower_slice_from(step: Step, target: Target) -> Lowered:
    x, begin, y = step.operands
    return one_call("om_copy_box", _box_params(x, y.shape, begin, is_update=False), x, y, begin)


@lowers(update_slice, replace_rows)
def lower_update_slice(step: Step[None], target: Target) -> Lowered:
    x, update, begin, y = step.operands
    calls: list[Call] = [Call("om_copy_run", CopyRunParams(size=x.nbytes), (x, y))]
    if update.size:
        params = _box_params(y, update.shape, begin, is_update=True)
        calls.append(
            Call("om_copy_box", replace(params, clamps=step.kernel is update_slice), (update, y, begin))
        )
    return Lowered(tuple(calls))


@lowers(update_in_place)
def lower_update_in_place(step: Step[None], target: Target) -> Lowered:
    update, begin, whole = step.operands
    params = replace(_box_params(whole, update.shape, begin, is_update=True), clamps=True)
    return one_call("om_copy_box", params, update, whole, begin) if update.size else Lowered(())


def _box_params(whole: Tensor, shape: Shape, begin: Tensor, is_update: bool) -> CopyBoxParams:
    inside, apart = (
        np.empty(whole.shape, whole.dtype)[box((0,) * whole.rank, shape)],
        np.empty(shape, whole.dtype),
    )
    size, loops = run_and_loops(inside, apart) if is_update else run_and_loops(apart, inside)
    moving = range(begin.size) if is_update else range(whole.rank - begin.size, whole.rank)
    return CopyBoxParams(
        copy=strided_params(CopyRunParams(size=size), loops),
        is_update=is_update,
        index_size=begin.dtype.itemsize,
        axes=begin.size,
        last_starts=tuple(whole.shape[axis] - shape[axis] for axis in moving),
        strides=tuple(inside.strides[axis] for axis in moving),
    )
