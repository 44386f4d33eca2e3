"""A layer as the vector kernels see it: with an instruction set and a number format."""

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
from onert_py.kernel_data import FloatConv2D
from onert_py.kernels.layer import Layer, LayerStep, describe_layer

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
class VectorLayer(Layer):
    isa: InstructionSet
    format: Format
    origin: tuple[Array, Hashable]
    """The model's array that the weights came from, and how."""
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
    def output(self) -> OutputRange:
        return OutputRange(
            offset=self.requantization.output_offset,
            clamp=self.requantization.clamp,
            is_unsigned=self.y.dtype == UINT8,
            float_clamp=self.float_clamp,
        )

    @cached_property
    def weight_sums(self) -> Array:
        return np.asarray(self.weights.sum(axis=(1, 2), dtype=INT32))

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
        if self.y.dtype == FLOAT32:
            return channels.float_channels(bias, lanes)
        if operand_zero:
            bias = bias - operand_zero * (
                self.weight_sums[order] if weight_sums is None else weight_sums
            ).astype(INT64)
        factors = bias, self.requantization.multipliers[order], self.requantization.shifts[order], lanes
        if may_floor and self.isa.floors and self.y.dtype.itemsize == 1:
            return channels.flooring_channels(*factors, self.output)
        return (channels.wide_channels if self.format is Format.WIDE else channels.integer_channels)(*factors)


def vector_layer(step: LayerStep, isa: InstructionSet, may_be_one_row: bool = False) -> VectorLayer | None:
    """None unless the weights are constant, and the kernels' 32-bit steps are exact for them."""
    if (layer := describe_layer(step)) is None or not layer.x.size:
        return None
    x, y, stored = layer.x, layer.y, np.asarray(step.operands[1].data)
    if x.dtype == FLOAT32:
        return VectorLayer(**vars(layer), isa=isa, format=Format.FLOAT, origin=(stored, step.kernel))
    assert not isinstance(step.params, FloatConv2D)
    if not _is_exact(layer):
        return None
    takes_bytes = (
        x.dtype.itemsize == y.dtype.itemsize == 1
        and not (isa.widens_rows and not may_be_one_row)
        and isa.bytes_for(layer.pixels, layer.weights) is not None
    )
    # Bytes that are widened are first made unsigned.
    operand = isa.byte_operand if takes_bytes else UINT8 if x.dtype.itemsize == 1 else x.dtype
    flip = 0x80 if operand != x.dtype else 0
    return VectorLayer(
        **vars(layer),
        isa=isa,
        format=Format.DOT8
        if takes_bytes
        else _WIDENED[layer.requantization.wide_accumulator, y.dtype.itemsize],
        origin=(stored, (step.kernel, step.params.per_channel_weights_offset.tobytes())),
        flip=flip,
        zero=layer.input_zero_point + (flip if operand == UINT8 else -flip),
    )


def _is_exact(layer: Layer) -> bool:
    size, requantization = layer.x.dtype.itemsize, layer.requantization
    if layer.saturates or layer.weight_bits > 8 or layer.y.dtype.itemsize < size:
        return False
    if size == 2 and layer.input_zero_point:
        return False
    is_small = max(map(abs, extremes(layer.bias))) + (layer.weights[0].size * 255 << 8 * size) < 1 << 29
    if requantization.wide_accumulator or (is_small and extremes(requantization.shifts)[1] <= 0):
        return True
    products = np.abs(layer.weights, dtype=INT16).sum(axis=(1, 2), dtype=INT64) << 8 * size
    largest = np.abs(layer.bias) + products
    return channels.requantize_is_safe(largest, requantization.multipliers, requantization.shifts)
