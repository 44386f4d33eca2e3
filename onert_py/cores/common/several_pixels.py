"""Computes several pixels of a layer with few channels as one pixel, with that many times the channels.

Its filter is wider, and has zeros. But the pixels share one im2col row, and their channels fill the tiles.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import NamedTuple, TypeAlias

import numpy as np

from onert_py.base.arrays import FLOAT32, INT16, round_up
from onert_py.cores.common.windows import as_line
from onert_py.graph.windows import Window
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import Layer, side_by_side
from onert_py.kernels.staging import LayerLowering
from onert_py.kernels.target import Target
from onert_py.memory.placement import ALIGNMENT

CONSTANT_BYTES = 16
"""About those of a channel's bias and requantization."""
_BYTES_PER_READ = 16
_COUNTS = range(2, 9)
_LEAST_JOINED_PIXELS = 16
_MOST_ADDED_BYTES, _MOST_ADDED_BYTES_OF_SPARE_FLASH = 128, 4096
# An estimate is less sure the more pixels are joined. One that was fitted to a whole loop is good to a tenth.
_DOUBT_PER_PIXEL, _DOUBT_OF_A_FIT = 0.03, 0.1


class Estimate(NamedTuple):
    time: float
    """For one pixel, in any unit."""
    flash: int
    """The bytes of weights and constants."""


Estimator: TypeAlias = Callable[[Layer, Target], Estimate]


class TileCosts(NamedTuple):
    """The instructions of a core's loop for one pixel, as fitted to small layers in the emulator."""

    channels: int
    depth_step: int
    """A tile has so many channels, and takes so many of their products at a time."""
    per_tile: float
    per_product: float
    """For a whole tile."""
    per_pixel_in_place: float
    per_window: float
    per_line: float
    per_cut_line: float
    """What a line of the filter costs more if the image's side cuts it."""
    per_gathered_value: float

    def estimate(self, layer: Layer, target: Target) -> Estimate:
        (rows, columns), values = layer.window.axes, layer.weights[0].size
        tiles, depth = -(-layer.channels // self.channels), round_up(values, self.depth_step)
        flash = tiles * self.channels * (depth + CONSTANT_BYTES)
        time = tiles * (self.per_tile + self.per_product * depth) + waiting(flash, target)
        if layer.im2col_is_the_input:
            time += self.per_pixel_in_place
        else:
            are_cut = (columns.starts() < 0) | (columns.starts() + columns.reach > columns.size)
            per_line = self.per_line + self.per_cut_line * float(are_cut.mean())
            time += self.per_window + rows.taps * per_line + self.per_gathered_value * values
        return Estimate(time * (1 + _DOUBT_OF_A_FIT * (layer.joined_pixels > 1)), flash)


def by_input_size(of_bytes: TileCosts, of_int16: TileCosts) -> Estimator:
    return lambda layer, target: (of_int16 if layer.x.dtype == INT16 else of_bytes).estimate(layer, target)


def waiting(flash_bytes: int, target: Target) -> float:
    """The cycles for each pixel that reading so many weights waits."""
    return flash_bytes * target.wait_states / _BYTES_PER_READ / target.core.costs.tile_pixels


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
            line = as_line(layer)
            for count in _counts_that_pay(line, target, estimate):
                new = lowering(_joined(line, count), target)
                if new and target.can_run(new.calls) and _has_room(new, usual, target):
                    return new
            return usual

        return as_fewer_pixels

    return decorator


def _joined(layer: Layer, count: int) -> Layer:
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
    return replace(
        layer,
        window=window,
        weights=side_by_side(weights, count, stride).reshape(window.output_c, window.taps, -1),
        joined_pixels=count,
        bias=np.tile(layer.bias, count),
        requantization=replace(
            each, multipliers=np.tile(each.multipliers, count), shifts=np.tile(each.shifts, count)
        ),
    )


def _counts_that_pay(layer: Layer, target: Target, estimate: Estimator) -> list[int]:
    """The fastest first."""
    allowed = most_added_bytes(target)
    has_gaps = layer.window.dilation_w > 1 or layer.window.stride_w > layer.window.filter_w
    if has_gaps or layer.weights.size > allowed:
        return []
    # Pixels are joined along a line, unless it makes no difference where the lines end.
    line = layer.pixels if layer.im2col_is_the_input else layer.window.output_w
    usual, times = estimate(layer, target), {}
    for count in _COUNTS:
        if line % count == 0 and layer.pixels >= _LEAST_JOINED_PIXELS * count:
            time, flash = estimate(_joined(layer, count), target)
            time *= 1 / count + _DOUBT_PER_PIXEL
            if time < usual.time and flash - usual.flash <= allowed:
                times[count] = time
    return sorted(times, key=times.__getitem__)


def _has_room(new: Lowered, usual: Lowered, target: Target) -> bool:
    def in_arena(lowered: Lowered) -> int:
        return sum(round_up(size, ALIGNMENT) for size in (lowered.scratch_bytes, lowered.overlap_offset or 0))

    # Its weights are larger too, so it takes spare RAM only along with spare flash.
    spare = max(target.spare_ram - usual.scratch_bytes, 0) if target.spare_flash else 0
    return in_arena(new) - in_arena(usual) <= spare
