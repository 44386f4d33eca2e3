"""CONV_2D and DEPTHWISE_CONV_2D."""

from dataclasses import replace

import numpy as np

from onert_py.base.arrays import FLOAT32, INT16, Array, Shape
from onert_py.errors import ModelError
from onert_py.graph import Options, Tensor
from onert_py.graph.rows import window_rows
from onert_py.graph.step import Step
from onert_py.graph.traits import Channels, Computes, KernelTraits, Weights, same_params
from onert_py.graph.windows import Axis, Window, check_window_memory, sweep
from onert_py.kernel_data import ConvQuant, FloatConv2D
from onert_py.ops.layers import weighted_sums as sums
from onert_py.ops.layers.conv_layer import ConvNode, ConvParams
from onert_py.ops.layers.hybrid import ScaledMatrix
from onert_py.ops.layers.weighted_sums import WeightMatrix
from onert_py.ops.node_view import NodeView
from onert_py.ops.registry import operator


@operator("CONV_2D", sums.ACTIVATION_TYPES, inputs=(2, 3), weights=[Weights(bias=2)], fuses_activation=True)
def configure_conv_2d(node: NodeView) -> Step:
    x = node.input(0, rank=4)
    weights = sums.weights_of(node, x, rank=4)
    channels, _, _, group_depth = weights.shape
    groups, leftover = divmod(x.shape[3], group_depth)
    _require_fit(groups and not leftover and channels % groups == 0, weights, x)
    layer = _layer(node, x, weights, is_depthwise=False)
    if x.dtype != FLOAT32:
        wide = sums.needs_wide_accumulator(node.options, x, weights, layer.bias)
        return layer.quantized_step(conv_2d_quantized, wide)
    if weights.dtype == FLOAT32:
        return layer.float_step(conv_2d_float)
    # LiteRT's kernel for one group and one scale is the only one that rounds its input symmetrically.
    scales, _ = sums.channel_quantization(weights, 0)
    return layer.hybrid_step(conv_2d_hybrid, asymmetric=groups > 1 or bool(np.ptp(scales)))


@operator(
    "DEPTHWISE_CONV_2D",
    sums.ACTIVATION_TYPES,
    inputs=(2, 3),
    weights=[Weights(bias=2, axis=3)],
    fuses_activation=True,
)
def configure_depthwise_conv_2d(node: NodeView) -> Step:
    x = node.input(0, rank=4)
    weights = sums.weights_of(node, x, rank=4)
    _require_fit(weights.shape[0] == 1 and x.shape[3] and weights.shape[3] % x.shape[3] == 0, weights, x)
    layer = _layer(node, x, weights, is_depthwise=True)
    if x.dtype != FLOAT32:
        return layer.quantized_step(depthwise_quantized, wide=x.dtype == INT16)
    if weights.dtype == FLOAT32:
        return layer.float_step(depthwise_float)
    return layer.hybrid_step(depthwise_hybrid, asymmetric=True)


def _require_fit(fits: object, weights: Tensor, x: Tensor) -> None:
    if not fits:
        raise ModelError(f"its filter {weights} does not suit {x}")


def convolution_axes(options: Options, x: Tensor, weights: Tensor) -> tuple[Axis, Axis]:
    return (
        sweep(x.shape[1], weights.shape[1], options.stride_h, options.dilation_h_factor, options.padding),
        sweep(x.shape[2], weights.shape[2], options.stride_w, options.dilation_w_factor, options.padding),
    )


def _layer(node: NodeView, x: Tensor, weights: Tensor, is_depthwise: bool) -> ConvNode:
    options, channel_axis = node.options, 3 if is_depthwise else 0
    channels, (rows, columns) = weights.shape[channel_axis], convolution_axes(options, x, weights)
    copied_taps = 0 if is_depthwise else rows.taps * columns.taps
    work = check_window_memory(node.context.limits, x, (rows, columns), copied_taps)
    y = node.output(0, (x.shape[0], rows.positions, columns.positions, channels), x.dtype)
    return ConvNode(
        options=options,
        float32_products=node.has_float32_products,
        x=x,
        weights=weights,
        bias=sums.bias_of(node, x, channels),
        y=y,
        macs=y.size * weights.size // channels,
        other_work=work,
        rows=rows,
        columns=columns,
        channel_axis=channel_axis,
    )


