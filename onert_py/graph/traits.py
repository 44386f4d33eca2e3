"""What an operator declares about itself, so that the code that rewrites models keeps no lists of them."""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, INT16, INT64, UINT8, DType
from onert_py.base.records import record
from onert_py.graph.model import Options, Quantization


class Scale(Enum):
    """Where the scale and zero point of a quantized output come from."""

    OWN = auto()
    """From the range of its own values."""
    KEPT = auto()
    """From the inputs. TFLM's kernel does not requantize, so all its quantized operands must agree."""
    EITHER = auto()
    """The kernel can requantize, but the input's scale suits the output too, and converters often keep it."""


class FixedScale(NamedTuple):
    """The one quantization that TFLM's kernel accepts for its output."""

    int8_scale: float
    int8_zero_point: int
    int16_scale: float | None = None

    def quantization(self, dtype: DType) -> Quantization | None:
        """None if no kernel fixes it for this type."""
        scale, zero_point = {
            INT8: (self.int8_scale, self.int8_zero_point),
            UINT8: (self.int8_scale, self.int8_zero_point + 128),
            INT16: (self.int16_scale, 0),
        }.get(dtype, (None, 0))
        if scale is None:
            return None
        return Quantization(np.array([scale], FLOAT32), np.array([zero_point], INT64))


class Weights(NamedTuple):
    """One of a node's inputs that holds weights. The positions are among the node's inputs."""

    position: int = 1
    bias: int | None = None
    """Its scale is that of the weights times that of their `input`. A node may leave it out."""
    input: int | None = 0
    """What the weights multiply. None if that is a value inside the operator."""
    axis: int | Callable[[Options], int] = 0

    def channel_axis(self, options: Options) -> int:
        """The axis of the output's channels, each of which may have its own scale. It may be negative."""
        return self.axis if isinstance(self.axis, int) else self.axis(options)


@record(kw_only=True)
class OperatorTraits:
    """What holds for every node of an operator, whatever its types."""

    scale: Scale | FixedScale = Scale.OWN
    weights: tuple[Weights, ...] = ()
    fuses_activation: bool = False
    """Its kernels apply the clamp that the option `fused_activation_function` names."""
    keeps_values: bool = False
    """Its output holds its input's real values in the same order: only the shape or the type changes."""

    @property
    def converts(self) -> bool:
        """It changes only the type or the scale in which values are held."""
        return self.keeps_values and self.scale is Scale.OWN
