"""Functions of one real value, and the steps that apply them to floats and to quantized values."""

import math

import numpy as np

from onert_py.base.arrays import FLOAT16, FLOAT32, FLOAT64, INT8, INT16, UINT8, Array
from onert_py.base.fixedpoint import dequantize, quantize
from onert_py.base.records import record
from onert_py.graph import Tensor
from onert_py.graph.step import Step, elementwise
from onert_py.graph.traits import KernelTraits
from onert_py.kernel_data import QuantizationParams
from onert_py.ops.elementwise.lookup import (
    InterpolationParams,
    RealFunction,
    interpolate,
    interpolation_table,
    unary,
)
from onert_py.ops.node_view import NodeView

REAL_TYPES = (FLOAT32, FLOAT16, INT8, UINT8, INT16)


EXACT_FUNCTIONS = (np.abs, np.ceil, np.floor, np.negative, np.rint, np.sign, np.sqrt, np.square)
"""Those for which every C library gives NumPy's bits."""


def _in_double(function: RealFunction) -> RealFunction:
    """Rounding once gives the bits of a good C library; NumPy's float32 loops are a few units off."""
    return lambda x: np.asarray(function(x.astype(FLOAT64)), x.dtype)


exp, log, sin, cos, tanh = map(_in_double, (np.exp, np.log, np.sin, np.cos, np.tanh))
erf, erfc = (_in_double(np.frompyfunc(function, 1, 1)) for function in (math.erf, math.erfc))
_expm1 = _in_double(np.expm1)


def rsqrt(x: Array) -> Array:
    return np.asarray(1 / np.sqrt(x))


def logistic(x: Array) -> Array:
    return np.asarray(1 / (1 + exp(-x)))


def elu(x: Array) -> Array:
    return np.where(x < 0, _expm1(x), x)


def hard_swish(x: Array) -> Array:
    return np.asarray(x * np.clip(x + 3, 0, 6) / 6)


def gelu(x: Array) -> Array:
    return 0.5 * x * erfc(x * -math.sqrt(0.5))


def gelu_by_tanh(x: Array) -> Array:
    return np.asarray(0.5 * x * (1 + tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x))))


@record(eq=True)
class FunctionParams:
    function: RealFunction


@record(eq=True)
class QuantizedFunctionParams:
    function: RealFunction
    input: QuantizationParams
    output: QuantizationParams


@KernelTraits[FunctionParams](has_poles=lambda params: params.function in (exp, log, rsqrt)).declare
def apply_function(params: FunctionParams, x: Array, out: Array) -> None:
    out[...] = params.function(x.astype(FLOAT32) if x.dtype == FLOAT16 else x)


def apply_function_quantized(params: QuantizedFunctionParams, x: Array, out: Array) -> None:
    reals = params.function(dequantize(x, params.input.scale, params.input.zero_point))
    # The reference tables multiply by the inverse scale, which can round otherwise than dividing.
    steps = reals * (1 / FLOAT32.type(params.output.scale))
    out[...] = quantize(steps, 1.0, params.output.zero_point, out.dtype)


def input_and_output(node: NodeView) -> tuple[Tensor, Tensor]:
    """The operands of a node whose output has the shape and type of its first input."""
    x = node.input(0)
    return x, node.output(0, x.shape, x.dtype)


def quantization_of(tensor: Tensor) -> QuantizationParams:
    return QuantizationParams(scale=tensor.scale, zero_point=tensor.zero_point)


def plain_step(function: RealFunction, x: Tensor, y: Tensor) -> Step:
    """`function` of the stored values themselves."""
    return unary(apply_function, FunctionParams(function), x, y)


def real_step(function: RealFunction, x: Tensor, y: Tensor) -> Step:
    """`function` of the real values: quantized values are dequantized before it and quantized after."""
    if x.dtype.kind == "f":
        return plain_step(function, x, y)
    params = QuantizedFunctionParams(function, quantization_of(x), quantization_of(y))
    return unary(apply_function_quantized, params, x, y)


def sampled_step(function: RealFunction, node: NodeView) -> Step:
    """`real_step`, save that TFLite defines the int16 form by interpolation between samples."""
    x, y = input_and_output(node)
    if x.dtype != INT16 or y.zero_point or node.options.computes_in_float:
        return real_step(function, x, y)
    table = interpolation_table(function, x.scale, x.zero_point, y.scale)
    return elementwise(interpolate, InterpolationParams(table), (x,), y)
