"""ADD, SUB, MUL and SQUARED_DIFFERENCE, which broadcast two tensors."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from onert_py.base.arrays import COMPLEX64, FLOAT32, INT8, INT16, INT32, INT64, UINT8, UINT32, Array
from onert_py.base.fixedpoint import INT32_MAX, INT32_MIN, Multiplier, requantize
from onert_py.graph import Activation, Tensor
from onert_py.graph.step import Step, elementwise
from onert_py.graph.traits import (
    KernelTraits,
)
from onert_py.kernel_data import ArithmeticQuantParams, BinaryArithmeticBroadcastParams
from onert_py.ops.elementwise.broadcasting import binary_operands, broadcast_category
from onert_py.ops.fused_activation import float_range, integer_range, quantized_range
from onert_py.ops.node_view import NodeView
from onert_py.ops.overflow import checked_factor, reach
from onert_py.ops.registry import operator
from onert_py.ops.through_float import is_quantized, through_float

NUMBER_TYPES = (FLOAT32, INT8, UINT8, INT16, INT32, INT64)


@operator("ADD", NUMBER_TYPES, inputs=2, fuses_activation=True)
def configure_add(node: NodeView) -> Step:
    return _configure_sum(node, add_float, add_integer, add_quantized)


@operator("SUB", NUMBER_TYPES, inputs=2, fuses_activation=True)
def configure_sub(node: NodeView) -> Step:
    return _configure_sum(node, sub_float, sub_integer, sub_quantized)


def _configure_sum(
    node: NodeView,
    float_kernel: Callable[..., None],
    integer_kernel: Callable[..., None],
    quantized_kernel: Callable[..., None],
) -> Step:
    a, b, y = binary_operands(node)
    activation = node.options.fused_activation_function
    if not is_quantized(y):
        return plain_step(float_kernel, integer_kernel, a, b, y, activation)
    # Both inputs move to one fine scale, with headroom for their sum.
    left_shift = 15 if a.dtype == INT16 else 20
    common_scale = 2 * max(node.scale(a), node.scale(b))
    params = quantized_params(a, b, y, common_scale / (2**left_shift * node.scale(y)), activation)
    if params.output_shift > 0:
        # The output's steps are finer still, which TFLM refuses.
        return through_float(elementwise(float_kernel, _float_params(a, b, activation), (a, b), y))
    return elementwise(
        quantized_kernel, _with_common_scale(params, a, b, common_scale, left_shift), (a, b), y
    )


@operator("MUL", (*NUMBER_TYPES, UINT32, COMPLEX64), inputs=2, fuses_activation=True)
def configure_mul(node: NodeView) -> Step:
    a, b, y = binary_operands(node)
    activation = node.options.fused_activation_function
    if y.dtype == COMPLEX64:
        return elementwise(mul_complex, None, (a, b), y)
    if not is_quantized(y):
        return plain_step(mul_float, mul_integer, a, b, y, activation)
    factor = checked_factor(a.scale * b.scale / y.scale, reach(a) * reach(b), y)
    params = quantized_params(a, b, y, factor, activation)
    return elementwise(mul_quantized, params, (a, b), y)


@operator("SQUARED_DIFFERENCE", (FLOAT32, INT8, UINT8, INT16, INT32), inputs=2)
def configure_squared_difference(node: NodeView) -> Step:
    a, b, y = binary_operands(node)
    if not is_quantized(y):
        return elementwise(squared_difference, None, (a, b), y)
    # The square of the difference must fit in 32 bits.
    left_shift = 0 if a.dtype == INT16 else 7
    common_scale = 2 * max(a.scale, b.scale)
    widest = math.ceil((reach(a) * a.scale + reach(b) * b.scale) / common_scale * 2**left_shift)
    factor = checked_factor(common_scale**2 / (4**left_shift * y.scale), widest**2, y)
    params = quantized_params(a, b, y, factor, Activation.NONE)
    params = _with_common_scale(params, a, b, common_scale, left_shift)
    return elementwise(squared_difference_quantized, params, (a, b), y)


def plain_step(
    float_kernel: Callable[..., None],
    integer_kernel: Callable[..., None],
    a: Tensor,
    b: Tensor,
    y: Tensor,
    activation: int,
) -> Step:
    """The step for numbers that are not quantized."""
    if y.dtype == FLOAT32:
        return elementwise(float_kernel, _float_params(a, b, activation), (a, b), y)
    low, high = integer_range(activation, y.dtype)
    params = BinaryArithmeticBroadcastParams(
        int32_activation_min=max(low, INT32_MIN),
        int32_activation_max=min(high, INT32_MAX),
        int64_activation_min=low,
        int64_activation_max=high,
        broadcast_category=broadcast_category(a, b),
    )
    return elementwise(integer_kernel, params, (a, b), y)


def _float_params(a: Tensor, b: Tensor, activation: int) -> BinaryArithmeticBroadcastParams:
    low, high = float_range(activation)
    return BinaryArithmeticBroadcastParams(
        float_activation_min=low, float_activation_max=high, broadcast_category=broadcast_category(a, b)
    )


def quantized_params(
    a: Tensor, b: Tensor, y: Tensor, factor: float, activation: int
) -> ArithmeticQuantParams:
    """`factor` takes the result of the integer arithmetic to the output's scale."""
    output = Multiplier.from_real(factor)
    low, high = quantized_range(activation, y)
    return ArithmeticQuantParams(
        input1_offset=-a.zero_point,
        input2_offset=-b.zero_point,
        output_multiplier=output.multiplier,
        output_shift=output.shift,
        output_offset=y.zero_point,
        quantized_activation_max=high,
        quantized_activation_min=low,
    )


