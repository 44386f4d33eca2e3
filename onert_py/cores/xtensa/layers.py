"""int8 layers for the ESP32s: mac16.c, depthwise.c and pie.c. Weights stay one byte each in flash."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import INT8, INT64, UINT8, UINT32, Array, round_up
from onert_py.base.c_fields import AnyArray
from onert_py.base.fixedpoint import INT32_MAX
from onert_py.base.records import record
from onert_py.cores.common.packed_layers import FlooredClamp, PackedLayer, has_lanes, tile_by_tile, words
from onert_py.cores.common.requantization import folded_requantization, sum_bounds
from onert_py.cores.common.windows import WindowWalk, as_line, im2col_call, im2col_windows, tap_windows
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import Layer, lowers_layers
from onert_py.kernels.lowerings import one_call
from onert_py.kernels.structs import VECTOR
from onert_py.kernels.target import Target

# A tile's pixels share one reading of the weights, from flash behind a small cache, and one widening of them.
_MOST_TILE_PIXELS = 32
_TILE_BYTES = 6144
_TILE_BYTES_IF_RAM_IS_SCARCE = 1024
_PADDING_ALLOWED = 512
_VECTOR_BYTES = VECTOR.itemsize
# These three are also in the C.
_LEAST_PIXELS_TO_WIDEN = 3
_STRIP_WORDS = 128
_TAPS_IN_REGISTERS = 9
# The accumulator is cleared by squaring the high half of a row's length in words.
_MOST_DEPTH = 4 * 0xFFFF


@record(kw_only=True)
class VectorLayer:
    layer: PackedLayer
    packed: AnyArray
    """In place of the layer's own, so that the weights are aligned for vectors."""


class _Channels(NamedTuple):
    filters: Array
    """int8 [channel, depth]."""
    constants: Array
    """int64 [channel, (bias, multiplier, offset, shift)], as xtensa.h reads them."""

    def with_bias(self, addend: Array) -> Array:
        """The constants as words, for sums that are too low by `addend`."""
        return words(self.constants + np.outer(addend, [4, 0, 0, 0]))


@lowers_layers
def lower_with_mac16(layer: Layer, target: Target) -> Lowered | None:
    if has_lanes(layer) or (channels := _channels(layer)) is None:
        return None
    filters = _padded(channels.filters, 4)
    if (depth := filters.shape[1]) > _MOST_DEPTH:
        return None
    even, odd = filters[:, ::2], filters[:, 1::2]
    pairs = np.stack([odd.view(UINT8) ^ 0x80, even.view(UINT8)], axis=-1)
    constants = channels.with_bias(128 * even.sum(axis=1, dtype=INT64))
    pixels = _tile_pixels(layer, target, 2 * depth)
    if pixels < _LEAST_PIXELS_TO_WIDEN:
        pixels, widened_bytes = 1, 0
    else:
        widened_bytes = 2 * depth
    params = _params(layer, im2col_windows(layer), tile_by_tile(pairs), depth, pixels, 2 * depth)
    # The loop loads a word past the weights.
    params = replace(params, packed=np.pad(params.packed, (0, 1)), constants=constants.view(UINT32))
    # Each pixel has a row and a word. The loops load two words past the last row, or one past the weights.
    scratch_bytes = pixels * (4 + 2 * depth) + widened_bytes + 8
    return im2col_call("om_mac16_tiles_s8", params, layer, pixels, scratch_bytes)


