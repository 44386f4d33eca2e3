"""The gradients of operators that have no weights. `gradient` is the loss's, for their output."""

import math
from collections.abc import Callable
from enum import IntEnum
from typing import Generic, TypeVar

import numpy as np

from onert_py.base.arrays import FLOAT32, Array
from onert_py.base.c_fields import F32, I32, Bool
from onert_py.base.records import record
from onert_py.graph.windows import Window
from onert_py.ops.copies import Copies, Pairs
from onert_py.ops.elementwise import real_functions
from onert_py.ops.training.layers import col2im, im2col

_Params = TypeVar("_Params")


class Curve(IntEnum):
    """Numbered as in gradients.c. Those before HARD_SWISH find their derivative from their output."""

    LOGISTIC = 0
    TANH = 1
    ELU = 2
    RSQRT = 3
    SQRT = 4
    HARD_SWISH = 5
    GELU = 6
    GELU_BY_TANH = 7

    @property
    def reads_output(self) -> bool:
        return self < Curve.HARD_SWISH


def _gelu_derivative(x: Array) -> Array:
    below = np.frompyfunc(math.erfc, 1, 1)(x * -math.sqrt(0.5)) / 2
    return np.asarray(below + x * np.exp(-x * x / 2) / math.sqrt(2 * math.pi), FLOAT32)


def _gelu_by_tanh_derivative(x: Array) -> Array:
    gain = math.sqrt(2 / math.pi)
    gate = real_functions.tanh(gain * (x + 0.044715 * x * x * x))
    return np.asarray((1 + gate + x * (1 - gate * gate) * gain * (1 + 3 * 0.044715 * x * x)) / 2)


_DERIVATIVES: dict[int, Callable[[Array], Array]] = {
    Curve.LOGISTIC: lambda y: y * (1 - y),
    Curve.TANH: lambda y: 1 - y * y,
    Curve.ELU: lambda y: np.minimum(y, 0) + 1,
    Curve.RSQRT: lambda y: -0.5 * y * y * y,
    Curve.SQRT: lambda y: 0.5 / y,
    Curve.HARD_SWISH: lambda x: np.where(np.abs(x) < 3, x / 3 + 0.5, x > 0),
    Curve.GELU: _gelu_derivative,
    Curve.GELU_BY_TANH: _gelu_by_tanh_derivative,
}


@record(eq=True, kw_only=True)
class CurveGradient:
    count: I32
    curve: I32


def curve_gradient(params: CurveGradient, gradient: Array, value: Array, out: Array) -> None:
    out[...] = gradient * _DERIVATIVES[params.curve](value)


@record(eq=True, kw_only=True)
class RampGradient:
    """The derivative is 1 strictly between the bounds, and `outside` elsewhere."""

    count: I32
    low: F32
    high: F32
    outside: F32 = 0.0


def ramp_gradient(params: RampGradient, gradient: Array, value: Array, out: Array) -> None:
    out[...] = np.where((value > params.low) & (value < params.high), gradient, gradient * params.outside)


@record(eq=True, kw_only=True)
class SoftmaxGradient:
    num_rows: I32
    row_size: I32
    beta: F32 = 1.0
    is_logarithm: Bool = False


def softmax_gradient(params: SoftmaxGradient, gradient: Array, y: Array, out: Array) -> None:
    if params.is_logarithm:
        out[...] = gradient - np.exp(y) * gradient.sum(axis=-1, keepdims=True)
    else:
        out[...] = params.beta * y * (gradient - (gradient * y).sum(axis=-1, keepdims=True))


def average_pool_gradient(window: Window, gradient: Array, out: Array) -> None:
    inside = im2col(window, np.ones_like(out))
    col2im(window, inside * gradient.reshape(window.pixels, 1, -1) / inside.sum(axis=1, keepdims=True), out)


def max_pool_gradient(window: Window, gradient: Array, x: Array, y: Array, out: Array) -> None:
    """The first of a window's largest values takes it all."""
    is_largest = im2col(window, x, np.nan) == y.reshape(window.pixels, 1, -1)
    is_first = is_largest & (is_largest.cumsum(axis=1) == 1)
    col2im(window, np.where(is_first, gradient.reshape(window.pixels, 1, -1), 0), out)


@record(eq=True)
class Movement(Generic[_Params]):
    """A step that only moves elements, each at most once."""

    kernel: Copies[_Params]
    params: _Params
    output_count: int
    drops_elements: bool


@Copies
def move_back(movement: Movement[_Params], zero: Array, *operands: Array) -> Pairs:
    """From the gradients of the step's outputs to those of its inputs: the same pairs, the other way."""
    outputs, inputs = operands[: movement.output_count], operands[movement.output_count :]
    if movement.drops_elements:
        yield from ((gradient, zero) for gradient in inputs)
    for target, source in movement.kernel.pairs(movement.params, *inputs, *outputs):
        yield source, target
