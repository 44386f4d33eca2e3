"""Computes several pixels of a layer with few channels as one pixel, with that many times the channels.

Its filter is wider, and has zeros. But the pixels share one im2col row, and their channels fill the tiles.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import NamedTuple, TypeAlias

import numpy as np

from onert_py.base.arrays import FLOAT32, round_up
from onert_py.graph.windows import Window
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import Layer
from onert_py.kernels.staging import LayerLowering
from onert_py.kernels.target import Target
from onert_py.memory.placement import ALIGNMENT

_COUNTS = range(2, 9)
_LEAST_JOINED_PIXELS = 16
_MOST_ADDED_BYTES, _MOST_ADDED_BYTES_OF_SPARE_FLASH = 256, 4096
_LEAST_GAIN = 0.06


class Estimate(NamedTuple):
    time: float
    """For one pixel, in any unit."""
    flash: int
    """The bytes of weights and constants."""


Estimator: TypeAlias = Callable[[Layer, Target], Estimate]


def most_added_bytes(target: Target) -> int:
    """The flash that one layer may take to go faster."""
    return _MOST_ADDED_BYTES_OF_SPARE_FLASH if target.spare_flash else _MOST_ADDED_BYTES


def may_grow(layer: Layer, target: Target) -> bool:
    """Whether it is a whole, ungrouped integer layer whose weights need not stay as they are."""
    is_whole = layer.y.size == layer.pixels * layer.channels
    stays_small = layer.shares_weights or layer.weight_bits < 8 or target.compactness
    return is_whole and layer.groups == 1 and layer.x.dtype != FLOAT32 and not stays_small


def joins_pixels(estimate: Estimator) -> Callable[[LayerLowering], LayerLowering]:
    """Gives a lowering the count of pixels that is fastest by the core's estimate, of those that fit."""

    def decorator(lowering: LayerLowering) -> LayerLowering:
        @wraps(lowering)
        def as_fewer_pixels(layer: Layer, target: Target) -> Lowered | None:
            if (usual := lowering(layer, target)) is None or not may_grow(layer, target):
                return usual
            for count in _counts_that_pay(layer, target, estimate):
                new = lowering(joined(layer, count), target)
                if new and target.can_run(new.calls) and _has_room(new, usual, target):
                    return new
            return usual

        return as_fewer_pixels

    return decorator


def joined(layer: Layer, count: int) -> Layer:
    """The same outputs, `count` pixels to a pixel."""
    window, each = layer.window, layer.requantization
    if layer.im2col_is_the_input:
        weights, stride = layer.weights.reshape(layer.channels, 1, 1, -1), 1
        window = Window.dense(layer.pixels // count, count * weights.shape[3], count * layer.channels)
    else:
        weights, stride = layer.weights_by_row, window.stride_w
        window = replace(
            window,
            output_w=window.output_w // count,
            output_c=count * layer.channels,
            filter_w=window.filter_w + (count - 1) * stride,
            stride_w=count * stride,
        )
    channels, height, width, depth = weights.shape
    filters = np.zeros((count, channels, height, width + (count - 1) * stride, depth), weights.dtype)
    for pixel in range(count):
        filters[pixel, :, :, pixel * stride : pixel * stride + width] = weights
    return replace(
        layer,
        window=window,
        weights=filters.reshape(window.output_c, window.taps, -1),
        bias=np.tile(layer.bias, count),
        requantization=replace(
            each, multipliers=np.tile(each.multipliers, count), shifts=np.tile(each.shifts, count)
        ),
    )


def _counts_that_pay(layer: Layer, target: Target, estimate: Estimator) -> list[int]:
    """The fastest first."""
    allowed = most_added_bytes(target)
    if layer.window.dilation_w > 1 or layer.weights.size > allowed:
        return []
    # Pixels are joined along a line, unless it makes no difference where the lines end.
    line = layer.pixels if layer.im2col_is_the_input else layer.window.output_w
    usual, times = estimate(layer, target), {}
    for count in _COUNTS:
        if line % count == 0 and layer.pixels >= _LEAST_JOINED_PIXELS * count:
            time, flash = estimate(joined(layer, count), target)
            if time < (1 - _LEAST_GAIN) * count * usual.time and flash - usual.flash <= allowed:
                times[count] = time / count
    return sorted(times, key=times.__getitem__)


def _has_room(new: Lowered, usual: Lowered, target: Target) -> bool:
    def in_arena(lowered: Lowered) -> int:
        return sum(round_up(size, ALIGNMENT) for size in (lowered.scratch_bytes, lowered.overlap_offset or 0))

    # Its weights are larger too, so it takes spare RAM only along with spare flash.
    spare = max(target.spare_ram - usual.scratch_bytes, 0) if target.spare_flash else 0
    return in_arena(new) - in_arena(usual) <= spare
