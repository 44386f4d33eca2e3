"""Integer layers for the ESP32s: mac16.c, depthwise.c and pie.c."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import INT8, INT16, INT64, UINT8, UINT32, Array, DType, round_up
from onert_py.base.c_fields import I32, AnyArray
from onert_py.base.fixedpoint import INT32_MAX
from onert_py.base.records import record
from onert_py.cores.common.channels import TYPE_SUFFIXES, unfolded_channels, unsigned_weights
from onert_py.cores.common.large_factors import defers_large_factors
from onert_py.cores.common.packed_layers import (
    FlooredClamp,
    OutputStage,
    PackedLayer,
    has_lanes,
    tile_by_tile,
    words,
)
from onert_py.cores.common.requantization import folded_requantization
from onert_py.cores.common.several_pixels import TileCosts, by_input_size, joins_pixels
from onert_py.cores.common.windows import WindowWalk, as_line, im2col_call, im2col_windows, tap_windows
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import Layer, lowers_layers, sum_bounds
from onert_py.kernels.lowerings import one_call
from onert_py.kernels.portable.layers.narrow_weights import keeps_weights_narrow, slice_channels
from onert_py.kernels.structs import VECTOR
from onert_py.kernels.target import Target

# A tile's pixels share one reading of the weights, from flash behind a small cache, and one widening of them.
_MOST_TILE_PIXELS = 32
_TILE_BYTES = 6144
_TILE_BYTES_IF_RAM_IS_SCARCE = 1024
_PADDING_ALLOWED = 1024
_MAC16_ESTIMATE = by_input_size(
    TileCosts(1, 4, 25, 1.2, 50, 90, 16, 43, 4), TileCosts(1, 8, 70, 1.4, 60, 82, 16, 46, 2)
)
_VECTOR_COSTS = TileCosts(1, 16, 12, 0.3, 70, 90, 23, 50, 1)
# These three are also in the C.
_LEAST_PIXELS_TO_WIDEN = 3
_STRIP_WORDS = 128
_TAPS_IN_REGISTERS = 9
# The accumulator is cleared by squaring the high half of a row's length in words.
_MOST_DEPTH = 4 * 0xFFFF
# The sum of a pair's whole bytes must fit in 32 bits. Over many pixels, short rows are faster unpacked whole.
_PAIRED_DEPTHS, _LEAST_SLICED_DEPTH = range(32, 1 << 16), 128


@record(kw_only=True)
class VectorLayer:
    layer: PackedLayer
    packed: AnyArray
    """In place of the layer's own, so that the weights are aligned for vectors."""


@record(kw_only=True)
class PairedLayer:
    """With two channels' four-bit weights in each byte."""

    whole: VectorLayer
    slice_channels: I32


@record(kw_only=True)
class StripLayer:
    layer: PackedLayer
    lines: I32
    """The most rows of output that a pair of strips gives."""


class _Channels(NamedTuple):
    filters: Array
    """[channel, depth]. They fit int8, unless the layer is uint8."""
    constants: Array
    """int64 [channel, (bias, multiplier, offset, shift)], as xtensa.h reads them."""
    output: OutputStage
    is_folded: bool

    def with_bias(self, addend: Array) -> Array:
        """The constants as words, for sums that are too low by `addend`."""
        return words(self.constants + np.outer(addend, [4 if self.is_folded else 1, 0, 0, 0]))


@lowers_layers
@defers_large_factors
@keeps_weights_narrow
@joins_pixels(_MAC16_ESTIMATE)
def lower_with_mac16(layer: Layer, target: Target) -> Lowered | None:
    if has_lanes(layer) or (channels := _channels(layer)) is None:
        return None
    channels = _in_signed_bytes(layer, channels, 4)
    filters = channels.filters
    if (depth := filters.shape[1]) > _MOST_DEPTH:
        return None
    if layer.x.dtype == INT16:
        weights, constants = _interleaved(filters), words(channels.constants)
    else:
        even, odd = filters[:, ::2], filters[:, 1::2]
        weights = np.stack([odd.view(UINT8) ^ 0x80, even.view(UINT8)], axis=-1)
        constants = channels.with_bias(128 * even.sum(axis=1, dtype=INT64))
    pixels = _tile_pixels(layer, target, 2 * depth)
    widens = pixels >= _LEAST_PIXELS_TO_WIDEN
    pixels = pixels if widens else 1
    params = replace(
        _params(layer, channels, im2col_windows(layer), depth, pixels),
        packed=_with_spare(weights, UINT32),
        constants=constants.view(UINT32),
        im2col_row_bytes=2 * depth,
    )
    # Each pixel has a word and a row. The loops load two words past the last row, or one past the weights.
    scratch_bytes = _total_bytes(layer, pixels) + pixels * (4 + 2 * depth) + widens * 2 * depth + 8
    return im2col_call(_kernel("om_mac16_tiles", layer, channels), params, layer, pixels, scratch_bytes)


