"""DIV, FLOOR_DIV and FLOOR_MOD, which broadcast two tensors."""

from dataclasses import replace

import numpy as np

from onert_py.base import fixedpoint
from onert_py.base.arrays import FLOAT32, FLOAT64, INT32, INT64, Array
from onert_py.errors import InputError
from onert_py.graph.step import Step, elementwise
from onert_py.kernel_data import ArithmeticQuantParams, BinaryArithmeticBroadcastParams
from onert_py.ops.elementwise.arithmetic import FLOAT_TRAITS, NUMBER_TYPES, plain_step, quantized_params
from onert_py.ops.elementwise.broadcasting import binary_operands, real_function
from onert_py.ops.node_view import NodeView
from onert_py.ops.registry import operator
from onert_py.ops.through_float import is_quantized


@operator("DIV", NUMBER_TYPES, inputs=2, fuses_activation=True)
def configure_div(node: NodeView) -> Step:
    activation = node.options.fused_activation_function
    if node.input(0).dtype in (INT32, INT64) and node.declared_output(0).dtype == FLOAT32:
        # PyTorch's quotient of integers is a float, and TICO writes no CAST.
        a, b, y = binary_operands(node, FLOAT32)
        return plain_step(div_float, div_integer, a, b, y, activation)
    a, b, y = binary_operands(node)
    if not is_quantized(y):
        return plain_step(div_float, div_integer, a, b, y, activation)
    params = quantized_params(a, b, y, node.scale(a) / (node.scale(b) * node.scale(y)), activation)
    return elementwise(div_quantized, params, (a, b), y)


@operator("FLOOR_DIV", NUMBER_TYPES, inputs=2)
def configure_floor_div(node: NodeView) -> Step:
    return real_function(node, floor_div)


@operator("FLOOR_MOD", NUMBER_TYPES, inputs=2)
def configure_floor_mod(node: NodeView) -> Step:
    return real_function(node, floor_mod)


_DIV = replace(FLOAT_TRAITS, affine=lambda values, is_second: (1 / values, 0) if is_second else None)


@_DIV.declare
def div_float(params: BinaryArithmeticBroadcastParams, a: Array, b: Array, out: Array) -> None:
    np.clip(a / b, params.float_activation_min, params.float_activation_max, out=out)


def div_integer(params: BinaryArithmeticBroadcastParams, a: Array, b: Array, out: Array) -> None:
    _check_divisors(b)
    towards_zero = (a - np.fmod(a, b)) // b
    np.clip(towards_zero, params.int64_activation_min, params.int64_activation_max, out=out)


def div_quantized(params: ArithmeticQuantParams, a: Array, b: Array, out: Array) -> None:
    """Multiplies by the divisor's reciprocal. Division by zero saturates, and 0 / 0 is 0."""
    divisor = b.astype(INT64) + params.input2_offset
    dividend = (a.astype(INT64) + params.input1_offset) * np.where(divisor < 0, -1, 1)
    inverse, inverse_shift = fixedpoint.reciprocal(np.maximum(np.abs(divisor), 1), 31)
    headroom = 31 - fixedpoint.bit_length(np.where(dividend < 0, ~dividend, dividend))
    quotient = fixedpoint.doubling_high_multiply(dividend << headroom, inverse)
    # Outside this range of shifts the result saturates or vanishes anyway.
    shift = np.clip(params.output_shift - inverse_shift - headroom, -32, 0)
    steps = fixedpoint.requantize(quotient, params.output_multiplier, shift)
    # TFLM's rounding takes a zero that is shifted by 32 bits or more up to one step.
    steps = steps + ((dividend == 0) & (shift < -31))
    quantized = np.where(divisor == 0, dividend << 32, steps) + params.output_offset
    out[...] = np.clip(quantized, params.quantized_activation_min, params.quantized_activation_max)


def floor_div(params: None, a: Array, b: Array, out: Array) -> None:
    _check_divisors(b)
    # TFLM divides floats in double, where a quotient just below a whole number stays below it.
    out[...] = np.floor(a.astype(FLOAT64) / b) if out.dtype == FLOAT32 else a // b


def floor_mod(params: None, a: Array, b: Array, out: Array) -> None:
    _check_divisors(b)
    np.remainder(a, b, out=out)


def _check_divisors(divisors: Array) -> None:
    if divisors.dtype != FLOAT32 and not divisors.all():
        raise InputError("an integer is divided by zero")
