"""The gradients of operators that have no weights. `slope` is the loss's gradient in their output."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from onert_py.base.arrays import FLOAT32, Array
from onert_py.base.c_fields import F32, I32, Bool
from onert_py.ops.elementwise import real_functions
from onert_py.ops.movement.copies import Copies, Pairs
from onert_py.ops.training.layers import SlidingWindow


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


@dataclass(frozen=True, kw_only=True)
class CurveSlope:
    count: I32
    curve: I32


def curve_gradient(params: CurveSlope, slope: Array, value: Array, out: Array) -> None:
    out[...] = slope * _DERIVATIVES[params.curve](value)


@dataclass(frozen=True, kw_only=True)
class RampSlope:
    """The derivative is 1 strictly between the bounds, and `outside` elsewhere."""

    count: I32
    low: F32
    high: F32
    outside: F32 = 0.0


def ramp_gradient(params: RampSlope, slope: Array, value: Array, out: Array) -> None:
    out[...] = np.where((value > params.low) & (value < params.high), slope, slope * params.outside)


@dataclass(frozen=True, kw_only=True)
class SoftmaxSlope:
    num_rows: I32
    row_size: I32
    beta: F32 = 1.0
    is_logarithm: Bool = False


def softmax_gradient(params: SoftmaxSlope, slope: Array, y: Array, out: Array) -> None:
    if params.is_logarithm:
        out[...] = slope - np.exp(y) * slope.sum(axis=-1, keepdims=True)
    else:
        out[...] = params.beta * y * (slope - (slope * y).sum(axis=-1, keepdims=True))


def average_pool_gradient(window: SlidingWindow, slope: Array, out: Array) -> None:
    inside = window.patches(np.ones_like(out))
    window.spread(inside * slope.reshape(window.rows, 1, -1) / inside.sum(axis=1, keepdims=True), out)


def max_pool_gradient(window: SlidingWindow, slope: Array, x: Array, y: Array, out: Array) -> None:
    """The first of a window's largest values takes it all."""
    is_largest = window.patches(x, np.nan) == y.reshape(window.rows, 1, -1)
    is_first = is_largest & (is_largest.cumsum(axis=1) == 1)
    window.spread(np.where(is_first, slope.reshape(window.rows, 1, -1), 0), out)


@dataclass(frozen=True)
class Movement:
    """A step that only moves elements, each at most once."""

    kernel: Copies
    params: Any
    output_count: int
    drops_elements: bool


@Copies
def move_back(movement: Movement, zero: Array, *operands: Array) -> Pairs:
    """From the gradients of the step's outputs to those of its inputs: the same pairs, the other way."""
    outputs, inputs = operands[: movement.output_count], operands[movement.output_count :]
    if movement.drops_elements:
        yield from ((gradient, zero) for gradient in inputs)
    for target, source in movement.kernel.pairs(movement.params, *inputs, *outputs):
        yield source, target
