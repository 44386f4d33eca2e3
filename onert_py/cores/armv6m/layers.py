"""Integer layers for Armv6-M: layers.c."""

import numpy as np

from onert_py.base.arrays import INT8, INT16, INT64, UINT8, UINT16, Array
from onert_py.cores.common import packed_layers
from onert_py.cores.common.channels import (
    FEW_CHANNELS,
    UNFOLDED,
    Channels,
    has_plain_offsets,
    scalar_channels,
    unsigned_weights,
)
from onert_py.cores.common.large_factors import defers_large_factors
from onert_py.cores.common.packed_layers import in_tiles, tile_by_tile, words
from onert_py.cores.common.several_pixels import TileCosts, by_input_size, joins_pixels
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import Layer, lowers_layers
from onert_py.kernels.portable.layers.narrow_weights import keeps_weights_narrow
from onert_py.kernels.target import Declined, Target

_ESTIMATE = by_input_size(
    TileCosts(2, 4, 72, 7.3, 340, 305, 27, 89, 2.8), TileCosts(4, 1, 244, 20, 220, 156, 26, 35, 6)
)
_FIRST_WEIGHT_BITS = 23
_COMPACT_BIAS_BITS = 24


@lowers_layers
@defers_large_factors
@keeps_weights_narrow
@joins_pixels(_ESTIMATE)
def lower_layer(layer: Layer, target: Target) -> Lowered | None:
    return _lanes(layer) if packed_layers.has_lanes(layer) else _tiles(layer, target)


def _tiles(layer: Layer, target: Target) -> Lowered | None:
    """Weights and 8-bit values are made unsigned, so that two products share a word without borrowing."""
    channels = scalar_channels(layer, layer.input_zero_point + (128 if layer.x.dtype == INT8 else 0))
    if channels is None:
        return None
    if not packed_layers.pads_cheaply(layer, 4):
        raise Declined(FEW_CHANNELS)
    has_bytes = layer.x.dtype.itemsize == 1
    filters = np.pad(channels.filters, ((0, 0), (0, -channels.filters.shape[1] % 4 if has_bytes else 0)))
    table, offset = channel_table(channels), min(int(filters.min()), 0)
    weights, kernel = (filters.astype(INT16) - offset).astype(UINT8), _kernel("tiles", layer, channels)
    if int(filters.max()) - offset > 255:
        # No one offset suits all channels, so each has a zero point, above its shift.
        (weights, zero_points), offset, kernel = (
            unsigned_weights(filters),
            0,
            _kernel("tiles_u8", layer, channels),
        )
        table[:, 3] = table[:, 3] & 255 | words(zero_points) << 8
    output = channels.output
    if layer.shares_weights and (compact := _compact_table(layer, channels)) is not None:
        kernel, table = f"{kernel}_shared", compact
        output = output._replace(output_offset=layer.requantization.output_offset)
    each_group = (weights[group] for group in packed_layers.group_slices(layer))
    if has_bytes and layer.has_int4_weights and target.has(f"{kernel}_s4"):
        kernel, groups = f"{kernel}_s4", list(map(_words_of_nibbles, each_group))
    else:
        groups = [_words_of_weights(each, has_bytes) for each in each_group]
    return packed_layers.tiles_call(
        kernel,
        layer,
        groups,
        1,
        output,
        constants=[tile_by_tile(table)],
        weight_offset=offset,
        alignment=4 if has_bytes else 2,
        may_read_in_place=False,
    )


def _words_of_weights(weights: Array, meet_bytes: bool) -> Array:
    tiles = in_tiles(weights, 4).copy()
    if meet_bytes and len(weights) % 4 in (1, 2):
        # These need no unpacking, which halves the last tile's work.
        tiles[-1] = tiles[-1][:, [0, 2, 1, 3]]
    return tile_by_tile(tiles)


def _words_of_nibbles(weights: Array) -> Array:
    return tile_by_tile(in_tiles(weights[:, 0::2] | weights[:, 1::2] << 4, 4))


def _compact_table(layer: Layer, channels: Channels) -> Array | None:
    """Two words a channel. Where weights are shared, the constants are most of a layer's flash."""
    if layer.groups > 1 or not has_plain_offsets(layer, channels):
        return None
    if np.abs(channels.biases).max() >= 1 << (_COMPACT_BIAS_BITS - 1):
        return None
    return words(
        np.stack([channels.biases << 8 | channels.shifts - 1, channel_table(channels)[:, 1]], axis=1)
    )


def _lanes(layer: Layer) -> Lowered | None:
    if (channels := scalar_channels(layer)) is None:
        return None
    if layer.x.dtype != INT16 and not channels.is_folded:
        raise Declined(UNFOLDED)
    filters = channels.filters.astype(INT64)
    largest_sum = 255 * np.abs(filters).sum(axis=1).max() if layer.x.dtype.itemsize == 1 else 0
    if np.abs(filters).max() > 255 or largest_sum >= 1 << (_FIRST_WEIGHT_BITS - 1):
        raise Declined("its sums could pass 23 bits")
    first, second = np.moveaxis(in_tiles(filters, 2), -1, 0)
    pairs = words(first % (1 << _FIRST_WEIGHT_BITS) + (second << _FIRST_WEIGHT_BITS))
    weights = tile_by_tile(packed_layers.lane_sources(layer, 2).astype(UINT16), pairs)
    packed = np.concatenate([tile_by_tile(channel_table(channels)), weights])
    return packed_layers.lanes_call(_kernel("lanes", layer, channels), layer, packed, channels.output)


def _kernel(kind: str, layer: Layer, channels: Channels) -> str:
    if layer.x.dtype == INT16:
        return f"om_thumb1_{kind}_s16"
    return f"om_thumb1_{kind}" if channels.is_folded else f"om_thumb1_{kind}_unfolded"


def channel_table(channels: Channels) -> Array:
    """Four words a channel. A multiplier's high half compensates for its signed low half."""
    _, biases, multipliers, offsets, shifts, is_folded, _ = channels
    if is_folded:
        biases, multipliers, offsets = (
            2 * biases,
            multipliers + 2 * (multipliers & 0x8000),
            offsets - (1 << 14),
        )
    return words(np.stack([biases, multipliers, offsets, shifts], axis=1))
