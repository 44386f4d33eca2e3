"""ADD, SUB and MUL of quantized values by a checked estimate, for cores without vectors. See estimates.c."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import lru_cache
from math import ceil
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import INT8, INT16, INT64, UINT8, DType
from onert_py.base.c_fields import I32
from onert_py.base.fixedpoint import INT32_MAX, wrap_int32
from onert_py.graph.step import Step
from onert_py.kernel_data import ArithmeticQuantParams
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.portable.elementwise.binary import SUFFIXES, BroadcastLoop, broadcast_loop
from onert_py.kernels.target import Target
from onert_py.ops.elementwise.arithmetic import add_quantized, mul_quantized, sub_quantized

_BITS = 20
_STEP = 1 << _BITS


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
    sign: I32
    """Of the second term of a sum."""
    loop: BroadcastLoop
    math: ArithmeticQuantParams


class _Estimate(NamedTuple):
    first: int
    second: int
    both: int
    constant: int
    bits: int
    sure: int


@lowers(add_quantized, sub_quantized, mul_quantized)
def lower_arithmetic(step: Step[ArithmeticQuantParams], target: Target) -> Lowered | None:
    (a, b, y), math = step.operands, step.params
    if not a.dtype == b.dtype == y.dtype or y.dtype not in (INT8, UINT8, INT16):
        return None
    if y.dtype == INT16:
        estimate = _bounded_estimate(step.kernel, math)
    else:
        estimate = _tried_estimate(step.kernel, y.dtype, **asdict(math))
    if (loop := broadcast_loop(a, b, y)) is None or estimate is None:
        return None
    quantized = np.iinfo(y.dtype)
    saturates = (math.quantized_activation_min, math.quantized_activation_max) == (
        quantized.min,
        quantized.max,
    )
    kernel = f"om_estimated_{'product' if step.kernel is mul_quantized else 'sum'}_{SUFFIXES[y.dtype]}"
    kernel += "_clamped" * (not saturates) + "_broadcast" * (not a.size == b.size == y.size)
    sign = -1 if step.kernel is sub_quantized else 1
    return one_call(kernel, Estimated(**estimate._asdict(), sign=sign, loop=loop, math=math), a, b, y)


# A schedule by rows lowers one operator many times.
@lru_cache(maxsize=256)
def _tried_estimate(kernel: Callable[..., None], dtype: DType, **params: int) -> _Estimate | None:
    """For 8-bit values. None if it could overflow, or would be unsure of too many pairs."""
    math = ArithmeticQuantParams(**params)
    quantized = np.arange(np.iinfo(dtype).min, np.iinfo(dtype).max + 1, dtype=INT64)
    a, b, exact = quantized[:, None], quantized[None, :], np.empty((len(quantized), len(quantized)), dtype)
    kernel(math, a.astype(dtype), b.astype(dtype), exact)
    offset_a, offset_b, reals = (
        math.input1_offset,
        math.input2_offset,
        [x * _STEP for x in _factors(kernel, math)],
    )
    if max(map(abs, reals)) > INT32_MAX:
        return None
    first, second, both = map(round, reals)
    at_zero = first * offset_a + second * offset_b - both * offset_a * offset_b
    constant = at_zero + math.output_offset * _STEP + _STEP // 2
    estimates = both * a * b + first * a + second * b + constant
    # Raise the estimates so that none is too low. Each is then right unless it is just past a step.
    low, high = math.quantized_activation_min, math.quantized_activation_max
    lift = int((exact.astype(INT64) * _STEP - estimates).max(where=exact > low, initial=0))
    estimates += lift
    is_wrong = np.clip(estimates >> _BITS, low, high) != exact
    unsure_bits = int(
        (estimates - (exact.astype(INT64) + 1) * _STEP).max(where=is_wrong, initial=0)
    ).bit_length()
    if np.abs(estimates).max() > INT32_MAX or unsure_bits > _BITS - 2:
        return None
    # If no estimate is uncertain, only an estimate of 0 is computed in full.
    sure = _STEP - (1 << unsure_bits) if is_wrong.any() else -1
    return _Estimate(first, second, both, int(wrap_int32(np.array(constant + lift))), _BITS, sure)


def _bounded_estimate(kernel: Callable[..., None], math: ArithmeticQuantParams) -> _Estimate | None:
    """For int16 values. None if they have zero points, or if too few bits of fraction fit in a word."""
    if math.input1_offset or math.input2_offset or math.output_offset or math.output_shift > 0:
        return None
    first, second, both = _factors(kernel, math)
    reach = (abs(first) + abs(second)) * 2**16 + both * 2**32
    bits = 31 - (ceil(reach) + 2).bit_length()
    # The three roundings before TFLM's last move its result by less than three times the output's factor,
    # and the estimate's own, with the last's halves, by less than 4 of its units.
    lift = ceil(3 * _factor(math.output_multiplier, math.output_shift) * 2**bits) + 4
    if (unsure_bits := (2 * lift).bit_length()) > bits - 2:
        return None
    factors = (
        round(first * 2 ** (bits + 16)),
        round(second * 2 ** (bits + 16)),
        round(both * 2 ** (bits + 32)),
    )
    return _Estimate(*factors, (1 << bits - 1) + lift, bits, (1 << bits) - (1 << unsure_bits))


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
