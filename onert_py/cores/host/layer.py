"""A convolution or dense step, reduced to what the vector kernels need: a number format and plain weights."""

from collections.abc import Callable, Hashable
from enum import Enum
from functools import cached_property

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, INT16, INT32, INT64, UINT8, Array, DType, extremes
from onert_py.base.derived import derived
from onert_py.base.records import record
from onert_py.cores.host import channels
from onert_py.cores.host.channels import OutputRange
from onert_py.cores.host.instruction_sets import InstructionSet
from onert_py.cores.host.staging import Operands
from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.kernel_data import ConvQuant, FloatConv2D, FullyConnectedParams

# This many products of an int16 and a weight of up to 8 bits and a sign fit in 32 bits.
WIDE_DEPTH = 256


class Format(Enum):
    """`Format` in accumulators.h. The value is the kernels' suffix."""

    DOT8 = "dot8"
    DOT16 = "dot16"
    HALVES = "halves"
    WIDE = "wide"
    FLOAT = "float"
    ACC8 = "acc8"
    ACC16 = "acc16"

    @cached_property
    def weight_type(self) -> DType:
        return INT8 if self in (Format.DOT8, Format.ACC8) else FLOAT32 if self is Format.FLOAT else INT16

    @cached_property
    def per_word(self) -> int:
        return 4 // self.weight_type.itemsize


# By whether accumulators have 64 bits, and by the size of an output.
_WIDENED = {(False, 1): Format.DOT16, (False, 2): Format.HALVES, (True, 2): Format.WIDE}


@record(kw_only=True)
class Layer:
    isa: InstructionSet
    format: Format
    x: Tensor
    y: Tensor
    weights: Array
    """[output channel, row, column, input channel], with no zero point."""
    origin: tuple[Array, Hashable]
    """The model's array that they came from, and how."""
    bias: Array
    output: OutputRange
    multipliers: Array | None = None
    shifts: Array | None = None
    flip: int = 0
    """What a byte of input is XORed with to become an operand."""
    zero: int = 0
    """The operand that stands for a real zero."""
    zeros: Tensor | None = None
    """See `Operands`."""

    @property
    def operands(self) -> Operands:
        return Operands(self.isa, self.x, self.format.weight_type.itemsize, self.flip, self.zero, self.zeros)

    @cached_property
    def weight_sums(self) -> Array:
        return np.asarray(self.weights.sum(axis=(1, 2, 3), dtype=INT32))

    @cached_property
    def has_unfit_weights(self) -> bool:
        """Some are -128, and the dot product cannot take that."""
        return self.isa.widens_rows and self.format.weight_type == INT8 and bool(self.weights.min() == -128)

    def packed(self, layout: Hashable, pack: Callable[[], Array]) -> Array:
        """The weights as `pack` lays them out. It is not called if another input shape has them so."""
        source, recipe = self.origin
        return derived(source, (recipe, self.isa.name, self.format.value, layout), pack)

    def kernel(self, name: str) -> str:
        return self.isa.kernel(f"{name}_{self.format.value}")

    def channel_table(
        self, order: Array, operand_zero: int, weight_sums: Array | None = None, may_floor: bool = True
    ) -> Array:
        """The constants of the channels in `order`, whose weights meet operands with that zero.

        `weight_sums` is for outputs that meet only some of their channel's weights. Changing the rounding
        mode is not worth it for a few rows, so their kernels may not round down.
        """
        lanes, bias = self.isa.lanes, self.bias[order]
        if self.multipliers is None or self.shifts is None:
            return channels.float_channels(bias, lanes)
        if operand_zero:
            bias = bias - operand_zero * (
                self.weight_sums[order] if weight_sums is None else weight_sums
            ).astype(INT64)
        factors = bias, self.multipliers[order], self.shifts[order], lanes
        if may_floor and self.isa.floors and self.y.dtype.itemsize == 1:
            return channels.flooring_channels(*factors, self.output)
        return (channels.wide_channels if self.format is Format.WIDE else channels.integer_channels)(*factors)


def layer_of(
    step: Step, isa: InstructionSet, channel_axis: int = 0, may_be_one_row: bool = False
) -> Layer | None:
    """None unless the weights are constant, and the kernels' 32-bit steps are exact for them."""
    (x, filters, bias_tensor), (y,) = step.inputs, step.outputs
    assert x is not None and filters is not None
    if filters.data is None or (bias_tensor and bias_tensor.data is None) or not x.size:
        return None
    weights = filters.data.swapaxes(0, channel_axis) if filters.rank == 4 else filters.data[:, None, None]
    bias = np.zeros(len(weights)) if bias_tensor is None else np.asarray(bias_tensor.data).ravel()
    params: ConvQuant | FloatConv2D | FullyConnectedParams = step.params
    if x.dtype == FLOAT32:
        bias = bias.astype(FLOAT32)
        origin, output = (weights, None), _floats(params)
        return Layer(
            isa=isa, format=Format.FLOAT, x=x, y=y, weights=weights, origin=origin, bias=bias, output=output
        )
    assert not isinstance(params, FloatConv2D)
    if (
        params.saturates
        or weights.dtype == INT16
        or y.dtype.itemsize < x.dtype.itemsize
        or (x.dtype == INT16 and params.input_offset)
    ):
        return None
    stored, offsets = weights, params.per_channel_weights_offset
    if np.count_nonzero(offsets):
        weights = stored + offsets.astype(INT16)[:, None, None, None]
    bias, multipliers = bias.astype(INT64), params.per_channel_output_multiplier
    shifts = params.per_channel_output_shift
    is_small = max(map(abs, extremes(bias))) + (weights[0].size * 255 << 8 * x.dtype.itemsize) < 1 << 29
    if not params.wide_accumulator and (extremes(shifts)[1] > 0 or not is_small):
        largest = np.abs(bias) + (
            np.abs(weights, dtype=INT16).sum(axis=(1, 2, 3), dtype=INT64) << 8 * x.dtype.itemsize
        )
        if not channels.requantize_is_safe(largest, multipliers, shifts):
            return None
    output = OutputRange(
        offset=params.output_offset,
        min=params.quantized_activation_min,
        max=params.quantized_activation_max,
        is_unsigned=y.dtype == UINT8,
    )
    takes_bytes = (
        x.dtype.itemsize == y.dtype.itemsize == 1
        and not (isa.widens_rows and not may_be_one_row)
        and isa.bytes_for(y.size // len(weights), weights) is not None
    )
    # Bytes that are widened are first made unsigned.
    operand = isa.byte_operand if takes_bytes else UINT8 if x.dtype.itemsize == 1 else x.dtype
    flip = 0x80 if operand != x.dtype else 0
    return Layer(
        isa=isa,
        format=Format.DOT8 if takes_bytes else _WIDENED[params.wide_accumulator, y.dtype.itemsize],
        x=x,
        y=y,
        weights=weights,
        origin=(stored, offsets.tobytes()),
        bias=bias,
        output=output,
        multipliers=multipliers,
        shifts=shifts,
        flip=flip,
        zero=-params.input_offset + (flip if operand == UINT8 else -flip),
    )


def _floats(params: ConvQuant | FloatConv2D | FullyConnectedParams) -> OutputRange:
    if isinstance(params, FloatConv2D):
        return OutputRange(float_min=params.activation_min, float_max=params.activation_max)
    assert isinstance(params, FullyConnectedParams)
    return OutputRange(float_min=params.float_activation_min, float_max=params.float_activation_max)
