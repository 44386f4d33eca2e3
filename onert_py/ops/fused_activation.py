"""The clamp that a fused activation puts on an operator's output."""

from functools import lru_cache

import numpy as np

from onert_py.base.arrays import FLOAT32, DType, lowest_and_highest
from onert_py.base.c_fields import F32, I32
from onert_py.base.fixedpoint import quantize
from onert_py.base.records import record
from onert_py.errors import UnsupportedError
from onert_py.graph import Activation, Tensor

# TFLM clamps to the finite floats even with no activation, so an overflow never gives infinity.
_LARGEST = float(np.finfo(FLOAT32).max)
_RANGES: dict[int, tuple[float, float]] = {
    Activation.NONE: (-_LARGEST, _LARGEST),
    Activation.RELU: (0.0, _LARGEST),
    Activation.RELU_N1_TO_1: (-1.0, 1.0),
    Activation.RELU6: (0.0, 6.0),
}
_UNBOUNDED = Activation.NONE, Activation.RELU


@record(eq=True)
class Clamp:
    """The range of a quantized output. C kernels read it as a struct."""

    min: I32 = 0
    max: I32 = 0


@record(eq=True)
class FloatClamp:
    min: F32 = 0.0
    max: F32 = 0.0


UNCLAMPED = FloatClamp(-np.inf, np.inf)


class CannotFuse(UnsupportedError):
    """The node's kernels do not apply its activation, so another step must."""


def known_activation(code: int) -> Activation:
    if code not in list(Activation):
        raise UnsupportedError(f"the fused activation {code} is unknown")
    return Activation(code)


def float_range(activation: int) -> tuple[float, float]:
    if activation not in _RANGES:
        raise CannotFuse(f"the fused activation {known_activation(activation).name} is not a clamp")
    return _RANGES[activation]


def quantized_range(activation: int, output: Tensor) -> tuple[int, int]:
    bounds, (lowest, highest) = float_range(activation), lowest_and_highest(output.dtype)
    scale, zero_point = output.scale, output.zero_point
    # These two, the commonest, need no arithmetic at any scale that is not absurd.
    if activation in _UNBOUNDED and 0 < scale < 1e18 and lowest <= zero_point <= highest:
        return zero_point if activation else lowest, highest
    return _quantized_bounds(bounds, scale, zero_point, output.dtype)


@lru_cache
def _quantized_bounds(
    bounds: tuple[float, float], scale: float, zero_point: int, dtype: DType
) -> tuple[int, int]:
    """The layers that end in RELU6 mostly share one scale."""
    low, high = quantize(bounds, scale, zero_point, dtype).tolist()
    return low, high


def integer_range(activation: int, dtype: DType) -> tuple[int, int]:
    """The clamp on integers that are not quantized."""
    low, high = float_range(activation)
    bounds = np.iinfo(dtype)
    return max(int(low), bounds.min), min(int(high), bounds.max)
