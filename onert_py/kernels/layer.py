"""A convolution or a dense layer, described once for the portable kernels and for every core's.

A dense layer is a 1x1 convolution over its input's rows. A depthwise one has a group for each input channel.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

import numpy as np

from onert_py.base.arrays import FLOAT32, INT32, INT64, Array
from onert_py.base.c_fields import I32
from onert_py.base.records import record
from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.kernel_data import FloatConv2D, FullyConnectedParams
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import KernelLowering
from onert_py.kernels.overlap import Axis, window_overlap_offset
from onert_py.kernels.target import Target
from onert_py.ops.layers.convolution import (
    conv_2d_float,
    conv_2d_quantized,
    depthwise_float,
    depthwise_quantized,
)
from onert_py.ops.layers.fully_connected import fully_connected_float, fully_connected_quantized
from onert_py.ops.layers.weighted_sums import wide_bias

DEPTHWISE_KERNELS = depthwise_float, depthwise_quantized
LAYER_KERNELS = (
    conv_2d_float,
    conv_2d_quantized,
    *DEPTHWISE_KERNELS,
    fully_connected_float,
    fully_connected_quantized,
)


@dataclass(frozen=True, kw_only=True)
class LayerWindow:
    input_h: I32
    input_w: I32
    output_h: I32
    output_w: I32
    filter_h: I32 = 1
    filter_w: I32 = 1
    stride_h: I32 = 1
    stride_w: I32 = 1
    dilation_h: I32 = 1
    dilation_w: I32 = 1
    pad_h: I32 = 0
    pad_w: I32 = 0


@record(kw_only=True)
class Layer:
    x: Tensor
    y: Tensor
    window: LayerWindow
    groups: int
    filters: Array
    """[output channel, tap, input channel of its group]. Integers are less their zero point."""
    bias: Array
    """float32, or int64 for sums over inputs that are less their zero point."""
    params: Any
    """The step's own. Those of an integer layer are `SumParams`."""

    @property
    def channels(self) -> int:
        return len(self.filters)

    @property
    def group_channels(self) -> int:
        return self.channels // self.groups

    @property
    def taps(self) -> int:
        return int(self.filters.shape[1])

    @property
    def group_depth(self) -> int:
        return int(self.filters.shape[2])

    @property
    def pixels(self) -> int:
        """Those of the output, over the whole batch."""
        return self.y.size // self.channels

    @property
    def is_depthwise(self) -> bool:
        """Each output channel reads one input channel, and the depth multiplier is 1."""
        return self.group_depth == self.group_channels == 1

    @property
    def input_zero_point(self) -> int:
        return 0 if self.x.dtype == FLOAT32 else -int(self.params.input_offset)

    @property
    def saturates(self) -> bool:
        """Some input would wrap TFLM's arithmetic round. Only the portable kernels are right for it."""
        return self.x.dtype != FLOAT32 and self.params.saturates

    @property
    def float_range(self) -> tuple[float, float]:
        return float_range_of(self.params)

    @property
    def im2col_is_the_input(self) -> bool:
        """Whether the im2col rows, one after another, have the very bytes of the input."""
        window = self.window
        image, taps = (window.input_h, window.input_w), (window.filter_h, window.filter_w)
        positions = window.output_h, window.output_w
        if self.groups > 1 or window.pad_h or window.pad_w:
            return False
        if taps == (1, 1):
            strides = window.stride_h, window.stride_w
            return positions == image and all(1 in axis for axis in zip(image, strides, strict=True))
        return (window.dilation_h, window.dilation_w) == (1, 1) and taps == image and positions == (1, 1)

    def folded_bias(self, quantized_zero: int | None = None) -> Array:
        """The int64 bias for sums over raw values, or over inputs in which `quantized_zero` stands for 0."""
        zero = self.input_zero_point if quantized_zero is None else quantized_zero
        folded: Array = self.bias - zero * self.filters.sum(axis=(1, 2), dtype=INT64)
        return folded

    def overlap_offset(self, read_first: int) -> int:
        """That of a kernel that goes in raster order, and reads so many windows before it writes."""
        window = self.window
        rows = Axis(window.input_h, window.output_h, window.stride_h, window.pad_h)
        columns = Axis(window.input_w, window.output_w, window.stride_w, window.pad_w)
        images = self.pixels // (window.output_h * window.output_w)
        return window_overlap_offset(self.x, self.y, images, rows, columns, read_first)


def describe_layer(step: Step) -> Layer | None:
    """For a step of one of `LAYER_KERNELS`. None unless its weights and its bias are constant."""
    (x, weights, bias), (y,), params = step.inputs, step.outputs, step.params
    if x is None or weights is None or weights.data is None or (bias is not None and bias.data is None):
        return None
    if isinstance(params, FullyConnectedParams):
        channels, depth = weights.shape
        filters, groups = weights.data.reshape(channels, 1, depth), 1
    else:
        by_channel = np.moveaxis(weights.data, 3 if step.kernel in DEPTHWISE_KERNELS else 0, 0)
        filters = by_channel.reshape(y.shape[3], params.filter_h * params.filter_w, -1)
        groups = x.shape[3] // filters.shape[2]
    if x.dtype != FLOAT32 and params.per_channel_weights_offset.any():
        filters = filters.astype(INT32) + params.per_channel_weights_offset[:, None, None]
    terms = np.zeros(len(filters)) if bias is None else np.ravel(np.asarray(bias.data))
    terms = terms.astype(FLOAT32) if x.dtype == FLOAT32 else wide_bias(terms)
    return Layer(x=x, y=y, window=window_of(step), groups=groups, filters=filters, bias=terms, params=params)


def lowers_layers(lowering: Callable[[Layer, Target], Lowered | None]) -> KernelLowering:
    """Make a function the lowering of convolutions, depthwise and dense layers with constant weights.

    It is not given those that saturate.
    """

    @wraps(lowering)
    def of_step(step: Step, target: Target) -> Lowered | None:
        layer = describe_layer(step)
        return None if layer is None or layer.saturates else lowering(layer, target)

    return KernelLowering(of_step, LAYER_KERNELS)


def float_range_of(params: FullyConnectedParams | FloatConv2D) -> tuple[float, float]:
    if isinstance(params, FullyConnectedParams):
        return params.float_activation_min, params.float_activation_max
    return params.activation_min, params.activation_max


def window_of(step: Step) -> LayerWindow:
    (x, weights, _), (y,), params = step.inputs, step.outputs, step.params
    assert x is not None and weights is not None
    if isinstance(params, FullyConnectedParams):
        rows = x.size // weights.shape[1]
        return LayerWindow(input_h=1, input_w=rows, output_h=1, output_w=rows)
    return LayerWindow(
        input_h=x.shape[1],
        input_w=x.shape[2],
        output_h=y.shape[1],
        output_w=y.shape[2],
        filter_h=params.filter_h,
        filter_w=params.filter_w,
        stride_h=params.stride_h,
        stride_w=params.stride_w,
        dilation_h=params.dilation_height_factor,
        dilation_w=params.dilation_width_factor,
        pad_h=params.pad_h,
        pad_w=params.pad_w,
    )
