"""Multipliers, rounding and saturation, as TFLM does them by default: the only Python copy of these rules.

Arguments are integers or integer arrays that broadcast together. Results are int64 arrays.
"""

import math
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np
import numpy.typing as npt

from onert_py.base.arrays import FLOAT32, FLOAT64, INT32, INT64, Array, DType, extremes, lowest_and_highest
from onert_py.base.processor import rounding_to_nearest
from onert_py.errors import ModelError

Integers: TypeAlias = int | Array

INT32_MIN, INT32_MAX = -(1 << 31), (1 << 31) - 1
WIDEST_SUM = 1 << 47
"""The largest magnitude that `requantize_wide` and `requantize_precisely` take."""


def round_half_away(real: npt.ArrayLike) -> Array:
    """C's round(). NumPy's own sends halves to the even neighbour."""
    real = np.asarray(real)
    whole = np.trunc(real)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(np.abs(real - whole) >= 0.5, whole + np.sign(real), whole))


def saturate(values: Array, dtype: DType) -> Array:
    return np.asarray(np.clip(values, *lowest_and_highest(dtype))).astype(dtype)


def wrap_int32(values: Integers) -> Array:
    """What a 32-bit register keeps of each value."""
    return np.asarray(values).astype(INT32).astype(INT64)


@rounding_to_nearest
def quantize(real: npt.ArrayLike, scale: float | Array, zero_point: Integers, dtype: DType) -> Array:
    """Quantize: divide in float32, round half away from zero, saturate. NaN gives the zero point."""
    with np.errstate(over="ignore"):
        steps = round_half_away(np.asarray(real, FLOAT32) / np.asarray(scale, FLOAT32))
    return saturate(np.nan_to_num(steps).astype(FLOAT64) + zero_point, dtype)


@rounding_to_nearest
def dequantize(quantized: Array, scale: float | Array, zero_point: Integers) -> Array:
    """Dequantize to float32. TFLM multiplies in double."""
    return np.asarray((quantized.astype(INT64) - zero_point) * np.asarray(scale, FLOAT64), FLOAT32)


def quantize_multipliers(real: npt.ArrayLike) -> tuple[Array, Array]:
    """Each real factor as int32 (multiplier, shift), where factor = multiplier * 2**(shift - 31)."""
    real = np.asarray(real, FLOAT64)
    lowest, highest = extremes(real)
    if not (math.isfinite(lowest) and math.isfinite(highest)):
        raise ModelError("its scales give a factor that is not finite")
    fraction, shift = np.frexp(real)
    # A fraction times 2**31 has bits to spare, so adding a half is exact wherever it decides.
    multiplier = (fraction * 2.0**31 + np.copysign(0.5, fraction)).astype(INT64)
    if np.count_nonzero(carried := multiplier == 1 << 31):
        multiplier, shift = multiplier >> carried, shift + carried
    least_shift, most_shift = extremes(shift)
    if most_shift > 31:
        raise ModelError(f"its scales give a factor of {np.abs(real).max():g}, too large for fixed point")
    if least_shift < -31:
        multiplier, shift = multiplier * (shift >= -31), shift * (shift >= -31)
    return np.asarray(multiplier, INT32), np.asarray(shift, INT32)


def doubling_high_multiply(a: Integers, b: Integers) -> Array:
    """The product of two Q0.31 numbers. Halves round up."""
    product: Array = np.multiply(a, b, dtype=INT64)
    return np.asarray(np.minimum((product + (1 << 30)) >> 31, INT32_MAX))


def rounding_shift_right(x: Integers, shift: Integers) -> Array:
    """x / 2**shift. Halves round away from zero."""
    x, shift = np.asarray(x, INT64), np.asarray(shift, INT64)
    half = (1 << shift) >> 1
    return np.asarray((x + half - ((x < 0) & (shift > 0))) >> shift)


def saturating_shift_left(x: Integers, shift: Integers) -> Array:
    return np.asarray(np.minimum(np.maximum(np.asarray(x, INT64) << shift, INT32_MIN), INT32_MAX))


