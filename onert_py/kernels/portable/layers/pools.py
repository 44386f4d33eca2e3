"""Pools and reductions. A reduction is a pool whose windows tile its input, so they share kernels."""

from dataclasses import dataclass, replace
from itertools import groupby
from math import inf, prod

from onert_py.base.arrays import BOOL, FLOAT32, INT8, INT16, UINT8, DType, lowest_and_highest
from onert_py.base.c_fields import I32, Bool
from onert_py.base.fixedpoint import INT32_MAX
from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.kernel_data import Pool2DParams
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.overlap import Axis, window_overlap_offset
from onert_py.kernels.target import Target
from onert_py.ops.layers import pooling, reductions
from onert_py.ops.layers.reductions import ReduceParams

_SUFFIXES = {FLOAT32: "f32", INT8: "8bit", UINT8: "8bit", BOOL: "8bit", INT16: "s16"}


@dataclass(frozen=True, kw_only=True)
class PoolParams:
    window: Pool2DParams
    images: I32
    input_h: I32
    input_w: I32
    output_h: I32
    output_w: I32
    channels: I32
    sign_bit: I32
    """0x80 for int8. With it flipped, 8-bit values are all unsigned, and in the same order."""
    finds_least: Bool = False
    averages: Bool = False
    """A sum is divided by the number of its terms. If not, a sum of quantized values is requantized."""
    input_offset: I32 = 0
    output_offset: I32 = 0
    multiplier: I32 = 0
    shift: I32 = 0


@lowers(pooling.max_pool_float, pooling.max_pool_quantized)
def lower_max_pool(step: Step, target: Target) -> Lowered | None:
    return _call("max", step, target, _pool(step))


@lowers(pooling.average_pool_float, pooling.average_pool_quantized)
def lower_average_pool(step: Step, target: Target) -> Lowered | None:
    return _sum_call(step, target, replace(_pool(step), averages=True))


@lowers(reductions.reduce_max, reductions.reduce_min)
def lower_extreme(step: Step, target: Target) -> Lowered | None:
    if (params := _reduction_as_pool(step)) is None:
        return None
    return _call("max", step, target, replace(params, finds_least=step.kernel is reductions.reduce_min))


@lowers(reductions.reduce_sum, reductions.mean)
def lower_float_sum(step: Step, target: Target) -> Lowered | None:
    if step.outputs[0].dtype != FLOAT32 or (params := _reduction_as_pool(step)) is None:
        return None
    unclamped = replace(params.window, activation_min=-inf)
    return _sum_call(step, target, replace(params, window=unclamped, averages=step.kernel is reductions.mean))


@lowers(reductions.sum_quantized)
def lower_quantized_sum(step: Step, target: Target) -> Lowered | None:
    if (params := _reduction_as_pool(step)) is None:
        return None
    sums: ReduceParams = step.params
    params = replace(params, input_offset=sums.input_offset, output_offset=sums.output_offset)
    return _sum_call(step, target, replace(params, multiplier=sums.multiplier, shift=sums.shift))


def _sum_call(step: Step, target: Target, params: PoolParams) -> Lowered | None:
    dtype, taps = step.outputs[0].dtype, params.window.filter_h * params.window.filter_w
    if dtype != FLOAT32:
        largest_term = (255 if dtype.itemsize == 1 else 32768) + abs(params.input_offset)
        if taps * (largest_term + params.averages) > INT32_MAX:
            return None
    return _call("sum", step, target, params)


def _call(stem: str, step: Step, target: Target, params: PoolParams) -> Lowered:
    x, y = step.operands
    lowered = one_call(f"om_{stem}_pool_{_SUFFIXES[x.dtype]}", params, x, y)
    if not target.is_device:
        return lowered
    rows = Axis(params.input_h, params.output_h, params.window.stride_h, params.window.pad_h)
    columns = Axis(params.input_w, params.output_w, params.window.stride_w, params.window.pad_w)
    # Channels go in order and each reads only itself, which is as safe as reading a whole window first.
    return replace(
        lowered, overlap_offset=window_overlap_offset(x, y, params.images, rows, columns, read_first=1)
    )


def _pool(step: Step) -> PoolParams:
    x, y = step.operands
    return _geometry(step.params, x.dtype, x.shape, y.shape[1:3])


def _geometry(
    window: Pool2DParams, dtype: DType, image_shape: tuple[int, ...], positions: tuple[int, ...]
) -> PoolParams:
    images, input_h, input_w, channels = image_shape
    return PoolParams(
        window=window,
        images=images,
        input_h=input_h,
        input_w=input_w,
        output_h=positions[0],
        output_w=positions[1],
        channels=channels,
        sign_bit=0x80 if dtype == INT8 else 0,
    )


def _reduction_as_pool(step: Step) -> PoolParams | None:
    """None if its axes form more than two runs: a window has only rows and columns."""
    x, _ = step.operands
    sizes = _alternating_sizes(x, step.params.axes)
    if len(sizes) > 5 or not x.size or x.dtype not in _SUFFIXES:
        return None
    if len(sizes) == 5:
        images, rows, positions, columns, channels = sizes
    else:
        images, rows = 1, 1
        positions, columns, channels = [1, 1, *sizes][-3:]
    low, high = lowest_and_highest(UINT8 if x.dtype == BOOL else x.dtype)
    window = Pool2DParams(stride_w=columns, stride_h=rows, filter_h=rows, filter_w=columns, pad_h=0, pad_w=0)
    if x.dtype == FLOAT32:
        window = replace(window, activation_min=float(low), activation_max=inf)
    else:
        window = replace(window, quantized_activation_min=int(low), quantized_activation_max=int(high))
    return _geometry(window, x.dtype, (images, rows, positions * columns, channels), (1, positions))


def _alternating_sizes(x: Tensor, axes: tuple[int, ...]) -> list[int]:
    """The sizes of the runs of axes that are kept and reduced in turn. The first and last are kept."""
    marked = [(axis in axes, size) for axis, size in enumerate(x.shape) if size > 1]
    runs = groupby([(False, 1), *marked, (False, 1)], lambda axis: axis[0])
    return [prod(size for _, size in run) for _, run in runs]
