"""Operators that reduce a tensor along some of its axes."""

import math
from dataclasses import replace
from itertools import groupby

import numpy as np

from onert_py.base.arrays import BOOL, FLOAT32, INT64, Array, DType, lowest_and_highest
from onert_py.base.fixedpoint import (
    INT32_MAX,
    INT32_MIN,
    Multiplier,
    reduce_multiplier,
    requantize_unbounded,
    saturate,
)
from onert_py.base.records import record
from onert_py.graph import Tensor
from onert_py.graph.rows import Rows, row_axis, same_rows
from onert_py.graph.step import Kernel, Step
from onert_py.graph.traits import (
    Computes,
    KernelTraits,
    Order,
    Scale,
)
from onert_py.limits import WORK_PER_CALL, WORK_PER_ELEMENT
from onert_py.ops.elementwise.arithmetic import NUMBER_TYPES
from onert_py.ops.node_view import NodeView, normalize_axis
from onert_py.ops.registry import operator
from onert_py.ops.through_float import is_quantized, share_quantization, through_float

# An integer product takes one NumPy call per factor, so longer ones are taken in float.
_MOST_QUANTIZED_FACTORS = 4096


@record(eq=True, kw_only=True)
class ReduceParams:
    axes: tuple[int, ...]
    count: int
    """How many input elements make one output element."""
    input_offset: int = 0
    output_offset: int = 0
    multiplier: int = 0
    shift: int = 0


def sum_types(x: Tensor) -> tuple[DType, ...]:
    """The types that a sum may have. PyTorch adds up masks and integers in int64, and TICO writes no CAST."""
    if x.dtype == BOOL:
        return (INT64,)
    return (x.dtype,) if x.dtype.kind == "f" or is_quantized(x) else (x.dtype, INT64)


def _reduction(node: NodeView, kernel: Kernel[ReduceParams]) -> tuple[Tensor, Tensor, Step[ReduceParams]]:
    """The input, the output, and the step that runs `kernel` on plain numbers."""
    x = node.input(0)
    # Axes may repeat, and a scalar ignores them.
    axes = sorted({normalize_axis(axis, x.rank) for axis in node.integers(1)}) if x.rank else []
    kept = [axis for axis in range(x.rank) if node.options.keep_dims or axis not in axes]
    types = sum_types(x) if kernel is reduce_sum else (x.dtype,)
    y = node.output(0, (1 if axis in axes else x.shape[axis] for axis in kept), *types)
    params = ReduceParams(axes=tuple(axes), count=math.prod(x.shape[axis] for axis in axes))
    return x, y, Step(kernel, params, (x,), (y,), other_work=WORK_PER_ELEMENT * x.size)


def _quantized(
    step: Step[ReduceParams], kernel: Kernel[ReduceParams], x: Tensor, y: Tensor, factor: Multiplier
) -> Step:
    params = replace(step.params, input_offset=-x.zero_point, output_offset=y.zero_point, **factor._asdict())
    return replace(step, kernel=kernel, params=params)


@operator("SUM", (*NUMBER_TYPES, BOOL), inputs=2)
def configure_sum(node: NodeView) -> Step:
    x, y, step = _reduction(node, reduce_sum)
    if not is_quantized(y):
        return step
    return _quantized(step, sum_quantized, x, y, Multiplier.from_real(x.scale / y.scale))


