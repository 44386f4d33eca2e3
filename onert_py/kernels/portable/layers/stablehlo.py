"""Reductions over windows of any rank, and reading or writing windows at indices."""

from math import prod

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, INT16, INT32, INT64, UINT8, Shape
from onert_py.base.c_fields import I32, Bool, Ints
from onert_py.base.records import record
from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import in_sequence, lowers, one_call
from onert_py.kernels.portable.movement.copies import copied
from onert_py.kernels.target import Target
from onert_py.ops.layers.stablehlo import ReduceWindowParams, reduce_window
from onert_py.ops.layers.windows_at_indices import Windows, gather_windows, scatter_windows

# These match stablehlo.c.
_FUNCTIONS = (None, np.add, np.multiply, np.minimum, np.maximum)
_MOST_AXES = 8
_COMBINED_TYPES = (FLOAT32, INT8, UINT8, INT16, INT32, INT64)
_NO_AXIS = -1


@record(eq=True, kw_only=True)
class Combining:
    function: I32
    size: I32
    is_float: Bool
    is_unsigned: Bool


@record(eq=True, kw_only=True)
class WindowFoldParams:
    """Steps count the input's elements."""

    combining: Combining
    rank: I32
    results: I32
    output_shape: Ints
    output_steps: Ints
    tap_count: I32
    taps: Ints
    tap_steps: Ints


@record(eq=True, kw_only=True)
class IndexedWindowsParams:
    combining: Combining
    count: I32
    rank: I32
    shape: Ints
    whole_axes: Ints
    index_steps: Ints
    """Each axis of the windows runs along one of the whole, or else steps through the indices."""
    whole_rank: I32
    whole_shape: Ints
    start_offsets: Ints
    """For each axis of the whole, where its start lies within an index, if it has one."""
    last_starts: Ints
    index_size: I32


def _combining(function: np.ufunc | None, x: Tensor) -> Combining | None:
    if function not in _FUNCTIONS or (function is not None and x.dtype not in _COMBINED_TYPES):
        return None
    kind, size = x.dtype.kind, x.dtype.itemsize
    return Combining(
        function=_FUNCTIONS.index(function), size=size, is_float=kind == "f", is_unsigned=kind == "u"
    )


def _steps(shape: Shape) -> list[int]:
    return [prod(shape[axis + 1 :]) for axis in range(len(shape))]


@lowers(reduce_window)
def lower_reduce_window(step: Step[ReduceWindowParams], target: Target) -> Lowered | None:
    (x, _, y), window = step.operands, step.params
    if (combining := _combining(window.function, x)) is None:
        return None

    def scaled(factors: Shape) -> Shape:
        # A factor beyond the axis is never used, and might not fit.
        return tuple(
            min(n, size) * step for n, size, step in zip(factors, x.shape, _steps(x.shape), strict=True)
        )

    params = WindowFoldParams(
        combining=combining,
        rank=x.rank,
        results=y.size,
        output_shape=y.shape,
        output_steps=scaled(window.strides),
        tap_count=prod(window.taps),
        taps=window.taps,
        tap_steps=scaled(window.dilations),
    )
    return one_call("om_reduce_window", params, *step.operands)


@lowers(gather_windows)
def lower_gather_windows(step: Step[tuple[Windows, Shape]], target: Target) -> Lowered | None:
    (whole, indices, y), (windows, last_starts) = step.operands, step.params
    params = _indexed(windows, whole, indices, y, None, last_starts)
    return one_call("om_gather_windows", params, whole, indices, y) if params else None


@lowers(scatter_windows)
def lower_scatter_windows(step: Step[tuple[Windows, np.ufunc | None]], target: Target) -> Lowered | None:
    (whole, indices, updates, y), (windows, function) = step.operands, step.params
    params = _indexed(windows, whole, indices, updates, function, ())
    scattered = one_call("om_scatter_windows", params, y, indices, updates) if params else None
    return in_sequence([copied(whole, y, target), scattered], [], target)


def _indexed(
    windows: Windows,
    whole: Tensor,
    indices: Tensor,
    parts: Tensor,
    function: np.ufunc | None,
    last_starts: Shape,
) -> IndexedWindowsParams | None:
    if whole.rank > _MOST_AXES or (combining := _combining(function, whole)) is None:
        return None
    place_steps = _steps((*indices.shape, 1) if windows.index_axis == indices.rank else indices.shape)
    number_step = place_steps.pop(windows.index_axis)
    kept = (axis for axis in range(whole.rank) if axis not in windows.dropped_axes)
    is_within = [axis in windows.window_axes for axis in range(parts.rank)]
    offsets = {axis: position * number_step for position, axis in enumerate(windows.indexed_axes)}
    return IndexedWindowsParams(
        combining=combining,
        count=parts.size,
        rank=parts.rank,
        shape=parts.shape,
        whole_axes=tuple(next(kept) if within else _NO_AXIS for within in is_within),
        index_steps=tuple(0 if within else place_steps.pop(0) for within in is_within),
        whole_rank=whole.rank,
        whole_shape=whole.shape,
        start_offsets=tuple(offsets.get(axis, _NO_AXIS) for axis in range(whole.rank)),
        last_starts=last_starts,
        index_size=indices.dtype.itemsize,
    )
