"""LOGISTIC and TANH.

TFLM's integer kernels know one output quantization each. Any other, and uint8, goes through floats.
"""

import math

import numpy as np

from onert_py.base import fixedpoint
from onert_py.base.arrays import INT8, INT16, INT64, Array
from onert_py.base.c_fields import I32
from onert_py.base.fixedpoint import INT32_MAX, Multiplier, rounding_shift_right
from onert_py.base.records import record
from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.graph.traits import FixedScale
from onert_py.ops.elementwise import real_functions
from onert_py.ops.elementwise.lookup import unary
from onert_py.ops.elementwise.real_functions import REAL_TYPES, input_and_output, real_step
from onert_py.ops.elementwise.sigmoid_int16 import logistic_int16, tanh_int16
from onert_py.ops.node_view import NodeView
from onert_py.ops.registry import operator

_OUTPUTS = {"LOGISTIC": FixedScale(1 / 256, -128, 2**-15), "TANH": FixedScale(1 / 128, 0, 2**-15)}
_INTEGER_BITS = 4
# What the 16-bit table counts as an input of 1.0.
_TABLE_UNITS = 3 * 4096


@record(eq=True)
class Sigmoid8Params:
    input_offset: int
    to_fixed_point: Multiplier
    radius: int
    """Inputs this far from zero would overflow the fixed-point format; they give the extreme values."""


@record(eq=True)
class Sigmoid16Params:
    multiplier: I32
    shift: I32


@operator("LOGISTIC", REAL_TYPES, scale=_OUTPUTS["LOGISTIC"])
def configure_logistic(node: NodeView) -> Step:
    x, y = input_and_output(node)
    if not suits_fixed_point("LOGISTIC", x, y):
        return real_step(real_functions.logistic, x, y)
    if x.dtype == INT8:
        return unary(logistic_8bit, _8bit_params(x), x, y)
    return unary(logistic_16bit, _16bit_params(x, exact_powers=(-12,)), x, y)


@operator("TANH", REAL_TYPES, scale=_OUTPUTS["TANH"])
def configure_tanh(node: NodeView) -> Step:
    x, y = input_and_output(node)
    if not suits_fixed_point("TANH", x, y):
        return real_step(real_functions.tanh, x, y)
    if x.dtype == INT8:
        return unary(tanh_8bit, _8bit_params(x), x, y)
    return unary(tanh_16bit, _16bit_params(x, exact_powers=(-12, -11)), x, y)


def suits_fixed_point(op: str, x: Tensor, y: Tensor) -> bool:
    """Whether the output is within about a step of the fixed quantization, and the input cannot overflow."""
    if x.dtype == INT8:
        scale, zero_point, _ = _OUTPUTS[op]
        return x.scale < 8 and y.zero_point == zero_point and math.isclose(y.scale, scale, rel_tol=2**-7)
    return (
        x.dtype == INT16
        and x.scale * _TABLE_UNITS < 1 << 16
        and x.zero_point == y.zero_point == 0
        and math.isclose(y.scale, 2**-15, rel_tol=2**-14)
    )


def _8bit_params(x: Tensor) -> Sigmoid8Params:
    fraction_bits = 31 - _INTEGER_BITS
    to_fixed_point = Multiplier.from_real(x.scale * 2**fraction_bits)
    radius = (2**_INTEGER_BITS - 1) << fraction_bits >> max(to_fixed_point.shift, 0)
    return Sigmoid8Params(-x.zero_point, to_fixed_point, radius)


def _16bit_params(x: Tensor, exact_powers: tuple[int, ...]) -> Sigmoid16Params:
    # TFLM takes a scale near one of these powers of two for that power itself.
    scale = next((2.0**power for power in exact_powers if abs(math.log2(x.scale) - power) < 1e-3), x.scale)
    multiplier, shift = scale * _TABLE_UNITS, 0
    while multiplier <= 32767 / 2 and shift < 31:
        multiplier, shift = 2 * multiplier, shift + 1
    return Sigmoid16Params(int(multiplier), shift)


def logistic_8bit(params: Sigmoid8Params, x: Array, out: Array) -> None:
    centred = x.astype(INT64) + params.input_offset
    exps = fixedpoint.exp_of_negative(-np.abs(params.to_fixed_point(centred)), _INTEGER_BITS)
    of_magnitude = fixedpoint.saturating_shift_left(fixedpoint.two_over_one_plus(exps), 1)
    result = np.where(centred < 0, INT32_MAX - of_magnitude, of_magnitude)
    _store(params, centred, rounding_shift_right(result, 31 - 8) - 128, out)


def tanh_8bit(params: Sigmoid8Params, x: Array, out: Array) -> None:
    """tanh |x| = 2 / (1 + exp(-2 |x|)) - 1. One more integer bit doubles x."""
    centred = x.astype(INT64) + params.input_offset
    exps = fixedpoint.exp_of_negative(-np.abs(params.to_fixed_point(centred)), _INTEGER_BITS + 1)
    of_magnitude = fixedpoint.saturating_shift_left(fixedpoint.two_over_one_plus(exps) - (1 << 29), 2)
    _store(params, centred, np.sign(centred) * rounding_shift_right(of_magnitude, 31 - 7), out)


def _store(params: Sigmoid8Params, centred: Array, quantized: Array, out: Array) -> None:
    out[...] = fixedpoint.saturate(np.where(np.abs(centred) < params.radius, quantized, 128 * centred), INT8)


def logistic_16bit(params: Sigmoid16Params, x: Array, out: Array) -> None:
    out[...] = logistic_int16(x, params.multiplier, params.shift)


def tanh_16bit(params: Sigmoid16Params, x: Array, out: Array) -> None:
    out[...] = tanh_int16(x, params.multiplier, params.shift)
