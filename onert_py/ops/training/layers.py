"""Convolutions and dense layers that read their weights as the file lays them out, and their gradients.

A dense layer is a 1x1 convolution over one line of pixels. A weight's gradient is added to a running sum.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from onert_py.base.arrays import FLOAT32, FLOAT64, Array
from onert_py.base.c_fields import F32, I32
from onert_py.graph.windows import windows


@dataclass(frozen=True, kw_only=True)
class SlidingWindow:
    images: I32 = 1
    input_h: I32 = 1
    input_w: I32
    input_c: I32
    output_h: I32 = 1
    output_w: I32
    output_c: I32
    filter_h: I32 = 1
    filter_w: I32 = 1
    stride_h: I32 = 1
    stride_w: I32 = 1
    dilation_h: I32 = 1
    dilation_w: I32 = 1
    pad_h: I32 = 0
    pad_w: I32 = 0

    @property
    def rows(self) -> int:
        """The output's pixels."""
        return self.images * self.output_h * self.output_w

    @property
    def taps(self) -> int:
        return self.filter_h * self.filter_w

    @property
    def is_pointwise(self) -> bool:
        """Each patch is one pixel of the input, and none is skipped."""
        return self.taps == 1 and (self.input_h, self.input_w) == (self.output_h, self.output_w)

    def patches(self, x: Array, fill: float = 0) -> Array:
        """[rows, taps, input channels]."""
        if not self.is_pointwise:
            x = windows(
                x.reshape(self.images, self.input_h, self.input_w, self.input_c),
                (self.output_h, self.output_w),
                (self.filter_h, self.filter_w),
                (self.stride_h, self.stride_w),
                (self.dilation_h, self.dilation_w),
                (self.pad_h, self.pad_w),
                fill,
            )
        return x.reshape(self.rows, self.taps, self.input_c)

    def spread(self, patches: Array, out: Array) -> None:
        """The transpose of `patches`: each pixel gets the sum of the taps that read it."""
        if self.is_pointwise:
            out[...] = patches.reshape(out.shape)
            return
        taps = patches.reshape(self.images, self.output_h, self.output_w, self.filter_h, self.filter_w, -1)
        image = out.reshape(self.images, self.input_h, self.input_w, self.input_c)
        image[...] = 0
        for line, column in product(range(self.filter_h), range(self.filter_w)):
            ys, lines = _on_image(
                line * self.dilation_h - self.pad_h, self.stride_h, taps.shape[1], self.input_h
            )
            xs, columns = _on_image(
                column * self.dilation_w - self.pad_w, self.stride_w, taps.shape[2], self.input_w
            )
            image[:, lines, columns] += taps[:, ys, xs, line, column]


def _on_image(start: int, stride: int, positions: int, size: int) -> tuple[slice, slice]:
    """The positions at which one tap meets the image, and the places that it then reads."""
    first = max(-(start // stride), 0)
    stop = max(min(-((start - size) // stride), positions), first)
    return slice(first, stop), slice(start + first * stride, start + stop * stride, stride)


@dataclass(frozen=True, kw_only=True)
class TrainedLayer:
    window: SlidingWindow
    groups: I32 = 1
    first_channel: I32 = 0
    channel_count: I32
    """The output channels whose weights learn. The sum of gradients holds only these."""
    activation_min: F32
    activation_max: F32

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
    window.spread(np.moveaxis(patches.reshape(params.groups, window.rows, window.taps, -1), 0, 2), out)


def _product(a: Array, b: Array) -> Array:
    """Long sums are in double, so that a run does not depend on the order that one CPU's BLAS adds in."""
    return np.asarray(a * b if a.shape[-1] == 1 else a.astype(FLOAT64) @ b.astype(FLOAT64))


def _patches_by_group(params: TrainedLayer, x: Array) -> Array:
    window = params.window
    patches = window.patches(x).reshape(window.rows, window.taps, params.groups, -1)
    return patches.transpose(2, 0, 1, 3).reshape(params.groups, window.rows, -1)


def _filters_by_group(params: TrainedLayer, weights: Array) -> Array:
    return weights.reshape(params.groups, params.window.output_c // params.groups, -1)


def _gradients_by_group(params: TrainedLayer, gradient: Array) -> Array:
    return gradient.reshape(params.window.rows, params.groups, -1).swapaxes(0, 1)


def depthwise(params: TrainedLayer, x: Array, weights: Array, bias: Array | None, out: Array) -> None:
    window = params.window
    filters = weights.reshape(window.taps, window.input_c, -1)
    _finish(params, np.einsum("rtc,tcm->rcm", window.patches(x), filters), bias, out)


def depthwise_weights_gradient(params: TrainedLayer, x: Array, gradient: Array, total: Array) -> None:
    window = params.window
    addend = np.einsum("rtc,rcm->tcm", window.patches(x), gradient.reshape(window.rows, window.input_c, -1))
    total += addend.reshape(window.taps, -1)[:, params.learning].reshape(total.shape)


def depthwise_input_gradient(params: TrainedLayer, gradient: Array, weights: Array, out: Array) -> None:
    window = params.window
    filters = weights.reshape(window.taps, window.input_c, -1)
    window.spread(np.einsum("rcm,tcm->rtc", gradient.reshape(window.rows, window.input_c, -1), filters), out)


def bias_gradient(params: TrainedLayer, gradient: Array, total: Array) -> None:
    total += gradient.reshape(params.window.rows, -1).sum(axis=0).reshape(total.shape)


def _finish(params: TrainedLayer, products: Array, bias: Array | None, out: Array) -> None:
    total = products.reshape(params.window.rows, -1) + (FLOAT32.type(0) if bias is None else bias.ravel())
    np.clip(total.reshape(out.shape), params.activation_min, params.activation_max, out=out)