@operator("MEAN", NUMBER_TYPES, inputs=2, scale=Scale.EITHER)
def configure_mean(node: NodeView) -> Step:
    x, y, step = _reduction(node, mean)
    if not is_quantized(y):
        return step
    # TFLM folds the count into the multiplier with an integer division, which rounds down.
    multiplier, shift = Multiplier.from_real(x.scale / y.scale)
    count = max(step.params.count, 1)
    extra_bits = min(count.bit_length() - 1, 32, 31 + shift)
    return _quantized(
        step, sum_quantized, x, y, Multiplier((multiplier << extra_bits) // count, shift - extra_bits)
    )


@operator("REDUCE_PROD", NUMBER_TYPES, inputs=2)
def configure_reduce_prod(node: NodeView) -> Step:
    x, y, step = _reduction(node, reduce_prod)
    if not is_quantized(y):
        return step
    if 0 < step.params.count <= _MOST_QUANTIZED_FACTORS:
        # Each factor brings an equal share of the requantization, which keeps the running product in range.
        share = Multiplier.from_real(x.scale / y.scale ** (1 / step.params.count))
        if share.shift < 15:
            calls = replace(step, other_work=step.other_work + WORK_PER_CALL * step.params.count)
            return _quantized(calls, prod_quantized, x, y, share)
    return through_float(step)


@operator("REDUCE_MAX", (*NUMBER_TYPES, BOOL), inputs=2, scale=Scale.KEPT)
@operator("REDUCE_ANY", (BOOL,), inputs=2)
def configure_reduce_max(node: NodeView) -> Step:
    x, y, step = _reduction(node, reduce_max)
    return step if share_quantization(x, y) else through_float(step)


@operator("REDUCE_MIN", (*NUMBER_TYPES, BOOL), inputs=2, scale=Scale.KEPT)
@operator("REDUCE_ALL", (BOOL,), inputs=2)
def configure_reduce_min(node: NodeView) -> Step:
    x, y, step = _reduction(node, reduce_min)
    return step if share_quantization(x, y) else through_float(step)


def _rows(step: Step[ReduceParams], axis: int) -> Rows | None:
    reduces_later_axes = row_axis(step.operands[0]) < min(step.params.axes, default=0)
    return same_rows(step, axis) if reduces_later_axes else None


def _transposed(step: Step[ReduceParams], order: Order) -> ReduceParams | None:
    """The C kernels reduce only axes that lie side by side."""
    axes, shape = step.params.axes, step.operands[0].shape
    groups = groupby(axis in axes for axis in order if shape[axis] > 1)
    is_adjacent = sum(is_reduced for is_reduced, _ in groups) <= 1
    return replace(step.params, axes=tuple(sorted(map(order.index, axes)))) if is_adjacent else None


# The order of its factors decides where a product rounds or overflows.
_PRODUCT = KernelTraits(rows=_rows)
_REDUCTION = replace(_PRODUCT, transposed=_transposed, reduced_axes=lambda params: params.axes)
_SUM = replace(_REDUCTION, computes=Computes.SUM, accumulates=True)
_MAXIMUM = replace(_SUM, computes=Computes.MAXIMUM)


@_SUM.declare
def reduce_sum(params: ReduceParams, x: Array, out: Array) -> None:
    out[...] = x.sum(params.axes, out.dtype).reshape(out.shape)


@_SUM.declare
def mean(params: ReduceParams, x: Array, out: Array) -> None:
    """The mean of nothing is 0, and that of integers rounds towards zero."""
    count = max(params.count, 1)
    if x.dtype == FLOAT32:
        out[...] = x.sum(params.axes).reshape(out.shape) / count
    else:
        total = x.sum(params.axes, INT64).reshape(out.shape)
        out[...] = np.sign(total) * (np.abs(total) // count)


@_SUM.declare
def sum_quantized(params: ReduceParams, x: Array, out: Array) -> None:
    total = x.sum(params.axes, INT64).reshape(out.shape) + params.count * params.input_offset
    steps = requantize_unbounded(total, params.multiplier, params.shift)
    out[...] = saturate(steps + params.output_offset, out.dtype)


@_PRODUCT.declare
def reduce_prod(params: ReduceParams, x: Array, out: Array) -> None:
    out[...] = x.prod(params.axes, x.dtype).reshape(out.shape)


@_PRODUCT.declare
def prod_quantized(params: ReduceParams, x: Array, out: Array) -> None:
    factors = np.moveaxis(x, params.axes, range(len(params.axes))).reshape(params.count, *out.shape)
    steps, *others = factors.astype(INT64) + params.input_offset
    # As `requantize_wide`, but a product that outgrows 32 bits saturates.
    multiplier, shift = reduce_multiplier(params.multiplier), 15 - params.shift
    for factor in (*others, 1):
        steps = np.clip((steps * factor * multiplier + (1 << shift - 1)) >> shift, INT32_MIN, INT32_MAX)
    out[...] = saturate(steps + params.output_offset, out.dtype)


@_MAXIMUM.declare
def reduce_max(params: ReduceParams, x: Array, out: Array) -> None:
    """As in TFLM, NaN is passed over."""
    lowest, _ = lowest_and_highest(x.dtype)
    out[...] = np.fmax.reduce(x, params.axes, initial=lowest).reshape(out.shape)


@_REDUCTION.declare
def reduce_min(params: ReduceParams, x: Array, out: Array) -> None:
    _, highest = lowest_and_highest(x.dtype)
    out[...] = np.fmin.reduce(x, params.axes, initial=highest).reshape(out.shape)
