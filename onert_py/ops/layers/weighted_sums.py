"""What convolutions and dense layers share: operand checks, weights as a matrix, and requantization."""

from typing import NamedTuple, TypeAlias

import numpy as np

from onert_py.base import fixedpoint
from onert_py.base.arrays import (
    FLOAT32,
    FLOAT64,
    INT8,
    INT16,
    INT32,
    INT64,
    UINT8,
    Array,
    DType,
    extremes,
    lowest_and_highest,
)
from onert_py.base.fixedpoint import (
    INT32_MAX,
    WIDEST_SUM,
    quantize_multipliers,
    requantize_precisely,
    requantize_unbounded,
    requantize_wide,
    round_half_away,
)
from onert_py.errors import ModelError, UnsupportedError
from onert_py.graph import Options, Tensor, invented
from onert_py.kernel_data import ConvQuant, FullyConnectedParams
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.overflow import SATURATING_FACTOR, Overflows, centred_rows, product_bounds, reach, wraps

SumParams: TypeAlias = ConvQuant | FullyConnectedParams

ACTIVATION_TYPES = (FLOAT32, INT8, UINT8, INT16)
_WEIGHT_TYPES = {
    FLOAT32: (FLOAT32, INT8, UINT8, INT16),
    INT8: (INT8,),
    UINT8: (UINT8,),
    INT16: (INT8, UINT8, INT16),
}
BIAS_TYPES = {FLOAT32: (FLOAT32,), INT8: (INT32,), UINT8: (INT32,), INT16: (INT16, INT32, INT64)}
_SCHEMA_INT32 = 2
_SAME_SCALE, _NEAR_SCALE = 1e-5, 0.02
_GAP_THAT_TFLM_TAKES = 0.02
_LARGEST_WIDE_FACTOR = 2**14 - 1
_LARGEST_BIAS = 1 << 62


def weights_of(node: NodeView, x: Tensor, rank: int, position: int = 1) -> Tensor:
    weights = node.input(position, *_WEIGHT_TYPES[x.dtype], rank=rank)
    if not weights.size:
        raise ModelError(f"its weights, {weights}, are empty")
    return weights


def largest_sums(x: Tensor, weights: Tensor, bias: Array | None, channel_axis: int, depth: int) -> Array:
    """For each channel, the largest magnitude that any input gives its accumulator, in double."""
    terms = 0.0 if bias is None else bias.ravel().astype(FLOAT64)
    if weights.data is None or depth * weights.shape[channel_axis] != weights.size:
        return np.asarray(np.abs(terms) + float(depth * reach(x) * _weights_reach(weights)))
    return np.asarray(np.abs(product_bounds(x, centred_rows(weights, channel_axis)) + terms).max(axis=0))


def _weights_reach(weights: Tensor) -> int:
    assert weights.quantization is not None
    (lowest, highest), zeros = lowest_and_highest(weights.dtype), extremes(weights.quantization.zero_points)
    return int(max(highest - zeros[0], zeros[1] - lowest))


def can_wrap(
    x: Tensor, weights: Tensor, bias: Tensor | None, channel_axis: int, depth: int, shifts: Array, wide: bool
) -> bool:
    """Whether some input wraps TFLM's arithmetic round."""
    terms = None if bias is None else bias.data
    if bias is not None and terms is None:
        return True
    largest_bias = 0 if terms is None else max(map(abs, extremes(terms)))
    # This settles nearly every layer, without reading its weights.
    roughly = largest_bias + depth * reach(x) * _weights_reach(weights)
    if roughly << max(extremes(shifts)[1], 0) <= INT32_MAX:
        return False
    return wraps(largest_sums(x, weights, terms, channel_axis, depth), shifts, wide)


def suits_wide_accumulator(x: Tensor, weights: Tensor, y: Tensor) -> bool:
    """Whether `requantize_wide` can apply its factors. TFLM aborts on far smaller ones."""
    scales = weights.quantization.scales if weights.quantization else np.zeros(1)
    return bool(x.scale * extremes(scales)[1] / y.scale <= _LARGEST_WIDE_FACTOR)


def bias_of(node: NodeView, x: Tensor, channels: int, position: int = 2) -> Tensor | None:
    bias = node.optional_input(position, *BIAS_TYPES[x.dtype])
    if bias is not None and bias.size != channels:
        raise ModelError(f"its bias is {bias}, but it has {channels} output channels")
    weights = node.input(1).quantization
    if x.dtype == FLOAT32 or weights is None or weights.scales.size not in (1, channels):
        return bias
    return on_product_scale(node, bias, x.scale * weights.scales.astype(FLOAT64))


def on_product_scale(node: NodeView, bias: Tensor | None, product_scales: Array) -> Tensor | None:
    """A bias is added to sums of products as it is. One with a scale of its own is brought to theirs."""
    if not (bias and bias.quantization and _has_no_zero(bias.quantization.scales, product_scales)):
        return bias
    if bias.rank > 1 and bias.quantization.scales.size not in (1, bias.size):
        raise UnsupportedError(f"its bias, {bias}, has {bias.quantization.scales.size} scales")
    scales, zero_points = bias.quantization.scales, bias.quantization.zero_points
    gaps, step = np.abs(scales - product_scales), node.declared_output(0).scale
    is_centred = not np.count_nonzero(zero_points)
    if is_centred and not np.count_nonzero(gaps > _SAME_SCALE * product_scales):
        return bias
    if is_centred and gaps.max() <= _GAP_THAT_TFLM_TAKES * step:
        # The converter gives all steps of an unrolled layer one bias, and every runtime adds it as it is.
        is_shared = sum(bias.index in other.inputs for other in node.subgraph.nodes) > 1
        if is_shared or (gaps <= _NEAR_SCALE * product_scales).all():
            return bias
    if bias.data is None:
        raise UnsupportedError("its bias is computed, and has a scale of its own")
    quantized = round_half_away((bias.data.ravel().astype(FLOAT64) - zero_points) * scales / product_scales)
    # Below half a step, TFLM's result is as fair.
    if np.abs((quantized - bias.data.ravel()) * product_scales).max() < step / 2:
        return bias
    if np.abs(quantized).max() >= min(np.iinfo(bias.dtype).max, WIDEST_SUM):
        raise Overflows("its bias does not fit the scale of its products")
    return invented(bias.dtype, quantized.shape, quantized.astype(bias.dtype))