def _with_common_scale(
    params: ArithmeticQuantParams, a: Tensor, b: Tensor, common_scale: float, left_shift: int
) -> ArithmeticQuantParams:
    first, second = Multiplier.from_real(a.scale / common_scale), Multiplier.from_real(b.scale / common_scale)
    return replace(
        params,
        left_shift=left_shift,
        input1_multiplier=first.multiplier,
        input2_multiplier=second.multiplier,
        input1_shift=first.shift,
        input2_shift=second.shift,
    )


FLOAT_TRAITS = KernelTraits[BinaryArithmeticBroadcastParams](
    clamp=lambda params: (params.float_activation_min, params.float_activation_max),
    clamped=lambda params, low, high: replace(params, float_activation_min=low, float_activation_max=high),
    can_be_tabulated=True,
)
_ADD = replace(FLOAT_TRAITS, affine=lambda values, is_second: (1, values))
_SUB = replace(FLOAT_TRAITS, affine=lambda values, is_second: (1, -values) if is_second else (-1, values))
_MUL = replace(FLOAT_TRAITS, affine=lambda values, is_second: (values, 0))
_QUANTIZED = KernelTraits[ArithmeticQuantParams](can_be_tabulated=True)


@_ADD.declare
def add_float(params: BinaryArithmeticBroadcastParams, a: Array, b: Array, out: Array) -> None:
    np.clip(a + b, params.float_activation_min, params.float_activation_max, out=out)


@_SUB.declare
def sub_float(params: BinaryArithmeticBroadcastParams, a: Array, b: Array, out: Array) -> None:
    np.clip(a - b, params.float_activation_min, params.float_activation_max, out=out)


@_MUL.declare
def mul_float(params: BinaryArithmeticBroadcastParams, a: Array, b: Array, out: Array) -> None:
    np.clip(a * b, params.float_activation_min, params.float_activation_max, out=out)


@KernelTraits[BinaryArithmeticBroadcastParams](can_be_tabulated=True).declare
def add_integer(params: BinaryArithmeticBroadcastParams, a: Array, b: Array, out: Array) -> None:
    np.clip(a + b, params.int64_activation_min, params.int64_activation_max, out=out)


def sub_integer(params: BinaryArithmeticBroadcastParams, a: Array, b: Array, out: Array) -> None:
    np.clip(a - b, params.int64_activation_min, params.int64_activation_max, out=out)


def mul_integer(params: BinaryArithmeticBroadcastParams, a: Array, b: Array, out: Array) -> None:
    np.clip(a * b, params.int64_activation_min, params.int64_activation_max, out=out)


def mul_complex(params: None, a: Array, b: Array, out: Array) -> None:
    np.multiply(a, b, out=out)


def squared_difference(params: None, a: Array, b: Array, out: Array) -> None:
    np.square(a - b, out=out)


@_QUANTIZED.declare
def add_quantized(params: ArithmeticQuantParams, a: Array, b: Array, out: Array) -> None:
    first, second = _on_common_scale(params, a, b)
    out[...] = _output_values(params, first + second)


@_QUANTIZED.declare
def sub_quantized(params: ArithmeticQuantParams, a: Array, b: Array, out: Array) -> None:
    first, second = _on_common_scale(params, a, b)
    out[...] = _output_values(params, first - second)


@_QUANTIZED.declare
def mul_quantized(params: ArithmeticQuantParams, a: Array, b: Array, out: Array) -> None:
    product = (a.astype(INT64) + params.input1_offset) * (b.astype(INT64) + params.input2_offset)
    out[...] = _output_values(params, product)


@_QUANTIZED.declare
def squared_difference_quantized(params: ArithmeticQuantParams, a: Array, b: Array, out: Array) -> None:
    first, second = _on_common_scale(params, a, b)
    out[...] = _output_values(params, (first - second) ** 2)


def _on_common_scale(params: ArithmeticQuantParams, a: Array, b: Array) -> tuple[Array, Array]:
    first = (a.astype(INT64) + params.input1_offset) << params.left_shift
    second = (b.astype(INT64) + params.input2_offset) << params.left_shift
    return (
        requantize(first, params.input1_multiplier, params.input1_shift),
        requantize(second, params.input2_multiplier, params.input2_shift),
    )


def _output_values(params: ArithmeticQuantParams, result: Array) -> Array:
    quantized = requantize(result, params.output_multiplier, params.output_shift) + params.output_offset
    return np.asarray(np.clip(quantized, params.quantized_activation_min, params.quantized_activation_max))