def requantize(x: Integers, multiplier: Integers, shift: Integers) -> Array:
    """An int32 value times multiplier * 2**(shift - 31), rounded in two steps."""
    shifted = np.asarray(x).astype(INT32) << np.maximum(shift, 0).astype(INT32)
    return rounding_shift_right(doubling_high_multiply(shifted, multiplier), np.maximum(-shift, 0))


def requantize_unbounded(x: Array, multiplier: Integers, shift: Integers) -> Array:
    """`requantize` for a sum that may outgrow 32 bits. It is exact for results within 31 bits."""
    shift = np.asarray(shift, INT64)
    x = np.where(shift > 0, np.clip(x, INT32_MIN, INT32_MAX) << np.maximum(shift, 0), x)
    product = (x >> 31) * multiplier + doubling_high_multiply(x & INT32_MAX, multiplier)
    return rounding_shift_right(product, np.maximum(-shift, 0))


def reduce_multiplier(multiplier: Integers) -> Array:
    """The 16-bit multiplier that a 64-bit accumulator meets."""
    return np.asarray(np.minimum((np.asarray(multiplier, INT64) + (1 << 15)) >> 16, 0x7FFF))


def requantize_wide(x: Integers, multiplier: Integers, shift: Integers) -> Array:
    """`requantize` for a 48-bit accumulator: a 16-bit multiplier, one rounding. The shift is below 15."""
    total_shift = 15 - np.asarray(shift, INT64)
    return np.asarray((x * reduce_multiplier(multiplier) + (1 << (total_shift - 1))) >> total_shift)


def requantize_precisely(x: Array, multiplier: Integers, shift: Integers) -> Array:
    """`requantize_wide` with all 31 bits of the multiplier."""
    high, low = np.divmod(np.asarray(multiplier, INT64), 1 << 16)
    total_shift = 15 - np.asarray(shift, INT64)
    return np.asarray((x * high + (x * low >> 16) + (1 << (total_shift - 1))) >> total_shift)


class Multiplier(NamedTuple):
    """One real factor in fixed point. Calling it applies it."""

    multiplier: int
    shift: int

    @classmethod
    def from_real(cls, real: float | np.floating) -> "Multiplier":
        return _multiplier(float(real))

    def __call__(self, x: Integers) -> Array:
        return requantize(x, self.multiplier, self.shift)


@lru_cache
def _multiplier(real: float) -> Multiplier:
    return Multiplier(*map(int, quantize_multipliers(real)))


def _q(real: float, integer_bits: int) -> int:
    return round(real * (1 << (31 - integer_bits)))


def exp_of_negative(x: Array, integer_bits: int) -> Array:
    """exp(x) in Q0.31, for x <= 0 with `integer_bits` integer bits, by gemmlowp's method."""
    multiply = doubling_high_multiply
    fraction_bits = 31 - integer_bits
    quarter = 1 << (fraction_bits - 2)
    last_quarter = (x & (quarter - 1)) - quarter
    # Four Taylor terms around -1/8 cover [-1/4, 0).
    t = saturating_shift_left(last_quarter, integer_bits) + _q(1 / 8, 0)
    t2 = multiply(t, t)
    cubic_and_quartic = multiply(rounding_shift_right(multiply(t2, t2), 2) + multiply(t2, t), _q(1 / 3, 0))
    centre = _q(math.exp(-1 / 8), 0)
    result = centre + multiply(centre, t + rounding_shift_right(cubic_and_quartic + t2, 1))
    # Each remaining bit of x contributes one constant factor.
    rest = last_quarter - x
    for power in range(-2, min(integer_bits, 5)):
        has_bit = (rest >> (fraction_bits + power)) & 1
        result = np.where(has_bit, multiply(result, _q(math.exp(-(2.0**power)), 0)), result)
    if integer_bits > 5:
        result = np.where(x < -(32 << fraction_bits), 0, result)
    return np.where(x == 0, INT32_MAX, result)


