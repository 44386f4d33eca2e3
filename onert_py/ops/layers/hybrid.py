"""Hybrid layers: float activations that meet integer weights.

LiteRT first rounds each input sample to 8 bits, with a scale of its own. onert-micro leaves it as it is.
"""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import FLOAT32, FLOAT64, INT8, INT32, UINT8, Array
from onert_py.base.fixedpoint import round_half_away
from onert_py.graph import Options, Tensor
from onert_py.ops.layers.weighted_sums import channel_quantization, float_matrix


class InputRounding(Enum):
    NONE = auto()
    SYMMETRIC = auto()
    ASYMMETRIC = auto()


class ScaledMatrix(NamedTuple):
    """Weights for float activations, reshaped once for a matrix product."""

    columns: Array
    """[depth, output channels] in float32, with zero points removed but scales not applied."""
    scales: Array
    bias: Array
    rounding: InputRounding

    def apply(self, x: Array, sum_products: Callable[[Array, Array], Array] = np.matmul) -> Array:
        """The layer's real output. Samples lie along the first axis of `x`."""
        steps, step_sizes = round_samples(x, self.rounding, axes=tuple(range(1, x.ndim)))
        return np.asarray(sum_products(steps, self.columns) * (step_sizes * self.scales) + self.bias)

    def real_rows(self) -> Array | None:
        """Float weights, [output channels, depth], with the same outputs; None if it rounds its input."""
        return (self.columns * self.scales).T if self.rounding == InputRounding.NONE else None


class WeightFormat(NamedTuple):
    """How to read the weights that float activations meet."""

    scales: Array
    offsets: Array
    rounding: InputRounding

    def matrix(self, rows: Array, bias: Array | None) -> ScaledMatrix:
        """`rows` is [output channels, depth]."""
        if rows.dtype == UINT8 and self.rounding != InputRounding.NONE:
            # The first converter labelled its signed weights uint8.
            rows = rows.view(INT8)
        columns, bias = float_matrix((rows + self.offsets[:, None]).astype(FLOAT32), bias)
        return ScaledMatrix(columns, self.scales, bias, self.rounding)


def weight_format(options: Options, weights: Tensor, axis: int, asymmetric: bool = False) -> WeightFormat:
    """`axis` holds the output channels. `asymmetric` is for operators that have no option to say so."""
    no_offsets = np.zeros(weights.shape[axis], INT32)
    if weights.dtype == FLOAT32:
        return WeightFormat(np.ones(weights.shape[axis], FLOAT32), no_offsets, InputRounding.NONE)
    scales, offsets = channel_quantization(weights, axis)
    if not options.quantizes_hybrid_input:
        return WeightFormat(scales.astype(FLOAT32), offsets, InputRounding.NONE)
    is_asymmetric = asymmetric or options.asymmetric_quantize_inputs
    rounding = InputRounding.ASYMMETRIC if is_asymmetric else InputRounding.SYMMETRIC
    return WeightFormat(scales.astype(FLOAT32), no_offsets, rounding)


def round_samples(x: Array, rounding: InputRounding, axes: tuple[int, ...]) -> tuple[Array, Array | float]:
    """Each sample, which spans `axes`, as steps from zero; and the size of its step."""
    if rounding == InputRounding.NONE:
        return x, 1.0
    low, high = x.min(axes, keepdims=True, initial=0), x.max(axes, keepdims=True, initial=0)
    if rounding == InputRounding.SYMMETRIC:
        reach = np.where(low == high, 127, np.maximum(-low, high))
        return np.clip(round_half_away(x * (127 / reach)), -127, 127), reach / 127
    exact_sizes = np.where(low == high, 1, (high.astype(FLOAT64) - low) / 255)
    zero_points = np.clip(round_half_away(-128 - low / exact_sizes), -128, 127).astype(FLOAT32)
    step_sizes = exact_sizes.astype(FLOAT32)
    quantized = np.clip(round_half_away(zero_points + x * (1 / step_sizes)), -128, 127)
    return quantized - zero_points, step_sizes
