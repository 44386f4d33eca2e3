"""Reading and writing a box within a tensor."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from onert_py.base.arrays import INT32, INT64, Array, Shape
from onert_py.errors import InputError, ModelError
from onert_py.graph import Tensor
from onert_py.graph.rows import Rows, row_axis, same_rows
from onert_py.graph.step import Aliasing, Step
from onert_py.graph.traits import (
    KernelTraits,
    Order,
)
from onert_py.kernel_data import SliceParams, StridedSliceParams
from onert_py.ops.copies import Copies, Pairs
from onert_py.ops.movement.reorderings import permuted
from onert_py.ops.movement.views import MOVABLE_TYPES
from onert_py.ops.node_view import NeedsData, NodeView, require
from onert_py.ops.registry import operator


@operator("STRIDED_SLICE", MOVABLE_TYPES, inputs=4, quantized="moved")
def configure_strided_slice(node: NodeView) -> Step:
    x, options = node.input(0), node.options
    begin, end = node.input(1, INT32, INT64), node.input(2, INT32, INT64)
    strides = node.integers(3)
    count = len(strides)
    require(begin.size == end.size == count, "its begin, end and strides differ in length")
    require(count <= 32, f"it has {count} indices, more than its masks have bits")
    require(0 not in strides, "it has a stride of 0")
    params = StridedSliceParams(
        start_indices_count=count,
        start_indices=tuple(map(_first_index, strides)) if begin.data is None else node.integers(1),
        stop_indices_count=count,
        stop_indices=(0,) * count if end.data is None else node.integers(2),
        strides_count=count,
        strides=strides,
        begin_mask=options.begin_mask,
        ellipsis_mask=options.ellipsis_mask,
        end_mask=options.end_mask,
        new_axis_mask=options.new_axis_mask,
        shrink_axis_mask=options.shrink_axis_mask,
        offset=bool(options.offset),
    )
    if not _has_fixed_size(params, begin.data is not None, end.data is not None):
        raise NeedsData
    try:
        shape = np.broadcast_to(False, x.shape)[_numpy_index(params)].shape
    except (IndexError, OverflowError) as error:
        raise ModelError(f"its indices do not suit {x}: {error}") from None
    y = node.output(0, shape, x.dtype)
    if begin.data is None:
        return Step(strided_slice_from, params, (x, begin), (y,))
    return Step(strided_slice, params, (x,), (y,))


def _has_fixed_size(params: StridedSliceParams, knows_begin: bool, knows_end: bool) -> bool:
    """Whether run-time indices can only move the slice. Each name below is a mask of entries."""
    every = (1 << params.strides_count) - 1
    starts = every if knows_begin else params.begin_mask
    stops = every if knows_end else params.end_mask
    lengths = ~params.end_mask if params.offset and knows_end else 0
    not_ranges = params.ellipsis_mask | params.new_axis_mask | params.shrink_axis_mask
    return (not_ranges | lengths | (starts & stops)) & every == every


def _first_index(stride: int) -> int:
    return 0 if stride > 0 else -1


def _numpy_index(params: StridedSliceParams) -> tuple[Any, ...]:
    """The subscript that the masks encode. It always has an ellipsis, so that it gives a view."""
    index: list[Any] = []
    entries = zip(params.start_indices, params.stop_indices, params.strides, strict=True)
    for entry, (given_start, stop, stride) in enumerate(entries):
        bit = 1 << entry
        start = _first_index(stride) if params.begin_mask & bit else given_start
        if params.ellipsis_mask & bit:
            index.append(...)
        elif params.new_axis_mask & bit:
            index.append(np.newaxis)
        elif params.shrink_axis_mask & bit:
            index.append(start)
        elif params.end_mask & bit:
            index.append(slice(start, None, stride))
        elif params.offset:
            passes_the_edge = stop * stride > 0 and (start < 0) != (start + stop < 0)
            index.append(slice(start, None if passes_the_edge else start + stop, stride))
        else:
            index.append(slice(start, stop, stride))
    return tuple(index) if ... in index else (*index, ...)


def _sliced_rows(step: Step, axis: int) -> Rows | None:
    """A slice of all the rows takes all those of a band, too."""
    return same_rows(step, axis) if row_axis(step.operands[0]) == axis else None


def _strided_rows(step: Step[StridedSliceParams], axis: int) -> Rows | None:
    params = step.params
    reshapes = params.ellipsis_mask or params.new_axis_mask or params.shrink_axis_mask or params.offset
    return None if reshapes or params.strides[axis : axis + 1] not in ((), (1,)) else _sliced_rows(step, axis)


def _transposed_strides(step: Step[StridedSliceParams], order: Order) -> StridedSliceParams | None:
    params = step.params
    if params.ellipsis_mask or params.new_axis_mask or params.shrink_axis_mask:
        return None
    if params.strides_count != len(order):
        return None
    begin_mask, end_mask = (
        sum((mask >> axis & 1) << place for place, axis in enumerate(order))
        for mask in (params.begin_mask, params.end_mask)
    )
    return replace(
        params,
        start_indices=permuted(params.start_indices, order),
        stop_indices=permuted(params.stop_indices, order),
        strides=permuted(params.strides, order),
        begin_mask=begin_mask,
        end_mask=end_mask,
    )


@KernelTraits(rows=_strided_rows, transposed=_transposed_strides).declare
@Copies
def strided_slice(params: StridedSliceParams, x: Array, out: Array) -> Pairs:
    yield out, x[_numpy_index(params)]


def strided_slice_from(params: StridedSliceParams, x: Array, begin: Array, out: Array) -> None:
    starts = tuple(begin.ravel().tolist())
    try:
        out[...] = x[_numpy_index(replace(params, start_indices=starts))].reshape(out.shape)
    except (IndexError, ValueError):
        raise InputError(_outside(starts, out.shape, x.shape)) from None


@operator("SLICE", MOVABLE_TYPES, inputs=3, quantized="moved")
def configure_slice(node: NodeView) -> Step:
    x, begin, wanted = node.input(0), node.input(1, INT32, INT64), node.integers(2)
    require(begin.size == len(wanted) <= x.rank, f"its begin and size do not suit {x}")
    moves = begin.data is None and -1 not in wanted
    given = (0,) * begin.size if moves else node.integers(1)
    # TFLM aligns short lists with the last axes.
    whole = x.rank - begin.size
    starts, sizes = (0,) * whole + given, x.shape[:whole] + wanted
    shape = tuple(
        extent - start if size == -1 else size
        for extent, start, size in zip(x.shape, starts, sizes, strict=True)
    )
    require(_is_inside(starts, shape, x.shape), _outside(starts, sizes, x.shape))
    params = SliceParams(begin_count=x.rank, begin=starts, size_count=x.rank, size=shape)
    y = node.output(0, shape, x.dtype)
    return Step(slice_from, params, (x, begin), (y,)) if moves else Step(slice_box, params, (x,), (y,))


def _transposed_box(step: Step[SliceParams], order: Order) -> SliceParams:
    params = step.params
    return replace(params, begin=permuted(params.begin, order), size=permuted(params.size, order))


@KernelTraits[SliceParams](rows=_sliced_rows, transposed=_transposed_box).declare
@Copies
def slice_box(params: SliceParams, x: Array, out: Array) -> Pairs:
    yield out, x[box(params.begin, params.size)]


def slice_from(params: SliceParams, x: Array, begin: Array, out: Array) -> None:
    starts = (0,) * (x.ndim - begin.size) + tuple(begin.ravel().tolist())
    if not _is_inside(starts, params.size, x.shape):
        raise InputError(_outside(starts, params.size, x.shape))
    out[...] = x[box(starts, params.size)]


@operator("DYNAMIC_UPDATE_SLICE", MOVABLE_TYPES, inputs=3, quantized="moved")
def configure_dynamic_update_slice(node: NodeView) -> Step:
    x = node.input(0)
    update, begin = node.input(1, x.dtype, rank=x.rank), node.input(2, INT32, INT64)
    require(begin.size == x.rank, f"it has {begin.size} start indices for {x}")
    require(_is_inside((0,) * x.rank, update.shape, x.shape), f"the update {update} is larger than {x}")
    return box_update(update_slice, x, update, begin, node.output(0, x.shape, x.dtype))


def box_update(kernel: Callable[..., None], x: Tensor, update: Tensor, begin: Tensor, y: Tensor) -> Step:
    """A step that may write into `x` itself. No other input may be taken for it."""
    in_place = x.size not in (update.size, begin.size)
    return Step(
        kernel, None, (x, update, begin), (y,), aliasing=Aliasing.IN_PLACE if in_place else Aliasing.NONE
    )


def update_slice(params: None, x: Array, update: Array, begin: Array, out: Array) -> None:
    """An update that would stick out is moved back inside."""
    out[...] = x
    update_in_place(None, update, begin, out)


def update_in_place(params: None, update: Array, begin: Array, whole: Array) -> None:
    starts = np.clip(begin.ravel(), 0, np.subtract(whole.shape, update.shape))
    whole[box(starts.tolist(), update.shape)] = update


def replace_rows(params: None, x: Array, rows: Array, first: Array, out: Array) -> None:
    """Along the first axis. Rows that would stick out are an error."""
    starts = (first.item(), *[0] * (x.ndim - 1))
    if not _is_inside(starts, rows.shape, x.shape):
        raise InputError(_outside(starts, rows.shape, x.shape))
    update_slice(None, x, rows, np.array(starts), out)


def box(starts: Sequence[int], sizes: Sequence[int]) -> tuple[Any, ...]:
    """The index of a box, as a view."""
    return (*(slice(start, start + size) for start, size in zip(starts, sizes, strict=True)), ...)


def _is_inside(starts: Sequence[int], sizes: Sequence[int], shape: Shape) -> bool:
    spans = zip(starts, sizes, shape, strict=True)
    return all(0 <= start <= start + size <= extent for start, size, extent in spans)


def _outside(starts: Sequence[int], sizes: Sequence[int], shape: Shape) -> str:
    return f"a slice of size {list(sizes)} from {list(starts)} is outside the shape {list(shape)}"
