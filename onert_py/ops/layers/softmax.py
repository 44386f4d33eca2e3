"""SOFTMAX."""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from onert_py.base import fixedpoint
from onert_py.base.arrays import FLOAT32, INT8, INT16, INT32, INT64, UINT8, Array
from onert_py.base.fixedpoint import INT32_MAX, Multiplier
from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.graph.traits import (
    FixedScale,
    KernelTraits,
)
from onert_py.kernel_data import SoftmaxParams
from onert_py.ops.elementwise import real_functions
from onert_py.ops.elementwise.lookup import interpolated, interpolation_table
from onert_py.ops.layers.last_axis import row_maxima, row_step, rows_of
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.registry import operator
from onert_py.ops.through_float import float_or_through_float

# The integer bits of TFLM's fixed-point formats.
DIFFERENCE_BITS = 5
SUM_BITS = 12
# The 16-bit tables: exp on [-10, 0] and 1 / (1 + x) on [0, 1], each with an output in Q0.15.
EXP_RANGE = 10
INT16_STEPS = 65535


@operator("SOFTMAX", (FLOAT32, INT8, UINT8, INT16), scale=FixedScale(1 / 256, -128, 2**-15))
def configure_softmax(node: NodeView) -> Step:
    x = node.input(0)
    y = node.output(0, x.shape, x.dtype, *([INT16] if x.dtype.itemsize == 1 else []))
    num_rows, row_size = rows_of(x)
    params = SoftmaxParams(beta=node.options.beta, num_rows=num_rows, row_size=row_size)
    require(math.isfinite(params.beta), f"its beta must be finite, but is {params.beta}")
    if x.dtype.itemsize == 1 and params.beta >= 0:
        kernel = softmax_8bit if suits_fixed_point(x, y) else softmax_8bit_any_scale
        return row_step(kernel, with_exp_table(params, x, y), x, y)
    if x.dtype == INT16 and params.beta >= 0 and suits_fixed_point(x, y):
        return row_step(softmax_16bit, _16bit_params(params, x, y), x, y)
    return float_or_through_float(row_step(softmax_float, params, x, y))


def suits_fixed_point(x: Tensor, y: Tensor) -> bool:
    """Whether the output spans zero to one as TFLM's kernels assume. Circle's 1/255 does not."""
    quantized = np.iinfo(y.dtype)
    zero_point = 0 if x.dtype == INT16 else quantized.min
    return y.zero_point == zero_point and math.isclose(
        y.scale * (quantized.max + 1 - zero_point), 1, rel_tol=1e-3
    )


def _16bit_params(params: SoftmaxParams, x: Tensor, y: Tensor) -> SoftmaxParams:
    # An attention mask gives a huge scale. Past this factor, one step already leaves the table.
    to_table = Multiplier.from_real(min(x.scale * params.beta / (EXP_RANGE / INT16_STEPS), 2**17))
    exps, reciprocals = _16bit_tables()
    return replace(
        params,
        input_multiplier=to_table.multiplier,
        input_left_shift=to_table.shift,
        input_zp=x.zero_point,
        input_scale=x.scale,
        output_scale=y.scale,
        exp_lut=exps,
        one_over_one_plus_x_lut=reciprocals,
    )


@cache
def _16bit_tables() -> tuple[Array, Array]:
    return (
        interpolation_table(real_functions.exp, EXP_RANGE / INT16_STEPS, 32767, 2 / INT16_STEPS),
        interpolation_table(lambda x: 1 / (1 + x), 1 / INT16_STEPS, -32768, 2 / INT16_STEPS),
    )


def with_exp_table(params: SoftmaxParams, x: Tensor, y: Tensor) -> SoftmaxParams:
    """The params for an 8-bit input."""
    fraction_bits = 31 - DIFFERENCE_BITS
    to_fixed_point = Multiplier.from_real(min(params.beta * x.scale * 2**fraction_bits, INT32_MAX))
    # Differences below this would overflow the fixed-point format; they count as exp(-infinity).
    diff_min = -((2**DIFFERENCE_BITS - 1) << fraction_bits >> max(to_fixed_point.shift, 0))
    differences = -np.arange(256)
    exps = fixedpoint.exp_of_negative(to_fixed_point(np.maximum(differences, diff_min)), DIFFERENCE_BITS)
    return replace(
        params,
        input_multiplier=to_fixed_point.multiplier,
        input_left_shift=to_fixed_point.shift,
        diff_min=diff_min,
        input_zp=x.zero_point,
        output_zp=y.zero_point,
        input_scale=x.scale,
        output_scale=y.scale,
        exp_table=np.where(differences >= diff_min, exps, 0).astype(INT32),
    )


SOFTMAX_TRAITS = KernelTraits[SoftmaxParams](
    batched=lambda params, samples: replace(params, num_rows=params.num_rows * samples)
)


@SOFTMAX_TRAITS.declare
def softmax_float(params: SoftmaxParams, x: Array, out: Array) -> None:
    logits = x if params.beta >= 0 else -x
    exps = np.exp((logits - row_maxima(logits)) * abs(params.beta))
    np.divide(exps, exps.sum(axis=-1, keepdims=True), out=out)


@SOFTMAX_TRAITS.declare
def softmax_8bit(params: SoftmaxParams, x: Array, out: Array) -> None:
    exps = params.exp_table[row_maxima(x).astype(INT64) - x]
    total = fixedpoint.rounding_shift_right(exps, SUM_BITS).sum(axis=-1, keepdims=True)
    inverse, bits_over_one = fixedpoint.reciprocal(total, SUM_BITS)
    shares = fixedpoint.doubling_high_multiply(inverse, exps)
    steps = fixedpoint.rounding_shift_right(shares, bits_over_one + 31 - 8 * out.itemsize)
    out[...] = fixedpoint.saturate(steps + params.output_zp, out.dtype)


@SOFTMAX_TRAITS.declare
def softmax_8bit_any_scale(params: SoftmaxParams, x: Array, out: Array) -> None:
    """The sum is of integers, so that its order does not matter; the shares are quantized as floats."""
    exps = params.exp_table[row_maxima(x).astype(INT64) - x]
    shares = exps.astype(FLOAT32) / exps.sum(axis=-1, keepdims=True, dtype=INT64).astype(FLOAT32)
    out[...] = fixedpoint.quantize(shares, params.output_scale, params.output_zp, out.dtype)


@SOFTMAX_TRAITS.declare
def softmax_16bit(params: SoftmaxParams, x: Array, out: Array) -> None:
    differences = x.astype(INT64) - row_maxima(x)
    # Saturating, where TFLM's 32 bits would wrap; either way the value lies below the table.
    shift = params.input_left_shift
    shifted = fixedpoint.saturating_shift_left(differences, max(shift, 0))
    scaled = fixedpoint.requantize(shifted, params.input_multiplier, min(shift, 0))
    exps = interpolated(params.exp_lut, fixedpoint.saturate(scaled + 32767, INT16)).astype(INT64)
    total = exps.sum(axis=-1, keepdims=True)
    # With total = (1 + fraction) * 2**(bits - 1), the table gives 1 / (1 + fraction).
    bits = np.maximum(fixedpoint.bit_length(total), 1)
    fraction = fixedpoint.rounding_shift_right(total << 17, bits) - (1 << 16)
    inverse = interpolated(params.one_over_one_plus_x_lut, fixedpoint.saturate(fraction - (1 << 15), INT16))
    out[...] = fixedpoint.saturate(fixedpoint.rounding_shift_right(exps * inverse, bits - 1), INT16)
