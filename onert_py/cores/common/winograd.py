"""int8 3x3 convolutions of stride 1 as Winograd's F(2x2, 3x3), in exact integers: winograd.h.

A tile of 2x2 outputs takes 16 products for each pair of channels, where a direct sum takes 36. The weights'
transform is doubled along each axis to keep it whole, so a tile's results are four times its accumulators.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated

import numpy as np

from onert_py.base.arrays import INT8, INT16, INT64, UINT32, Array, round_up
from onert_py.base.c_fields import I32
from onert_py.base.records import record
from onert_py.cores.common.channels import Channels, folded_table, scalar_channels
from onert_py.cores.common.large_factors import defers_large_factors
from onert_py.cores.common.packed_layers import FlooredClamp, in_tiles, tile_by_tile
from onert_py.cores.common.windows import WindowWalk, tap_windows
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import Layer, lowers_layers
from onert_py.kernels.lowerings import KernelLowering, one_call
from onert_py.kernels.target import Target

# These three match the C.
_PLANES, _LANES, _TILES = 16, 4, 2
_TWICE_G = np.array([[2, 0, 0], [1, 1, 1], [1, -1, 1], [0, 0, 2]], INT16)


@record(kw_only=True)
class WinogradLayer:
    packed: Annotated[Array, "const uint32_t *"]
    """For each four channels: their weights [plane][word][channel], then four constants each."""
    words: I32
    """In a plane of one tile. Each holds two input channels."""
    clamp: FlooredClamp
    windows: WindowWalk
    """As for taps.h, but its padding is never null."""


def winograd_lowering(kernel: str, table: Callable[[Channels], Array] = folded_table) -> KernelLowering:
    """`table` gives the four words with which the kernel requantizes each channel."""

    def lower_winograd(layer: Layer, target: Target) -> Lowered | None:
        if not (target.spare_flash and _is_eligible(layer) and _pays(layer, target.wait_states)):
            return None
        depth, lanes = round_up(layer.group_depth, 4), round_up(layer.channels, _LANES)
        # The tiles' planes, four channels' accumulators, and a pixel for the outputs past an odd edge.
        scratch_bytes = _PLANES * _TILES * (2 * depth + 4 * _LANES) + lanes
        if scratch_bytes > target.spare_ram:
            return None
        if (channels := scalar_channels(layer)) is None or not channels.is_folded:
            return None
        if 4 * 128 * np.abs(channels.filters.astype(INT64)).sum(axis=1).max() >= 1 << 31:
            return None
        packed = tile_by_tile(
            _transformed(channels.filters), in_tiles(table(channels), _LANES).swapaxes(1, 2)
        )
        params = WinogradLayer(
            packed=packed.view(UINT32),
            words=depth // 2,
            clamp=channels.output.clamp,
            windows=replace(
                tap_windows(layer), padding=np.full(depth, layer.input_zero_point, INT8).view(UINT32)
            ),
        )
        call = one_call(kernel, params, layer.x, layer.y, scratch_bytes=scratch_bytes)
        return replace(call, overlap_offset=_overlap_offset(layer))

    return lowers_layers(defers_large_factors(lower_winograd))


def _is_eligible(layer: Layer) -> bool:
    return (
        layer.x.dtype == layer.y.dtype == INT8
        and layer.groups == 1
        and layer.group_depth >= 4
        and all((axis.taps, axis.stride, axis.dilation) == (3, 1, 1) for axis in layer.window.axes)
    )


def _pays(layer: Layer, wait_states: int) -> bool:
    """By a count of the Cortex-M4's cycles. Beside slower products the transforms weigh less."""
    (rows, columns), depth, channels = layer.window.axes, layer.group_depth, layer.channels
    tiles = round_up(layer.window.images * -(-rows.positions // 2) * -(-columns.positions // 2), _TILES)
    transformed = tiles * ((17 + wait_states) * depth * channels + 60 * depth + 140 * channels + 300)
    return transformed < 0.9 * layer.pixels * (9.5 * depth * channels + 8 * depth + 12 * channels)


def _transformed(filters: Array) -> Array:
    """int16 [four channels, plane, word, channel, half] from [channel, tap and input channel]."""
    taps = filters.reshape(len(filters), 3, 3, -1).astype(INT16)
    planes = np.einsum("ir,crsd,js->cijd", _TWICE_G, taps, _TWICE_G, optimize=True)
    # The last four input channels step back over those before, which then have weights of zero.
    depth = taps.shape[-1]
    planes = np.insert(planes, [depth // 4 * 4] * (-depth % 4), 0, axis=-1)
    # Each four become the words (0, 2) and (1, 3).
    in_words = planes.reshape(len(filters), _PLANES, -1, 2, 2).swapaxes(3, 4)
    return in_tiles(in_words.reshape(len(filters), _PLANES, -1, 2), _LANES).swapaxes(3, 4)


def _overlap_offset(layer: Layer) -> int:
    """Two tiles are read and then written, so their last output must end before any later tile's input."""
    window, (rows, columns) = layer.window, layer.window.axes
    images, top, left = np.ogrid[: window.images, : rows.positions : 2, : columns.positions : 2]
    first_read = (images * rows.size + np.maximum(top - rows.pad, 0)) * columns.size
    first_read = (first_read + np.maximum(left - columns.pad, 0)).ravel() * window.input_c
    written = (images * rows.positions + np.minimum(top + 1, rows.positions - 1)) * columns.positions
    written = (written + np.minimum(left + 2, columns.positions)).ravel() * layer.channels
    still_needed = np.minimum.accumulate(first_read[::-1])[::-1][_TILES::_TILES]
    written = np.maximum.accumulate(written)[_TILES - 1 : -1 : _TILES]
    return int((written - still_needed).max(initial=0))