def _has_no_zero(first: Array, second: Array) -> bool:
    return int(np.count_nonzero(first) + np.count_nonzero(second)) == first.size + second.size


def channel_quantization(weights: Tensor, axis: int) -> tuple[Array, Array]:
    """Each output channel's scale, in double, and its weights offset."""
    quantization = weights.quantization
    if quantization is None:
        raise ModelError(f"its weights are {weights.dtype} but have no scale")
    if quantization.is_per_channel and quantization.axis != axis:
        raise UnsupportedError(f"its weights have scales along axis {quantization.axis}, not axis {axis}")
    channels = weights.shape[axis]
    scales, offsets = quantization.scales.astype(FLOAT64), (-quantization.zero_points).astype(INT32)
    return (
        (scales, offsets)
        if quantization.is_per_channel
        else (scales.repeat(channels), offsets.repeat(channels))
    )


def is_per_channel(weights: Tensor) -> bool:
    return weights.quantization is not None and weights.quantization.is_per_channel


def needs_wide_accumulator(options: Options, x: Tensor, weights: Tensor, bias: Tensor | None) -> bool:
    """16-bit inputs are summed in 64 bits, unless int8 weights come with an int32 bias or bias type."""
    narrow_bias = options.quantized_bias_type == _SCHEMA_INT32 if bias is None else bias.dtype == INT32
    return x.dtype == INT16 and not (weights.dtype == INT8 and narrow_bias)


def output_multipliers(
    x: Tensor, weight_scales: Array, y: Tensor, wide: bool, float32_products: bool = False
) -> tuple[Array, Array]:
    products = x.scale * weight_scales
    if x.dtype == UINT8 or float32_products:
        # LiteRT's uint8 kernels round this product to float32. The TFLM wheel keeps every product in double.
        products = products.astype(FLOAT32).astype(FLOAT64)
    factors = np.minimum(products / y.scale, SATURATING_FACTOR**y.dtype.itemsize)
    multipliers, shifts = quantize_multipliers(factors)
    require(
        not wide or extremes(shifts)[1] < 15, "its scales give a factor too large for a 64-bit accumulator"
    )
    return multipliers, shifts


class WeightMatrix(NamedTuple):
    """Weights reshaped once for a matrix product."""

    columns: Array
    """[depth, output channels], with zero points removed, in a type that BLAS sums exactly."""
    bias: Array
    """Per output channel, with the input's zero point folded in, so that raw values can be multiplied."""


def float_matrix(rows: Array, bias: Array | None) -> WeightMatrix:
    """`rows` is [output channels, depth]."""
    return WeightMatrix(
        np.ascontiguousarray(rows.T), np.zeros(len(rows), FLOAT32) if bias is None else bias.ravel()
    )


def integer_matrix(params: SumParams, rows: Array, bias: Array | None, input_type: DType) -> WeightMatrix:
    centred = rows.astype(INT32) + params.per_channel_weights_offset[:, None]
    largest_sum = int(np.abs(centred).sum(axis=1, dtype=INT64).max()) << 8 * input_type.itemsize
    columns = np.ascontiguousarray(centred.T, exact_sum_type(largest_sum))
    return WeightMatrix(columns, folded_bias(params, centred, bias))


def folded_bias(params: SumParams, centred_rows: Array, bias: Array | None) -> Array:
    """The int64 bias that makes sums over raw input values equal sums over centred ones."""
    offsets: Array = params.input_offset * centred_rows.sum(axis=1, dtype=INT64)
    return offsets if bias is None else offsets + wide_bias(bias)


def wide_bias(bias: Array) -> Array:
    """As int64, with room for the products. A bias that this halves saturates its channel anyway."""
    return (
        np.clip(bias.ravel(), -_LARGEST_BIAS, _LARGEST_BIAS)
        if bias.dtype == INT64
        else bias.ravel().astype(INT64)
    )


def exact_sum_type(largest_sum: int) -> DType:
    """The fastest type in which every partial sum, in any order, is an exact integer."""
    return FLOAT32 if largest_sum <= 1 << 24 else FLOAT64 if largest_sum <= 1 << 53 else INT64


def requantize(params: SumParams, acc: Array, bias: Array, out: Array) -> None:
    """Turn exact accumulators [..., output channels] into output values."""
    totals = acc.astype(INT64) + bias
    if params.wide_accumulator:
        scale = requantize_precisely if params.precise_multiplier else requantize_wide
        totals = np.clip(totals, -WIDEST_SUM, WIDEST_SUM - 1) if params.saturates else totals
    else:
        scale = requantize_unbounded if params.saturates else fixedpoint.requantize
    scaled = scale(totals, params.per_channel_output_multiplier, params.per_channel_output_shift)
    quantized = np.clip(
        scaled + params.output_offset, params.quantized_activation_min, params.quantized_activation_max
    )
    out[...] = quantized.reshape(out.shape)
