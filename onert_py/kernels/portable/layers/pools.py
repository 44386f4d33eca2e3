"""Pools and reductions. A reduction is a pool whose windows tile its input, so they share kernels."""

from dataclasses import replace
from itertools import groupby
from math import inf, prod

from onert_py.base.arrays import BOOL, FLOAT32, INT8, INT16, UINT8, lowest_and_highest
from onert_py.base.c_fields import I32, Bool
from onert_py.base.fixedpoint import INT32_MAX
from onert_py.base.records import record
from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.graph.windows import Axis, Window
from onert_py.kernel_data import Pool2DParams
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.overlap import window_overlap_offset
from onert_py.kernels.target import Target
from onert_py.ops.fused_activation import UNCLAMPED, Clamp, FloatClamp
from onert_py.ops.layers import pooling, reductions
from onert_py.ops.layers.reductions import ReduceParams

_SUFFIXES = {FLOAT32: "f32", INT8: "8bit", UINT8: "8bit", BOOL: "8bit", INT16: "s16"}


@record(kw_only=True)
class PoolParams:
    window: Window
    clamp: Clamp = Clamp()
    float_clamp: FloatClamp = FloatClamp()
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
def lower_max_pool(step: Step[Pool2DParams], target: Target) -> Lowered | None:
    return _call("max", step, target, _pool(step))


@lowers(pooling.average_pool_float, pooling.average_pool_quantized)
def lower_average_pool(step: Step[Pool2DParams], target: Target) -> Lowered | None:
    return _sum_call(step, target, replace(_pool(step), averages=True))


@lowers(reductions.reduce_max, reductions.reduce_min)
def lower_extreme(step: Step[ReduceParams], target: Target) -> Lowered | None:
    if (params := _reduction_as_pool(step)) is None:
        return None
    return _call("max", step, target, replace(params, finds_least=step.kernel is reductions.reduce_min))


@lowers(reductions.reduce_sum, reductions.mean)
def lower_float_sum(step: Step[ReduceParams], target: Target) -> Lowered | None:
    if step.outputs[0].dtype != FLOAT32 or (params := _reduction_as_pool(step)) is None:
        return None
    return _sum_call(
        step, target, replace(params, float_clamp=UNCLAMPED, averages=step.kernel is reductions.mean)
    )


@lowers(reductions.sum_quantized)
def lower_quantized_sum(step: Step[ReduceParams], target: Target) -> Lowered | None:
    if (params := _reduction_as_pool(step)) is None:
        return None
    sums = step.params
    params = replace(params, input_offset=sums.input_offset, output_offset=sums.output_offset)
    return _sum_call(step, target, replace(params, multiplier=sums.multiplier, shift=sums.shift))


def _sum_call(step: Step, target: Target, params: PoolParams) -> Lowered | None:
    dtype, taps = step.outputs[0].dtype, params.window.taps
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
    # Channels go in order and each reads only itself, which is as safe as reading a whole window first.
    return replace(lowered, overlap_offset=window_overlap_offset(params.window, x, y, read_first=1))


def _pool(step: Step[Pool2DParams]) -> PoolParams:
    (x, y), params = step.operands, step.params
    return PoolParams(
        window=Window.of(params, x.shape, y.shape),
        clamp=Clamp(params.quantized_activation_min, params.quantized_activation_max),
        float_clamp=FloatClamp(params.activation_min, params.activation_max),
        sign_bit=_sign_bit(x),
    )


def _sign_bit(x: Tensor) -> int:
    return 0x80 if x.dtype == INT8 else 0


def _reduction_as_pool(step: Step[ReduceParams]) -> PoolParams | None:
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
    down, across = Axis(rows, 1, rows, rows), Axis(positions * columns, positions, columns, columns)
    params = PoolParams(window=Window.along(images, down, across, channels, channels), sign_bit=_sign_bit(x))
    if x.dtype == FLOAT32:
        return replace(params, float_clamp=FloatClamp(float(low), inf))
    return replace(params, clamp=Clamp(int(low), int(high)))


def _alternating_sizes(x: Tensor, axes: tuple[int, ...]) -> list[int]:
    """The sizes of the runs of axes that are kept and reduced in turn. The first and last are kept."""
    marked = [(axis in axes, size) for axis, size in enumerate(x.shape) if size > 1]
    runs = groupby([(False, 1), *marked, (False, 1)], lambda axis: axis[0])
    return [prod(size for _, size in run) for _, run in runs]
