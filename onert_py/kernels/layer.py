"""A convolution or a dense layer, described once for the portable kernels and for every core's.

A dense layer is a 1x1 convolution over its input's rows. A depthwise one has a group for each input channel.
"""

from collections.abc import Callable
from dataclasses import field, replace
from functools import wraps
from typing import TypeAlias

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, INT16, INT32, INT64, Array
from onert_py.base.c_fields import I32, Bool, I8Array, I32Array
from onert_py.base.fixedpoint import WIDEST_SUM, requantize_precisely, requantize_unbounded, requantize_wide
from onert_py.base.records import record
from onert_py.formats.tensors import PACKED_BITS
from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.graph.windows import Window
from onert_py.kernel_data import ConvQuant, FloatConv2D, FullyConnectedParams
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import KernelLowering, lowers
from onert_py.kernels.overlap import window_overlap_offset
from onert_py.kernels.target import Declined, Target
from onert_py.ops import overflow
from onert_py.ops.fused_activation import Clamp, FloatClamp
from onert_py.ops.layers.convolution import (
    conv_2d_float,
    conv_2d_quantized,
    depthwise_float,
    depthwise_quantized,
)
from onert_py.ops.layers.fully_connected import fully_connected_float, fully_connected_quantized
from onert_py.ops.layers.weighted_sums import SumParams, wide_bias

FloatLayerParams: TypeAlias = FloatConv2D | FullyConnectedParams
LayerStep: TypeAlias = Step[ConvQuant | FloatLayerParams]

DEPTHWISE_KERNELS = depthwise_float, depthwise_quantized
LAYER_KERNELS = (
    conv_2d_float,
    conv_2d_quantized,
    *DEPTHWISE_KERNELS,
    fully_connected_float,
    fully_connected_quantized,
)


@record(kw_only=True)
class Requantization:
    """How integer accumulators become outputs. C kernels read it as a struct. A float layer's is empty."""

    multipliers: I32Array = field(default_factory=lambda: np.zeros(0, INT32))
    shifts: I8Array = field(default_factory=lambda: np.zeros(0, INT8))
    """One of each for every output channel. A positive shift is to the left."""
    output_offset: I32 = 0
    centred_clamp: Clamp = Clamp()
    """`clamp` less the output offset. Clamping first keeps the offset's addition from overflowing."""
    wide_accumulator: Bool = False
    precise_multiplier: Bool = False
    """These two are as in `ConvQuant`."""

    @property
    def clamp(self) -> Clamp:
        return Clamp(self.centred_clamp.min + self.output_offset, self.centred_clamp.max + self.output_offset)


