"""Computes several pixels of a layer with few channels as one pixel, with that many times the channels.

Its filter is wider, and has zeros. But the pixels share one im2col row, and their channels fill the tiles.
"""

from dataclasses import replace

import numpy as np

from onert_py.base.arrays import round_up
from onert_py.cores.armv7em.requantization import TILE
from onert_py.kernels.layer import Layer
from onert_py.kernels.target import Target

_COUNTS = 2, 3, 4
_MOST_ADDED_BYTES, _MOST_ADDED_BYTES_OF_SPARE_FLASH = 512, 4096
_LEAST_GAIN = 0.06


def as_fewer_pixels(layer: Layer, target: Target) -> Layer | None:
    """None if no count of pixels pays."""
    window = layer.window
    is_whole = layer.y.size == layer.pixels * layer.channels
    if (
        layer.groups > 1
        or window.dilation_w > 1
        or layer.shares_weights
        or target.compactness
        or not is_whole
    ):
        return None
    # It would need the driver for windows, whose code is larger than all that it saves.
    if layer.im2col_is_the_input:
        return None
    allowed = _MOST_ADDED_BYTES_OF_SPARE_FLASH if target.spare_flash else _MOST_ADDED_BYTES
    counts = [
        count
        for count in _COUNTS
        if window.output_w % count == 0
        and layer.pixels >= 16 * count
        and _packed_bytes(layer, count) - _packed_bytes(layer, 1) <= allowed
        and _cycles(layer, count) < (1 - _LEAST_GAIN) * _cycles(layer, 1)
    ]
    return _joined(layer, min(counts, key=lambda count: _cycles(layer, count))) if counts else None


def _width(layer: Layer, count: int) -> int:
    return layer.window.filter_w + (count - 1) * layer.window.stride_w


def _packed_bytes(layer: Layer, count: int) -> int:
    depth = layer.window.filter_h * round_up(_width(layer, count) * layer.group_depth, 2)
    return round_up(count * layer.channels, TILE) * (depth + 16)


def _cycles(layer: Layer, count: int) -> float:
    """A Cortex-M4's, for two of the layer's own pixels."""
    run, lines = _width(layer, count) * layer.group_depth, layer.window.filter_h
    tiles = -(-count * layer.channels // TILE) * (8 * lines * round_up(run, 2) + 85)
    gathering = lines * (22 + 15 * (run // 4) + 11 * (run % 4))
    return (tiles + gathering + (130 if count * layer.channels >= TILE else 280)) / count


def _joined(layer: Layer, count: int) -> Layer:
    window, each = layer.window, layer.requantization
    starts = range(0, count * window.stride_w, window.stride_w)
    filters = [np.pad(layer.weights_by_row, [(0, 0), (0, 0), (at, starts[-1] - at), (0, 0)]) for at in starts]
    return replace(
        layer,
        window=replace(
            window,
            output_w=window.output_w // count,
            output_c=count * layer.channels,
            filter_w=_width(layer, count),
            stride_w=count * window.stride_w,
        ),
        weights=np.reshape(filters, (count * layer.channels, -1, layer.group_depth)),
        bias=np.tile(layer.bias, count),
        requantization=replace(
            each, multipliers=np.tile(each.multipliers, count), shifts=np.tile(each.shifts, count)
        ),
    )
