"""Convolutions and dense layers that read their weights as the file lays them out, and their gradients.

A dense layer is a 1x1 convolution over one line of pixels. A weight's gradient is added to a running sum.
"""

from itertools import product

import numpy as np

from onert_py.base.arrays import FLOAT32, FLOAT64, Array
from onert_py.base.c_fields import I32
from onert_py.base.records import record
from onert_py.graph.windows import Axis, Window
from onert_py.ops.fused_activation import FloatClamp


def im2col(window: Window, x: Array, fill: float = 0) -> Array:
    """[output pixel, tap, input channel]."""
    patches = x if window.is_pointwise else window.patches(x, fill)
    return patches.reshape(window.pixels, window.taps, window.input_c)


def col2im(window: Window, patches: Array, out: Array) -> None:
    """The transpose of `im2col`: each pixel gets the sum of the taps that read it."""
    if window.is_pointwise:
        out[...] = patches.reshape(out.shape)
        return
    taps = patches.reshape(*window.output_shape[:3], window.filter_h, window.filter_w, -1)
    image = out.reshape(window.input_shape)
    image[...] = 0
    for line, column in product(range(window.filter_h), range(window.filter_w)):
        (ys, lines), (xs, columns) = _on_image(window.rows, line), _on_image(window.columns, column)
        image[:, lines, columns] += taps[:, ys, xs, line, column]


def _on_image(axis: Axis, tap: int) -> tuple[slice, slice]:
    """The positions at which one tap meets the image, and the places that it then reads."""
    start, stride = tap * axis.dilation - axis.pad, axis.stride
    first = max(-(start // stride), 0)
    stop = max(min(-((start - axis.size) // stride), axis.positions), first)
    return slice(first, stop), slice(start + first * stride, start + stop * stride, stride)


@record(eq=True, kw_only=True)
class TrainedLayer:
    """Its weights change, so they are an operand, not a part of it."""

    window: Window
    groups: I32 = 1
    first_channel: I32 = 0
    channel_count: I32
    """The output channels whose weights learn. The sum of gradients holds only these."""
    clamp: FloatClamp

    @property
    def learning(self) -> slice:
        return slice(self.first_channel, self.first_channel + self.channel_count)


def layer(params: TrainedLayer, x: Array, weights: Array, bias: Array | None, out: Array) -> None:
    products = _product(_patches_by_group(params, x), _filters_by_group(params, weights).swapaxes(1, 2))
    _finish(params, products.swapaxes(0, 1), bias, out)


def layer_weights_gradient(params: TrainedLayer, x: Array, gradient: Array, total: Array) -> None:
    addend = _product(_gradients_by_group(params, gradient).swapaxes(1, 2), _patches_by_group(params, x))
    total += addend.reshape(params.window.output_c, -1)[params.learning].reshape(total.shape)


def layer_input_gradient(params: TrainedLayer, gradient: Array, weights: Array, out: Array) -> None:
    window = params.window
    patches = _product(_gradients_by_group(params, gradient), _filters_by_group(params, weights))
    col2im(window, np.moveaxis(patches.reshape(params.groups, window.pixels, window.taps, -1), 0, 2), out)


def _product(a: Array, b: Array) -> Array:
    """Long sums are in double, so that a run does not depend on the order that one CPU's BLAS adds in."""
    return np.asarray(a * b if a.shape[-1] == 1 else a.astype(FLOAT64) @ b.astype(FLOAT64))


def _patches_by_group(params: TrainedLayer, x: Array) -> Array:
    window = params.window
    patches = im2col(window, x).reshape(window.pixels, window.taps, params.groups, -1)
    return patches.transpose(2, 0, 1, 3).reshape(params.groups, window.pixels, -1)


def _filters_by_group(params: TrainedLayer, weights: Array) -> Array:
    return weights.reshape(params.groups, params.window.output_c // params.groups, -1)


def _gradients_by_group(params: TrainedLayer, gradient: Array) -> Array:
    return gradient.reshape(params.window.pixels, params.groups, -1).swapaxes(0, 1)


def depthwise(params: TrainedLayer, x: Array, weights: Array, bias: Array | None, out: Array) -> None:
    window = params.window
    filters = weights.reshape(window.taps, window.input_c, -1)
    _finish(params, np.einsum("rtc,tcm->rcm", im2col(window, x), filters), bias, out)


def depthwise_weights_gradient(params: TrainedLayer, x: Array, gradient: Array, total: Array) -> None:
    window = params.window
    addend = np.einsum("rtc,rcm->tcm", im2col(window, x), gradient.reshape(window.pixels, window.input_c, -1))
    total += addend.reshape(window.taps, -1)[:, params.learning].reshape(total.shape)


def depthwise_input_gradient(params: TrainedLayer, gradient: Array, weights: Array, out: Array) -> None:
    window = params.window
    filters = weights.reshape(window.taps, window.input_c, -1)
    col2im(
        window, np.einsum("rcm,tcm->rtc", gradient.reshape(window.pixels, window.input_c, -1), filters), out
    )


def bias_gradient(params: TrainedLayer, gradient: Array, total: Array) -> None:
    total += gradient.reshape(params.window.pixels, -1).sum(axis=0).reshape(total.shape)


def _finish(params: TrainedLayer, products: Array, bias: Array | None, out: Array) -> None:
    total = products.reshape(params.window.pixels, -1) + (FLOAT32.type(0) if bias is None else bias.ravel())
    np.clip(total.reshape(out.shape), params.clamp.min, params.clamp.max, out=out)
