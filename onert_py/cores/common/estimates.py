"""Quantized ADD, SUB, MUL and PRELU by a checked estimate, for cores without vectors. See estimates.c."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from math import ceil
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import INT8, INT16, INT64, UINT8, DType
from onert_py.base.c_fields import I32, AnyArray
from onert_py.base.fixedpoint import INT32_MAX, wrap_int32
from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.kernel_data import ArithmeticQuantParams
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.portable.elementwise.binary import SUFFIXES, BroadcastLoop, broadcast_loop
from onert_py.kernels.target import Declined, Target
from onert_py.ops.elementwise.arithmetic import add_quantized, mul_quantized, sub_quantized
from onert_py.ops.elementwise.binary_functions import PreluParams, prelu_quantized

# The bits of fraction in the 8-bit kernels that saturate.
_USUAL_BITS = 20


@dataclass(frozen=True, kw_only=True)
class Estimated:
    first: I32
    second: I32
    both: I32
    constant: I32
    bits: I32
    """Those of the fraction."""
    sure: I32
    """An estimate with any of these bits of its fraction set gives the right value."""
    floor: I32
    """An estimate below this gives the activation's least value, and one above `ceiling` its greatest."""
    ceiling: I32
    sign: I32
    """Of the second term of a sum. It is 0 for a product."""
    is_swapped: I32
    """The call has the inputs in the other order than `math`."""
    loop: BroadcastLoop
    math: ArithmeticQuantParams


@dataclass(frozen=True, kw_only=True)
class EstimatedPrelu:
    product: Estimated
    """Of the input and its alpha, for inputs below the zero point."""
    table: AnyArray
    """The outputs for the other inputs, from the zero point up."""


class _Estimate(NamedTuple):
    first: int
    second: int
    both: int
    constant: int
    bits: int
    sure: int
    floor: int
    ceiling: int


@lowers(add_quantized, sub_quantized, mul_quantized)
def lower_arithmetic(step: Step[ArithmeticQuantParams], target: Target) -> Lowered | None:
    (a, b, y), math = step.operands, step.params
    if not a.dtype == b.dtype == y.dtype or y.dtype not in (INT8, UINT8, INT16):
        return None
    if (loop := broadcast_loop(a, b, y)) is None:
        return None
    if y.dtype == INT16:
        estimate = _bounded_estimate(step.kernel, math)
    else:
        estimate = _tried_estimate(step.kernel, y.dtype, **asdict(math))
    quantized, clamp = np.iinfo(y.dtype), (math.quantized_activation_min, math.quantized_activation_max)
    is_coarse = estimate.bits < _USUAL_BITS and y.dtype != INT16
    # Where many estimates are unsure, it pays to see first whether they are out of range.
    is_often_unsure = estimate.sure.bit_count() < 4 and estimate.sure >= 0
    is_clamped = clamp != (quantized.min, quantized.max) or is_coarse or is_often_unsure
    suffix = SUFFIXES[y.dtype] + "_clamped" * is_clamped
    sign = 0 if step.kernel is mul_quantized else -1 if step.kernel is sub_quantized else 1
    params = Estimated(**estimate._asdict(), sign=sign, is_swapped=False, loop=loop, math=math)
    rows_kernel = f"om_estimated_rows_{suffix}"
    for inputs, ordered in (((a, b), params), ((b, a), _swapped(params))):
        if target.has(rows_kernel) and (rows := loop_over_rows(*inputs, y)):
            return one_call(rows_kernel, replace(ordered, loop=rows), *inputs, y)
    kernel = f"om_estimated_{'sum' if sign else 'product'}_{suffix}"
    return one_call(kernel + "_broadcast" * (not a.size == b.size == y.size), params, a, b, y)


@lowers(prelu_quantized)
def lower_prelu(step: Step[PreluParams], target: Target) -> Lowered | None:
    (x, alpha, y), params = step.operands, step.params
    if y.dtype == INT16 or (loop := broadcast_loop(x, alpha, y)) is None:
        return None
    bounds = np.iinfo(y.dtype)
    math = ArithmeticQuantParams(
        input1_offset=params.input_offset,
        input2_offset=params.alpha_offset,
        output_offset=params.output_offset,
        output_multiplier=params.below_multiplier,
        output_shift=params.below_shift,
        quantized_activation_min=bounds.min,
        quantized_activation_max=bounds.max,
    )
    estimate = _tried_estimate(mul_quantized, y.dtype, **asdict(math))
    above = np.arange(x.zero_point, bounds.max + 1).astype(y.dtype)
    prelu_quantized(params, above, above, table := np.empty_like(above))
    product = Estimated(**estimate._asdict(), sign=0, is_swapped=False, loop=loop, math=math)
    kernel = f"om_estimated_prelu_{SUFFIXES[y.dtype]}"
    return one_call(kernel, EstimatedPrelu(product=product, table=table), x, alpha, y)


