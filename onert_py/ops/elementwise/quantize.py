"""QUANTIZE, DEQUANTIZE and FAKE_QUANT."""

from contextlib import suppress

import numpy as np

from onert_py.base import fixedpoint
from onert_py.base.arrays import FLOAT16, FLOAT32, INT8, INT16, INT32, INT64, UINT8, Array
from onert_py.base.c_fields import F32, I32
from onert_py.base.fixedpoint import Multiplier, round_half_away
from onert_py.base.records import record
from onert_py.errors import ModelError
from onert_py.formats.tensors import PACKED_BITS
from onert_py.graph import Tensor
from onert_py.graph.step import Step, elementwise
from onert_py.graph.traits import KernelTraits
from onert_py.kernel_data import QuantizationParams
from onert_py.ops.copies import view_step
from onert_py.ops.decompositions import Decomposer, reformatted
from onert_py.ops.elementwise.cast import cast
from onert_py.ops.elementwise.lookup import unary
from onert_py.ops.elementwise.real_functions import input_and_output, quantization_of
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.overflow import Overflows, checked_factor, reach
from onert_py.ops.registry import operator
from onert_py.ops.through_float import float_or_through_float

_QUANTIZED_TYPES = (INT8, UINT8, INT16, INT32)


@record(eq=True, kw_only=True)
class RequantizeParams:
    input_offset: I32
    output_multiplier: I32
    output_shift: I32
    output_offset: I32
    quantized_activation_min: I32
    quantized_activation_max: I32


@record(eq=True)
class Scaling:
    """A tensor's scales and zero points, shaped to broadcast against it."""

    scales: Array
    zero_points: Array

    @classmethod
    def of(cls, tensor: Tensor) -> "Scaling":
        quantization = tensor.quantization
        if quantization is None:
            raise ModelError(f"tensor {tensor.name!r} is {tensor.dtype} but has no scale")
        shape: tuple[int, ...] = ()
        if quantization.is_per_channel:
            axis, count = quantization.axis, quantization.scales.size
            require(tensor.shape[axis : axis + 1] == (count,), f"{tensor} has {count} scales for axis {axis}")
            shape = (count,) + (1,) * (tensor.rank - axis - 1)
        return cls(quantization.scales.reshape(shape), quantization.zero_points.reshape(shape))


@record(eq=True)
class ChannelQuantizeParams:
    scaling: Scaling
    value_range: tuple[int, int]


@record(eq=True, kw_only=True)
class FakeQuantParams:
    nudged_min: F32
    nudged_max: F32
    scale: F32
    inverse_scale: F32


def _is_per_channel(tensor: Tensor) -> bool:
    return tensor.quantization is not None and tensor.quantization.is_per_channel


def _value_range(tensor: Tensor) -> tuple[int, int]:
    """The lowest and highest value. A packed type has fewer than the bytes that hold it here."""
    bits = PACKED_BITS.get(tensor.stored_type, 8 * tensor.dtype.itemsize)
    low = -(1 << bits >> 1) if tensor.dtype.kind == "i" else 0
    return low, low + (1 << bits) - 1


@operator("QUANTIZE", (FLOAT32, *_QUANTIZED_TYPES), quantized="raw", keeps_values=True)
def configure_quantize(node: NodeView) -> Step:
    x = node.input(0)
    y = node.output(0, x.shape, *_QUANTIZED_TYPES)
    if x.dtype != FLOAT32:
        with suppress(Overflows):
            if not (_is_per_channel(x) or _is_per_channel(y)):
                return unary(requantize, requantize_params(x, y, x.scale / y.scale), x, y)
        graph = Decomposer(node)
        real = graph.add("DEQUANTIZE", x, like=reformatted(x, FLOAT32))
        return graph.finish([graph.add("QUANTIZE", real, like=y)])
    if _is_per_channel(y) or y.stored_type in PACKED_BITS:
        scaling = Scaling.of(y)
        require(scaling.scales.all(), "its output has a scale of zero")
        return elementwise(quantize_channels, ChannelQuantizeParams(scaling, _value_range(y)), (x,), y)
    return elementwise(quantize, quantization_of(y), (x,), y)


