"""FULLY_CONNECTED."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from onert_py.base.arrays import FLOAT32, INT16, UINT8, Array, DType
from onert_py.errors import UnsupportedError
from onert_py.graph import Activation, Tensor
from onert_py.graph.rows import same_rows
from onert_py.graph.step import Step
from onert_py.graph.traits import (
    Channels,
    Computes,
    KernelTraits,
    Weights,
    same_params,
)
from onert_py.kernel_data import FullyConnectedParams
from onert_py.ops.decompositions import Decomposer
from onert_py.ops.fused_activation import float_range, quantized_range
from onert_py.ops.layers import weighted_sums as sums
from onert_py.ops.layers.hybrid import ScaledMatrix, WeightFormat, weight_format
from onert_py.ops.layers.weighted_sums import WeightMatrix
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.registry import given_inputs, operator

_SHUFFLED = 1
_SHUFFLED_TILE = (4, 16)


@operator(
    "FULLY_CONNECTED",
    sums.ACTIVATION_TYPES,
    inputs=(2, 3),
    outputs=(1, 2),
    weights=[Weights(bias=2)],
    fuses_activation=True,
)
def configure_fully_connected(node: NodeView) -> Step:
    if node.options.weights_format:
        return _unshuffled(node)
    require(node.output_count == 1, "it cannot have 2 outputs")
    x = node.input(0)
    weights = sums.weights_of(node, x, rank=2)
    channels, depth = weights.shape
    bias = sums.bias_of(node, x, channels)
    keeps_axes = node.options.keep_num_dims
    require(
        x.shape[-1:] == (depth,) if keeps_axes else x.size % depth == 0,
        f"{x} does not suit weights {weights}",
    )
    shape = (*x.shape[:-1], channels) if keeps_axes else (x.size // depth, channels)
    y = node.output(0, shape, *((FLOAT32,) if x.dtype == FLOAT32 else (x.dtype, INT16)))
    inputs, macs = (x, weights, bias), y.size * depth
    activation = node.options.fused_activation_function
    if x.dtype != FLOAT32:
        wide = sums.needs_wide_accumulator(node.options, x, weights, bias)
        wide = wide and sums.suits_wide_accumulator(x, weights, y)
        params = replace(
            dense_quant(
                x, weights, y, wide, activation, float32_product=node.has_float32_products, bias=bias
            ),
            precise_multiplier=weights.dtype == INT16,
        )
        return Step(
            fully_connected_quantized, params, inputs, (y,), macs, prepare=partial(_reshape_weights, x.dtype)
        )
    low, high = float_range(activation)
    params = FullyConnectedParams(float_activation_min=low, float_activation_max=high)
    if weights.dtype == FLOAT32:
        return Step(
            fully_connected_float, params, inputs, (y,), macs, prepare=partial(_reshape_weights, x.dtype)
        )
    form = weight_format(node.options, weights, 0)
    params = replace(params, weights_scales=form.scales, is_channel_wise_quant=sums.is_per_channel(weights))
    return Step(
        fully_connected_hybrid, params, inputs, (y,), macs, prepare=partial(_reshape_hybrid_weights, form)
    )


def _unshuffled(node: NodeView) -> Step:
    """The first converter could store uint8 weights as signed tiles. A second output is working memory."""
    if node.options.weights_format != _SHUFFLED:
        raise UnsupportedError(f"its weights have the format {node.options.weights_format}")
    weights, (rows, columns) = node.input(1, UINT8, rank=2), _SHUFFLED_TILE
    channels, depth = weights.shape
    require(channels % rows == depth % columns == 0, f"its weights, {weights}, do not fill tiles of 4 by 16")
    tiles = node.constant(1).reshape(channels // rows, depth // columns, rows, columns)
    plain = replace(weights, data=tiles.swapaxes(1, 2).reshape(weights.shape) ^ 0x80)
    graph, (x, _, *bias) = Decomposer(node), given_inputs(node)
    keeps_axes = node.options.keep_num_dims
    y = graph.add("FULLY_CONNECTED", x, plain, *bias, like=node.declared_output(0), keep_num_dims=keeps_axes)
    unused = [node.output(1, node.input(0).shape, UINT8)] if node.output_count == 2 else []
    return graph.finish([y, *(replace(each, data=np.zeros(each.shape, UINT8)) for each in unused)])


def dense_quant(
    x: Tensor,
    weights: Tensor,
    y: Tensor,
    wide: bool,
    activation: int = Activation.NONE,
    channel_axis: int = 0,
    float32_product: bool = False,
    bias: Tensor | None = None,
) -> FullyConnectedParams:
    """The params of a quantized matrix product: a dense layer, or one inside another operator."""
    scales, weights_offsets = sums.channel_quantization(weights, channel_axis)
    multipliers, shifts = sums.output_multipliers(
        x, scales, y, wide, float32_product and not sums.is_per_channel(weights)
    )
    low, high = quantized_range(activation, y)
    depth = math.prod(weights.shape[-2:]) // len(scales)
    return FullyConnectedParams(
        input_offset=-x.zero_point,
        weights_offset=int(weights_offsets[0]),
        output_offset=y.zero_point,
        output_multiplier=int(multipliers[0]),
        weights_scales=scales.astype(FLOAT32),
        is_channel_wise_quant=sums.is_per_channel(weights),
        output_shift=int(shifts[0]),
        quantized_activation_min=low,
        quantized_activation_max=high,
        per_channel_output_multiplier=multipliers,
        per_channel_output_shift=shifts,
        per_channel_weights_offset=weights_offsets,
        wide_accumulator=wide,
        saturates=sums.can_wrap(x, weights, bias, channel_axis, depth, shifts, wide),
    )


def _reshape_weights(
    input_type: DType, params: FullyConnectedParams, weights: Array, bias: Array | None
) -> tuple[WeightMatrix]:
    if input_type == FLOAT32:
        return (sums.float_matrix(weights, bias),)
    return (sums.integer_matrix(params, weights, bias, input_type),)


def _reshape_hybrid_weights(
    form: WeightFormat, params: FullyConnectedParams, weights: Array, bias: Array | None
) -> tuple[ScaledMatrix]:
    return (form.matrix(weights, bias),)


_DENSE = KernelTraits[FullyConnectedParams](
    computes=Computes.WEIGHTED_SUM,
    channels=Channels.MIXED,
    rows=lambda step, axis: same_rows(step, axis) if axis < step.outputs[0].rank - 1 else None,
    accumulates=True,
    batched=same_params,
    clamp=lambda params: (params.float_activation_min, params.float_activation_max),
    clamped=lambda params, low, high: replace(params, float_activation_min=low, float_activation_max=high),
)
_HYBRID = KernelTraits[FullyConnectedParams](computes=Computes.WEIGHTED_SUM, batched=same_params)


@_DENSE.declare
def fully_connected_float(params: FullyConnectedParams, x: Array, weights: WeightMatrix, out: Array) -> None:
    total = x.reshape(-1, len(weights.columns)) @ weights.columns + weights.bias
    np.clip(total.reshape(out.shape), params.float_activation_min, params.float_activation_max, out=out)


@_HYBRID.declare
def fully_connected_hybrid(params: FullyConnectedParams, x: Array, weights: ScaledMatrix, out: Array) -> None:
    total = weights.apply(x.reshape(-1, len(weights.columns)))
    np.clip(total.reshape(out.shape), params.float_activation_min, params.float_activation_max, out=out)


@_DENSE.declare
def fully_connected_quantized(
    params: FullyConnectedParams, x: Array, weights: WeightMatrix, out: Array
) -> None:
    rows = x.reshape(-1, len(weights.columns)).astype(weights.columns.dtype)
    sums.requantize(params, rows @ weights.columns, weights.bias, out)