def loop_over_rows(a: Tensor, b: Tensor, y: Tensor) -> BroadcastLoop | None:
    """The loop for OM_FOR_ROWS, if `b` has just one value for each row of the output."""
    loop = broadcast_loop(a, b, y)
    has_rows = loop and (loop.period, loop.repeating_input) == (1, 1) and tuple(loop.counts) == (1, 1, b.size)
    return loop if has_rows else None


def _swapped(params: Estimated) -> Estimated:
    return replace(params, first=params.second, second=params.first, is_swapped=True)


# A schedule by rows lowers one operator many times.
@lru_cache(maxsize=256)
def _tried_estimate(kernel: Callable[..., None], dtype: DType, **params: int) -> _Estimate:
    """For 8-bit values. The finer the output's steps are, the fewer bits of fraction fit in a word."""
    math = ArithmeticQuantParams(**params)
    quantized = np.arange(np.iinfo(dtype).min, np.iinfo(dtype).max + 1, dtype=INT64)
    a, b, results = quantized[:, None], quantized[None, :], np.empty((len(quantized), len(quantized)), dtype)
    kernel(math, a.astype(dtype), b.astype(dtype), results)
    exact, offset_a, offset_b = results.astype(INT64), math.input1_offset, math.input2_offset
    low, high = math.quantized_activation_min, math.quantized_activation_max
    for bits in range(_USUAL_BITS, -1, -1):
        step = 1 << bits
        first, second, both = (round(x * step) for x in _factors(kernel, math))
        at_zero = first * offset_a + second * offset_b - both * offset_a * offset_b
        constant = at_zero + math.output_offset * step + step // 2
        estimates = (both * a + second) * b + (first * a + constant)
        # Raise the estimates so that none is too low. Each is then right unless it is just past a step.
        lift = int((exact * step - estimates).max(where=exact > low, initial=0))
        estimates += lift
        if np.abs(estimates).max() < INT32_MAX:
            break
    else:
        raise Declined("its output's scale is too small for an estimate in 32 bits")
    is_wrong = np.clip(estimates >> bits, low, high) != exact
    unsure_bits = int((estimates - (exact + 1) * step).max(where=is_wrong, initial=0)).bit_length()
    # If no estimate is uncertain, only an estimate of 0 is computed in full.
    sure = max(step - (1 << unsure_bits), 0) if is_wrong.any() else -1
    floor = int(estimates.min(where=exact > low, initial=INT32_MAX))
    ceiling = int(estimates.max(where=exact < high, initial=-INT32_MAX))
    first, second, both, constant = wrap_int32(np.array([first, second, both, constant + lift])).tolist()
    return _Estimate(first, second, both, constant, bits, sure, floor, ceiling)


def _bounded_estimate(kernel: Callable[..., None], math: ArithmeticQuantParams) -> _Estimate:
    """For int16 values."""
    if math.input1_offset or math.input2_offset or math.output_offset:
        raise Declined("its int16 values have zero points")
    first, second, both = _factors(kernel, math)
    reach = (abs(first) + abs(second)) * 2**16 + both * 2**32
    bits = 31 - (ceil(reach) + 16).bit_length()
    if bits < 0 or math.output_shift > 0:
        raise Declined("its output's scale is too small for an estimate in 32 bits")
    # The three roundings before TFLM's last move its result by less than three times the output's factor,
    # and the estimate's own, with the last's halves, by less than 4 of its units.
    step = 1 << bits
    lift = ceil(3 * _factor(math.output_multiplier, math.output_shift) * step) + 4
    return _Estimate(
        first=round(first * 2 ** (bits + 16)),
        second=round(second * 2 ** (bits + 16)),
        both=round(both * 2 ** (bits + 32)),
        constant=step // 2 + lift,
        bits=bits,
        sure=max(step - (1 << (2 * lift).bit_length()), 0),
        floor=min(max((math.quantized_activation_min + 1) * step, -INT32_MAX), INT32_MAX),
        ceiling=min(max(math.quantized_activation_max * step + 2 * lift, -INT32_MAX), INT32_MAX),
    )


def _factors(kernel: Callable[..., None], math: ArithmeticQuantParams) -> tuple[float, float, float]:
    """What the first value, the second and their product add to the output, in its steps."""
    to_output = _factor(math.output_multiplier, math.output_shift)
    if kernel is mul_quantized:
        return to_output * math.input2_offset, to_output * math.input1_offset, to_output
    to_output *= 1 << math.left_shift
    first = to_output * _factor(math.input1_multiplier, math.input1_shift)
    second = to_output * _factor(math.input2_multiplier, math.input2_shift)
    return first, -second if kernel is sub_quantized else second, 0.0


def _factor(multiplier: int, shift: int) -> float:
    return float(multiplier * 2.0 ** (shift - 31))