@lowers_layers
def lower_with_vectors(layer: Layer, target: Target) -> Lowered | None:
    if has_lanes(layer) or (channels := _channels(layer)) is None:
        return None
    filters = _padded(channels.filters, _VECTOR_BYTES)
    padding_allowed = 0 if target.compactness else max(_PADDING_ALLOWED, layer.weights.size // 4)
    if filters.size - layer.weights.size > padding_allowed:
        return None
    depth = filters.shape[1]
    pixels = _tile_pixels(layer, target, 2 * depth)
    # The loop loads a vector past the weights.
    packed = np.concatenate([tile_by_tile(filters), np.zeros(_VECTOR_BYTES, UINT8)])
    plain = _params(layer, im2col_windows(layer), packed[:-_VECTOR_BYTES], depth, pixels, depth)
    plain = replace(plain, packed=np.zeros(0, UINT32), constants=words(channels.constants).view(UINT32))
    params = VectorLayer(layer=plain, packed=packed.view(VECTOR))
    # The loop loads a vector past the last row. The check of the instructions has a row of two vectors.
    scratch_bytes = max(pixels * depth, 2 * _VECTOR_BYTES) + _VECTOR_BYTES
    return im2col_call("om_pie_tiles_s8", params, layer, pixels, scratch_bytes)


@lowers_layers
def lower_depthwise(layer: Layer, target: Target) -> Lowered | None:
    if not has_lanes(layer) or layer.taps > _STRIP_WORDS:
        return None
    line = as_line(layer)
    window = line.window
    if (window.dilation_w > 1 and window.filter_w > 1) or (channels := _channels(layer)) is None:
        return None
    # A strip holds the taps column by column.
    by_column = channels.filters.reshape(-1, window.filter_h, window.filter_w).swapaxes(1, 2)
    filters = by_column.reshape(layer.channels, -1)
    constants = channels.with_bias(-128 * filters.sum(axis=1, dtype=INT64))
    if layer.taps == _TAPS_IN_REGISTERS:
        constants[:, 3] |= words(filters[:, 0]) << 24
        filters = filters[:, 1:]
    in_fours = _padded(filters, 4).reshape(layer.channels, -1, 4)[..., [0, 2, 1, 3]]
    most_pixels = (_STRIP_WORDS // window.filter_h - window.filter_w) // window.columns.stride + 1
    pixels = _even_share(window.output_w, most_pixels)
    params = _params(layer, tap_windows(line), tile_by_tile(in_fours, constants), layer.taps, pixels, 0)
    scratch_bytes = 2 * 4 * _STRIP_WORDS + 2 * round_up(layer.taps, 4) + 8
    # The first channels of a strip are written before its others are read.
    overlap_offset = layer.overlap_offset(1) + pixels * params.windows.output_bytes
    lowered = one_call("om_mac16_depthwise_s8", params, layer.x, layer.y, scratch_bytes=scratch_bytes)
    return replace(lowered, overlap_offset=min(overlap_offset, layer.y.nbytes))


def _channels(layer: Layer) -> _Channels | None:
    """None unless the layer is int8, and its folded requantization has room for one more bit."""
    if not layer.x.dtype == layer.weights.dtype == layer.y.dtype == INT8:
        return None
    if (folded := folded_requantization(layer)) is None:
        return None
    doubled_bias, multipliers, offsets, shifts = folded.table.astype(INT64).T
    sums = (sum_bounds(layer) - layer.folded_bias()) * folded.is_live + doubled_bias // 2
    reach, offsets = 4 * np.abs(sums).max(axis=0), 2 * offsets + 1
    if reach.max() > INT32_MAX or (reach // 2 + np.abs(offsets)).max() > INT32_MAX - 4 or shifts.max() > 30:
        return None
    filters = layer.weights.reshape(layer.channels, -1) * folded.is_live[:, None]
    return _Channels(filters, np.stack([2 * doubled_bias, multipliers, offsets, shifts + 1], axis=1))


def _padded(filters: Array, multiple: int) -> Array:
    return np.pad(filters, [(0, 0), (0, -filters.shape[1] % multiple)])


def _tile_pixels(layer: Layer, target: Target, row_bytes: int) -> int:
    tile_bytes = _TILE_BYTES if target.ram is None else _TILE_BYTES_IF_RAM_IS_SCARCE
    return _even_share(layer.pixels, min(_MOST_TILE_PIXELS, max(1, tile_bytes // row_bytes)))


def _even_share(total: int, most: int) -> int:
    """The least size that makes no more parts than `most` does."""
    parts = -(-total // most)
    return -(-total // parts)


def _params(
    layer: Layer, windows: WindowWalk, packed: Array, depth: int, tile_pixels: int, row_bytes: int
) -> PackedLayer:
    clamp = layer.requantization.clamp
    return PackedLayer(
        packed=packed.view(UINT32),
        group_words=len(packed) // 4 // layer.groups,
        channels=layer.group_channels,
        depth=depth,
        im2col_row_bytes=row_bytes,
        tile_pixels=tile_pixels,
        reads_in_place=layer.im2col_is_the_input and depth == layer.taps * layer.group_depth,
        is_unsigned=False,
        value_bytes=1,
        clamp=FlooredClamp(clamp.min, clamp.max),
        float_clamp=layer.float_clamp,
        windows=windows,
    )