_FLOAT = KernelTraits[FloatConv2D](
    computes=Computes.WEIGHTED_SUM,
    channels=Channels.MIXED,
    has_window=True,
    pads_with=lambda params: 0,
    rows=window_rows,
    batched=same_params,
    clamp=lambda params: (params.activation_min, params.activation_max),
    clamped=lambda params, low, high: replace(params, activation_min=low, activation_max=high),
)
# It rounds its input by the range of the whole image, to which every row and channel contributes.
_HYBRID = replace(_FLOAT, channels=None, rows=None, clamp=None)
_QUANTIZED = KernelTraits[ConvQuant](
    computes=Computes.WEIGHTED_SUM,
    channels=Channels.MIXED,
    has_window=True,
    pads_with=lambda params: -params.input_offset,
    rows=window_rows,
    batched=same_params,
)
_DEPTHWISE_FLOAT = replace(_FLOAT, channels=Channels.APART, weights_axis=3)
_DEPTHWISE_HYBRID = replace(_HYBRID, weights_axis=3)
_DEPTHWISE_QUANTIZED = replace(_QUANTIZED, channels=Channels.APART, weights_axis=3)


@_FLOAT.declare
def conv_2d_float(params: FloatConv2D, x: Array, weights: WeightMatrix, out: Array) -> None:
    total = _convolve(_patches(params, x, out.shape, 0), weights.columns)
    np.clip(total + weights.bias, params.activation_min, params.activation_max, out=out)


@_HYBRID.declare
def conv_2d_hybrid(params: FloatConv2D, x: Array, weights: ScaledMatrix, out: Array) -> None:
    total = weights.apply(x, lambda image, columns: _convolve(_patches(params, image, out.shape, 0), columns))
    np.clip(total, params.activation_min, params.activation_max, out=out)


@_QUANTIZED.declare
def conv_2d_quantized(params: ConvQuant, x: Array, weights: WeightMatrix, out: Array) -> None:
    patches = _patches(params, x.astype(weights.columns.dtype), out.shape, -params.input_offset)
    sums.requantize(params, _convolve(patches, weights.columns), weights.bias, out)


@_DEPTHWISE_FLOAT.declare
def depthwise_float(params: FloatConv2D, x: Array, weights: WeightMatrix, out: Array) -> None:
    total = _convolve_each_channel(params, _patches(params, x, out.shape, 0), weights.columns)
    np.clip(total + weights.bias, params.activation_min, params.activation_max, out=out)


@_DEPTHWISE_HYBRID.declare
def depthwise_hybrid(params: FloatConv2D, x: Array, weights: ScaledMatrix, out: Array) -> None:
    total = weights.apply(
        x,
        lambda image, columns: _convolve_each_channel(params, _patches(params, image, out.shape, 0), columns),
    )
    np.clip(total, params.activation_min, params.activation_max, out=out)


@_DEPTHWISE_QUANTIZED.declare
def depthwise_quantized(params: ConvQuant, x: Array, weights: WeightMatrix, out: Array) -> None:
    patches = _patches(params, x.astype(weights.columns.dtype), out.shape, -params.input_offset)
    sums.requantize(params, _convolve_each_channel(params, patches, weights.columns), weights.bias, out)


def _patches(params: ConvParams, x: Array, output_shape: Shape, zero: int) -> Array:
    return Window.of(params, x.shape, output_shape).patches(x, zero)


def _convolve(patches: Array, columns: Array) -> Array:
    """im2col, then one matrix product per group of channels."""
    *places, filter_h, filter_w, input_channels = patches.shape
    depth, channels = columns.shape
    groups = filter_h * filter_w * input_channels // depth
    by_group = patches.reshape(*patches.shape[:-1], groups, input_channels // groups)
    rows = np.moveaxis(by_group, -2, 0).reshape(groups, -1, depth)
    products: Array = rows @ columns.reshape(depth, groups, -1).swapaxes(0, 1)
    return products.swapaxes(0, 1).reshape(*places, channels)


def _convolve_each_channel(params: ConvParams, patches: Array, columns: Array) -> Array:
    taps = columns.reshape(params.filter_h, params.filter_w, -1, params.depth_multiplier)
    total: Array = np.einsum("nyxhwc,hwcm->nyxcm", patches, taps)
    return total.reshape(*total.shape[:3], columns.shape[1])