@lowers_layers
@defers_large_factors
@keeps_weights_narrow
@joins_pixels(_VECTOR_COSTS.estimate)
def lower_with_vectors(layer: Layer, target: Target) -> Lowered | None:
    if has_lanes(layer) or layer.x.dtype == INT16 or (channels := _channels(layer)) is None:
        return None
    channels = _in_signed_bytes(layer, channels, VECTOR.itemsize)
    filters = channels.filters
    unpadded_bytes = layer.weights.size + 4 * channels.constants.size
    padding_allowed = 0 if target.compactness else max(_PADDING_ALLOWED, unpadded_bytes // 4)
    if filters.size - layer.weights.size > padding_allowed:
        return None
    depth = filters.shape[1]
    # More pixels than MAC16 takes would save little, since nothing is widened.
    pixels = _tile_pixels(layer, target, 2 * depth)
    plain = _params(layer, channels, im2col_windows(layer), depth, pixels)
    params = VectorLayer(
        layer=replace(plain, constants=words(channels.constants).view(UINT32)),
        packed=_with_spare(filters, VECTOR),
    )
    # The loop loads a vector past the last row. The check of the instructions has a row of three vectors.
    scratch_bytes = _total_bytes(layer, pixels) + max(pixels * depth, 3 * VECTOR.itemsize) + VECTOR.itemsize
    return im2col_call(_kernel("om_pie_tiles", layer, channels), params, layer, pixels, scratch_bytes)


@lowers_layers
def lower_int4_with_mac16(layer: Layer, target: Target) -> Lowered | None:
    """For too few pixels to repay unpacking the weights into scratch."""
    if layer.pixels >= _LEAST_PIXELS_TO_WIDEN or (channels := _int4_channels(layer)) is None:
        return None
    filters = _padded(channels.filters, 8)
    if (depth := filters.shape[1]) > _MOST_DEPTH:
        return None
    # In the order of a word's nibbles. The first of each half meets a signed value.
    halves = filters.reshape(layer.channels, -1, 8)[..., [1, 0, 4, 5, 3, 2, 6, 7]].reshape(
        layer.channels, -1, 4
    )
    nibbles = (halves + 8).view(UINT8)
    constants = channels.with_bias(256 * depth - 128 * halves[..., 1:].sum(axis=(1, 2), dtype=INT64))
    params = replace(
        _params(layer, channels, im2col_windows(layer), depth, 1),
        packed=_with_spare(nibbles[..., 0::2] | nibbles[..., 1::2] << 4, UINT32),
        constants=constants.view(UINT32),
        group_words=layer.group_channels * depth // 8,
        im2col_row_bytes=2 * depth,
    )
    return im2col_call(_int4_kernel("om_mac16_rows", channels), params, layer, 1, 2 * depth + 12)


@lowers_layers
def lower_int4_with_vectors(layer: Layer, target: Target) -> Lowered | None:
    """For one tile of pixels, or in place of unpacking several slices."""
    depth = round_up(layer.weights[0].size, VECTOR.itemsize)
    if layer.groups > 1 or depth not in _PAIRED_DEPTHS:
        return None
    if (channels := _int4_channels(layer)) is None:
        return None
    pixels, sliced, held_pairs = _tile_pixels(layer, target, 2 * depth), layer.channels, 1
    if pixels < layer.pixels:
        if not (target.unpacks_weights or target.compactness) or depth < _LEAST_SLICED_DEPTH:
            return None
        # A pair takes the scratch of one channel that is unpacked whole.
        held_pairs = slice_channels(layer, target)
        if layer.channels <= held_pairs:
            return None
        sliced = min(2 * held_pairs, layer.channels)
        held_pairs = (sliced + 1) // 2
    filters = np.pad(_padded(channels.filters, VECTOR.itemsize), [(0, layer.channels % 2), (0, 0)])
    plain = _params(layer, channels, im2col_windows(layer), depth, pixels)
    whole = VectorLayer(
        layer=replace(plain, constants=words(channels.constants).view(UINT32)),
        packed=_with_spare(16 * filters[1::2] + filters[0::2] + 8, VECTOR),
    )
    params = PairedLayer(whole=whole, slice_channels=sliced)
    scratch_bytes = round_up(8 * pixels, VECTOR.itemsize) + (pixels + held_pairs) * depth + VECTOR.itemsize
    lowered = im2col_call(_int4_kernel("om_pie_tiles", channels), params, layer, pixels, scratch_bytes)
    return lowered if sliced == layer.channels else replace(lowered, overlap_offset=None)


def _int4_channels(layer: Layer) -> _Channels | None:
    is_int4 = layer.x.dtype == INT8 and layer.has_int4_weights and not has_lanes(layer)
    return _channels(layer) if is_int4 else None


def _int4_kernel(family: str, channels: _Channels) -> str:
    return f"{family}{'' if channels.is_folded else '_unfolded'}_s4"


@lowers_layers
@defers_large_factors
def lower_depthwise(layer: Layer, target: Target) -> Lowered | None:
    if not has_lanes(layer) or layer.x.dtype != INT8 or layer.taps > _STRIP_WORDS:
        return None
    line = as_line(layer)
    window = line.window
    if (window.dilation_w > 1 and window.filter_w > 1) or (channels := _folded_channels(layer)) is None:
        return None
    # A strip holds the taps column by column.
    by_column = channels.filters.reshape(-1, window.filter_h, window.filter_w).swapaxes(1, 2)
    filters = by_column.reshape(layer.channels, -1)
    constants = channels.with_bias(-128 * filters.sum(axis=1, dtype=INT64))
    if layer.taps == _TAPS_IN_REGISTERS:
        constants[:, 3] |= words(filters[:, 0]) << 24
        filters = filters[:, 1:]
    packed = tile_by_tile(_interleaved(filters), constants).view(UINT32)
    most_pixels = (_STRIP_WORDS // window.filter_h - window.filter_w) // window.columns.stride + 1
    pixels = _even_share(window.output_w, most_pixels)
    params = replace(_params(layer, channels, tap_windows(line), layer.taps, pixels), packed=packed)
    scratch_bytes = 2 * 4 * _STRIP_WORDS + 2 * round_up(layer.taps, 4) + 8
    # The first channels of a strip are written before its others are read.
    overlap_offset = layer.overlap_offset(1) + pixels * params.windows.output_bytes
    lowered = one_call(
        "om_mac16_depthwise_s8",
        StripLayer(layer=params, lines=_strip_lines(line)),
        layer.x,
        layer.y,
        scratch_bytes=scratch_bytes,
    )
    return replace(lowered, overlap_offset=min(overlap_offset, layer.y.nbytes))


def _strip_lines(layer: Layer) -> int:
    rows, columns = layer.window.axes
    is_usual = all(axis.taps == 3 and axis.dilation == 1 and axis.stride <= 2 for axis in (rows, columns))
    if not (is_usual and layer.is_depthwise):
        return 1
    height = _STRIP_WORDS // ((columns.positions - 1) * columns.stride + columns.taps)
    return _even_share(rows.positions, max((height - rows.taps) // rows.stride + 1, 1))


def _kernel(family: str, layer: Layer, channels: _Channels) -> str:
    return f"{family}_{TYPE_SUFFIXES[layer.x.dtype]}{'' if channels.is_folded else '_unfolded'}"


def _channels(layer: Layer) -> _Channels | None:
    """For sums that fit in 32 bits."""
    if (folded := _folded_channels(layer)) is not None:
        return folded
    if layer.x.dtype == UINT8 or (plain := unfolded_channels(layer)) is None:
        return None
    constants = np.stack([plain.biases, plain.multipliers, plain.offsets, plain.shifts], axis=1)
    return _Channels(plain.filters, constants, plain.output, is_folded=False)


def _folded_channels(layer: Layer) -> _Channels | None:
    """None unless the layer has 8 bits, and its folded requantization has room for one more."""
    quantized_zero = layer.input_zero_point - (128 if layer.x.dtype == UINT8 else 0)
    if layer.x.dtype == INT8 != layer.weights.dtype:
        return None
    if (folded := folded_requantization(layer, quantized_zero, spare_bits=1)) is None:
        return None
    doubled_bias, multipliers, offsets, shifts = folded.table.astype(INT64).T
    sums = (sum_bounds(layer) - layer.folded_bias(quantized_zero)) * folded.is_live + doubled_bias // 2
    reach, offsets = 4 * np.abs(sums).max(axis=0), 2 * offsets + 1
    if reach.max() > INT32_MAX or (reach // 2 + np.abs(offsets)).max() > INT32_MAX - 4 or shifts.max() > 30:
        return None
    filters = layer.weights.reshape(layer.channels, -1) * folded.is_live[:, None]
    constants = np.stack([2 * doubled_bias, multipliers, offsets, shifts + 1], axis=1)
    output = OutputStage(FlooredClamp(folded.clamp.min, folded.clamp.max))
    return _Channels(filters, constants, output, is_folded=True)


def _in_signed_bytes(layer: Layer, channels: _Channels, multiple: int) -> _Channels:
    """With int8 filters, padded to a multiple. xtensa.h says how a uint8 layer's come to fit."""
    filters = _padded(channels.filters, multiple)
    if layer.x.dtype != UINT8:
        return channels._replace(filters=filters)
    weights, zero_points = unsigned_weights(filters)
    offsets, constants = 128 - zero_points.astype(INT64), channels.constants.copy()
    # The row's total is taken before its values are made 128 less.
    constants[:, 0] -= 4 * 128 * filters.shape[1] * offsets
    constants[:, 3] |= offsets << 8
    return channels._replace(filters=(weights ^ 0x80).view(INT8), constants=constants)


def _total_bytes(layer: Layer, pixels: int) -> int:
    return round_up(4 * pixels, VECTOR.itemsize) if layer.x.dtype == UINT8 else 0


def _interleaved(filters: Array) -> Array:
    """In the order from which `xtensa_weight_pair` gives consecutive weights."""
    return _padded(filters, 4).reshape(len(filters), -1, 4)[..., [0, 2, 1, 3]]


def _padded(filters: Array, multiple: int) -> Array:
    return np.pad(filters, [(0, 0), (0, -filters.shape[1] % multiple)])


def _with_spare(weights: Array, unit: DType) -> Array:
    """As words or vectors, and one more, since the loops load ahead."""
    return np.pad(tile_by_tile(weights), (0, unit.itemsize)).view(unit)


def _tile_pixels(layer: Layer, target: Target, row_bytes: int) -> int:
    tile_bytes = _TILE_BYTES if target.ram is None else _TILE_BYTES_IF_RAM_IS_SCARCE
    most = _MOST_TILE_PIXELS // layer.joined_pixels
    return _even_share(layer.pixels, min(most, max(1, tile_bytes // row_bytes)))


def _even_share(total: int, most: int) -> int:
    """The least size that makes no more parts than `most` does."""
    parts = -(-total // most)
    return -(-total // parts)


def _params(layer: Layer, channels: _Channels, windows: WindowWalk, depth: int, pixels: int) -> PackedLayer:
    """With no weights yet. `depth` includes the padding of each channel's."""
    return PackedLayer(
        packed=np.zeros(0, UINT32),
        group_words=layer.group_channels * depth // 4,
        channels=layer.group_channels,
        depth=depth,
        tile_pixels=pixels,
        reads_in_place=layer.im2col_is_the_input and depth == layer.taps * layer.group_depth,
        is_unsigned=False,
        value_bytes=layer.y.dtype.itemsize,
        float_clamp=layer.float_clamp,
        windows=windows,
        **channels.output._asdict(),
    )