def requantize_params(
    x: Tensor, y: Tensor, ratio: float, value_range: tuple[int, int] | None = None
) -> RequantizeParams:
    """For a kernel that requantizes the input's quantized values themselves."""
    return requantization_params(x, y, checked_factor(ratio, reach(x), y), value_range)


def requantization_params(
    x: Tensor, y: Tensor, ratio: float, value_range: tuple[int, int] | None = None
) -> RequantizeParams:
    factor = Multiplier.from_real(ratio)
    low, high = value_range or _value_range(y)
    return RequantizeParams(
        input_offset=-x.zero_point,
        output_multiplier=factor.multiplier,
        output_shift=factor.shift,
        output_offset=y.zero_point,
        quantized_activation_min=low,
        quantized_activation_max=high,
    )


@KernelTraits[QuantizationParams](can_be_tabulated=True).declare
def quantize(params: QuantizationParams, x: Array, out: Array) -> None:
    out[...] = fixedpoint.quantize(x, params.scale, params.zero_point, out.dtype)


def quantize_channels(params: ChannelQuantizeParams, x: Array, out: Array) -> None:
    quantized = fixedpoint.quantize(x, params.scaling.scales, params.scaling.zero_points, out.dtype)
    out[...] = np.clip(quantized, *params.value_range)


def requantize(params: RequantizeParams, x: Array, out: Array) -> None:
    centred = x.astype(INT64) + params.input_offset
    quantized = (
        fixedpoint.requantize(centred, params.output_multiplier, params.output_shift) + params.output_offset
    )
    out[...] = np.clip(quantized, params.quantized_activation_min, params.quantized_activation_max)


@operator("DEQUANTIZE", (*_QUANTIZED_TYPES, INT64, FLOAT16, FLOAT32), quantized="raw", keeps_values=True)
def configure_dequantize(node: NodeView) -> Step:
    x = node.input(0)
    y = node.output(0, x.shape, FLOAT32)
    if x.dtype == FLOAT32:
        # The loader has applied scales that go by block.
        return view_step(x, y)
    if x.dtype == FLOAT16:
        return elementwise(cast, None, (x,), y)
    if _is_per_channel(x):
        return elementwise(dequantize_channels, Scaling.of(x), (x,), y)
    return unary(dequantize, quantization_of(x), x, y)


def dequantize(params: QuantizationParams, x: Array, out: Array) -> None:
    out[...] = fixedpoint.dequantize(x, params.scale, params.zero_point)


def dequantize_channels(params: Scaling, x: Array, out: Array) -> None:
    out[...] = fixedpoint.dequantize(x, params.scales, params.zero_points)


@operator("FAKE_QUANT", (FLOAT32, INT8, UINT8, INT16))
def configure_fake_quant(node: NodeView) -> Step:
    x, y = input_and_output(node)
    bits, low, high = node.options.num_bits, np.float32(node.options.min), np.float32(node.options.max)
    require(2 <= bits <= 16, f"its num_bits must be from 2 to 16, but is {bits}")
    first_value, last_value = int(node.options.narrow_range), (1 << bits) - 1
    with np.errstate(all="ignore"):
        scale = (high - low) / (last_value - first_value)
        require(0 < scale < np.inf, f"its range, {low:g} to {high:g}, is empty or not finite")
        # The range moves so that zero falls on a quantized value.
        zero_point = round_half_away(np.clip(first_value - low / scale, first_value, last_value))
        params = FakeQuantParams(
            nudged_min=float((first_value - zero_point) * scale),
            nudged_max=float((last_value - zero_point) * scale),
            scale=float(scale),
            inverse_scale=float(1 / scale),
        )
    return float_or_through_float(elementwise(fake_quant, params, (x,), y))


def fake_quant(params: FakeQuantParams, x: Array, out: Array) -> None:
    above_min = np.clip(x, params.nudged_min, params.nudged_max) - params.nudged_min
    out[...] = round_half_away(above_min * params.inverse_scale) * params.scale + params.nudged_min