@record(kw_only=True)
class Layer:
    x: Tensor
    y: Tensor
    window: Window
    weights: Array
    """[output channel, tap, input channel of its group]. Integers are less their zero point."""
    weight_bits: int
    """The width of a weight in the model: 4 for int4, although `weights` gives each a byte."""
    bias: Array
    """float32, or int64 for sums over inputs that are less their zero point."""
    input_zero_point: int = 0
    requantization: Requantization = Requantization()
    float_clamp: FloatClamp = FloatClamp()
    saturates: bool = False
    """Some input would wrap TFLM's arithmetic round. Only kernels with 64-bit sums are right for it."""
    is_dense: bool = False
    """It is a FULLY_CONNECTED, where TFLM adds a float bias after the products."""
    shares_weights: bool = False
    """As in `Step`."""
    joined_pixels: int = 1
    """How many of the operator's pixels each of these is. See cores/common/several_pixels.py."""

    @property
    def channels(self) -> int:
        return self.window.output_c

    @property
    def pixels(self) -> int:
        return self.window.pixels

    @property
    def taps(self) -> int:
        return self.window.taps

    @property
    def group_depth(self) -> int:
        return int(self.weights.shape[2])

    @property
    def groups(self) -> int:
        return self.window.input_c // self.group_depth

    @property
    def group_channels(self) -> int:
        return self.channels // self.groups

    @property
    def is_depthwise(self) -> bool:
        """Each output channel reads one input channel, and the depth multiplier is 1."""
        return self.group_depth == self.group_channels == 1

    @property
    def is_part(self) -> bool:
        """It is a piece of an operator, such as a band of rows, so its output is no tensor of the program."""
        return self.y.index < 0

    @property
    def has_int4_weights(self) -> bool:
        """They have at most four bits in the model, and still fit in them less their zero point."""
        return bool(self.weight_bits <= 4 and self.weights.min() >= -8 and self.weights.max() <= 7)

    @property
    def weights_by_row(self) -> Array:
        """[output channel, filter row, filter column, input channel of its group]."""
        return self.weights.reshape(len(self.weights), self.window.filter_h, self.window.filter_w, -1)

    @property
    def im2col_is_the_input(self) -> bool:
        return self.groups == 1 and self.window.patches_are_the_input

    def with_channels(self, some: slice) -> "Layer":
        """The layer that computes only these channels. `y` stays whole, so it gives the output's pitch."""
        whole = self.requantization
        return replace(
            self,
            window=replace(self.window, output_c=len(self.weights[some])),
            weights=self.weights[some],
            bias=self.bias[some],
            requantization=replace(whole, multipliers=whole.multipliers[some], shifts=whole.shifts[some]),
        )

    def folded_bias(self, quantized_zero: int | None = None) -> Array:
        """The int64 bias for sums over raw values, or over inputs in which `quantized_zero` stands for 0."""
        zero = self.input_zero_point if quantized_zero is None else quantized_zero
        folded: Array = self.bias - zero * self.weights.sum(axis=(1, 2), dtype=INT64)
        return folded

    def overlap_offset(self, read_first: int) -> int:
        """That of a kernel that goes in raster order, and reads so many windows before it writes."""
        return window_overlap_offset(self.window, self.x, self.y, read_first)


def describe_layer(step: LayerStep) -> Layer | None:
    """For one of `LAYER_KERNELS` or a transposed convolution. None unless weights and bias are constant."""
    (x, stored, bias), (y,), params = step.inputs, step.outputs, step.params
    if x is None or stored is None or stored.data is None or (bias is not None and bias.data is None):
        return None
    window, bits = window_of(step), weight_bits(stored)
    by_channel = stored.data.swapaxes(0, 3) if step.kernel in DEPTHWISE_KERNELS else stored.data
    weights = by_channel.reshape(window.output_c, window.taps, -1)
    terms = np.zeros(len(weights), INT32) if bias is None else np.asarray(bias.data).ravel()
    is_dense = isinstance(params, FullyConnectedParams)
    if x.dtype == FLOAT32:
        return Layer(
            x=x,
            y=y,
            window=window,
            weights=weights,
            weight_bits=bits,
            bias=terms.astype(FLOAT32),
            float_clamp=float_clamp_of(params),
            is_dense=is_dense,
        )
    assert not isinstance(params, FloatConv2D)
    if np.count_nonzero(offsets := params.per_channel_weights_offset):
        weights = weights + offsets.astype(INT16 if bits <= 8 else INT32)[:, None, None]
        if x.dtype == INT16 and bits <= 8 and np.array_equal(weights, weights.astype(INT8)):
            # Circle's four-bit weights are unsigned.
            weights = weights.astype(INT8)
    return Layer(
        x=x,
        y=y,
        window=window,
        weights=weights,
        weight_bits=bits,
        bias=wide_bias(terms),
        input_zero_point=-params.input_offset,
        requantization=requantization_of(params),
        saturates=params.saturates,
        shares_weights=step.shares_weights,
        is_dense=is_dense,
    )


def lowers_layers(
    lowering: Callable[[Layer, Target], Lowered | None], *, can_saturate: bool = False
) -> KernelLowering:
    """Make a function the lowering of convolutions, depthwise and dense layers with constant weights.

    It is given those that saturate only if it `can_saturate`.
    """

    @wraps(lowering)
    def of_step(step: LayerStep, target: Target) -> Lowered | None:
        layer = describe_layer(step)
        if layer is None:
            raise Declined("its weights or its bias are computed")
        if layer.saturates or (layer.requantization.wide_accumulator and np.abs(layer.bias).max() > 1 << 30):
            layer = _with_constant_channels_cleared(layer)
        if layer.saturates and not can_saturate:
            raise Declined("some input could overflow its accumulators")
        lowered = lowering(layer, target)
        if lowered and layer.shares_weights and not target.can_run(lowered.calls):
            return lowering(replace(layer, shares_weights=False), target)
        return lowered

    return lowers(*LAYER_KERNELS)(of_step)