def two_over_one_plus(x: Array) -> Array:
    """2 / (1 + x) in Q2.29, for x in [0, 1) in Q0.31, by three Newton steps."""
    multiply = doubling_high_multiply
    half_denominator = (x + INT32_MAX + 1) >> 1
    estimate = _q(48 / 17, 2) + multiply(half_denominator, _q(-32 / 17, 2))
    for _ in range(3):
        error = _q(1, 2) - multiply(half_denominator, estimate)
        estimate = estimate + saturating_shift_left(multiply(estimate, error), 2)
    return estimate


def bit_length(x: Integers) -> Array:
    """The bits that each value in [0, 2**53) needs."""
    return np.asarray(np.frexp(x)[1], INT64)


def reciprocal(x: Array, integer_bits: int) -> tuple[Array, Array]:
    """(r, n) with 1 / x = r / 2**n and r in Q0.31, for a positive x with `integer_bits` integer bits."""
    headroom = 32 - bit_length(x)
    normalized = (x << np.maximum(headroom, 0) >> np.maximum(-headroom, 0)) - (1 << 31)
    return saturating_shift_left(two_over_one_plus(normalized), 1), integer_bits - headroom


def inverse_sqrt(x: Array) -> tuple[Array, Array]:
    """1 / sqrt(x) as (multiplier, shift), by five Newton steps. Zero counts as one."""
    multiply = doubling_high_multiply
    # Powers of four bring x into [2**27, 2**29).
    pairs = (bit_length(x) - 28) >> 1
    normalized = x << 2 * np.maximum(-pairs, 0) >> 2 * np.maximum(pairs, 0)
    half_x = rounding_shift_right(normalized >> 1, 1)
    root = np.full_like(normalized, _q(1, 3))
    for _ in range(5):
        cube = saturating_shift_left(multiply(multiply(root, root), root), 6)
        root = saturating_shift_left(multiply(_q(1.5, 3), root) - multiply(half_x, cube), 3)
    shift = -11 - pairs
    multiplier = multiply(root, _q(0.5**0.5, 0)) << np.maximum(shift, 0)
    return np.where(x > 1, multiplier, INT32_MAX), np.where(x > 1, np.minimum(shift, 0), 0)


def log_from_one(x: Array, input_bits: Integers, output_bits: int) -> Array:
    """log(x) for x >= 1, by TFLM's rational function. The bits are the integer bits of each format."""
    multiply = doubling_high_multiply
    sum_bits = output_bits + 1
    root_half, fourth_root_two = _q(0.5**0.5, 0), 2**0.25
    # x = r * 2**power with r near 2**-0.25. The power is an odd number of quarters; two are tried.
    headroom, shrunk_headroom = 31 - bit_length(x), 31 - bit_length(multiply(x, root_half))
    r = np.minimum(
        saturating_shift_left(multiply(x << headroom, root_half), 1),
        saturating_shift_left(x, shrunk_headroom),
    )
    quarters = np.maximum(4 * (input_bits - headroom) - 3, 4 * (input_bits - shrunk_headroom) - 1)
    centre = _q(1 / fourth_root_two, 0)
    mean, q = (r + centre + 1) >> 1, 2 * (r - centre)
    q2 = multiply(q, q)
    numerator = multiply(q, r) + multiply(multiply(q, q2), _q(11 / 240 * fourth_root_two, 0))
    factor = _q(2 / fourth_root_two - fourth_root_two, 0) + q + multiply(_q(fourth_root_two / 20, 0), q2)
    denominator_less_one = multiply(mean, factor) + multiply(_q(fourth_root_two / 4, 0), q)
    inverse = saturating_shift_left(two_over_one_plus(denominator_less_one), 1)
    of_power = multiply(quarters << (29 - sum_bits), _q(np.log(2), 0))
    return saturating_shift_left(of_power + multiply(rounding_shift_right(numerator, sum_bits), inverse), 1)