def _with_constant_channels_cleared(layer: Layer) -> Layer:
    """The same outputs, with small sums for each channel that no input moves.

    A pruned channel's huge bias alone may take a layer's sums past 32 bits.
    """
    old, ends = layer.requantization, sum_bounds(layer)
    if old.wide_accumulator:
        requantize = requantize_precisely if old.precise_multiplier else requantize_wide
        scaled = requantize(np.clip(ends, -WIDEST_SUM, WIDEST_SUM - 1), old.multipliers, old.shifts)
    else:
        scaled = requantize_unbounded(ends, old.multipliers, old.shifts)
    least, greatest = np.clip(scaled, old.centred_clamp.min, old.centred_clamp.max)
    is_constant = least == greatest
    # Their factor becomes a quarter.
    multipliers, shifts = (
        np.where(is_constant, 1 << 30, old.multipliers),
        np.where(is_constant, -1, old.shifts),
    )
    return replace(
        layer,
        weights=layer.weights * ~is_constant[:, None, None],
        bias=np.where(is_constant, 4 * least, layer.bias),
        requantization=replace(old, multipliers=multipliers, shifts=shifts),
        saturates=overflow.wraps(np.abs(ends).max(axis=0) * ~is_constant, shifts, old.wide_accumulator),
    )


def sum_bounds(layer: Layer) -> Array:
    """int64 [(least, greatest), channel]: the accumulators, with their bias, that any input can give."""
    quantized, filters = np.iinfo(layer.x.dtype), layer.weights
    below, above = quantized.min - layer.input_zero_point, quantized.max - layer.input_zero_point
    positive = np.maximum(filters, 0).sum(axis=(1, 2), dtype=INT64)
    negative = np.minimum(filters, 0).sum(axis=(1, 2), dtype=INT64)
    bounds = np.stack([positive * below + negative * above, positive * above + negative * below])
    return np.asarray(bounds + layer.bias)


def side_by_side(weights: Array, pixels: int, stride: int) -> Array:
    """The filter that gives `pixels` adjacent outputs as its channels, in the form of `weights_by_row`."""
    if pixels == 1:
        return weights
    channels, height, width, depth = weights.shape
    wider = np.zeros((pixels, channels, height, width + (pixels - 1) * stride, depth), weights.dtype)
    for pixel in range(pixels):
        wider[pixel, :, :, pixel * stride : pixel * stride + width] = weights
    return wider.reshape(-1, *wider.shape[2:])


def window_of(step: LayerStep) -> Window:
    (x, weights, _), (y,) = step.inputs, step.outputs
    assert x is not None and weights is not None
    if isinstance(step.params, FullyConnectedParams):
        channels, depth = weights.shape
        return Window.dense(x.size // depth, depth, channels)
    return Window.of(step.params, x.shape, y.shape)


def weight_bits(weights: Tensor) -> int:
    # Weights with a scale for each block are stored packed too, but are loaded as floats.
    size = weights.dtype.itemsize
    return PACKED_BITS.get(weights.stored_type, 8) if size == 1 else 8 * size


def requantization_of(params: SumParams) -> Requantization:
    offset = params.output_offset
    return Requantization(
        multipliers=params.per_channel_output_multiplier,
        shifts=params.per_channel_output_shift,
        output_offset=offset,
        centred_clamp=Clamp(
            params.quantized_activation_min - offset, params.quantized_activation_max - offset
        ),
        wide_accumulator=params.wide_accumulator,
        precise_multiplier=params.precise_multiplier,
    )


def float_clamp_of(params: ConvQuant | FloatLayerParams) -> FloatClamp:
    assert not isinstance(params, ConvQuant)
    if isinstance(params, FullyConnectedParams):
        return FloatClamp(params.float_activation_min, params.float_activation_max)
    return FloatClamp(params.activation_min, params.activation_max)
