"""Integer layers for Armv6-M: layers.c."""

import numpy as np

from onert_py.base.arrays import INT8, INT16, INT64, UINT8, UINT16, Array
from onert_py.cores.common import packed_layers
from onert_py.cores.common.channels import Channels, scalar_channels, unsigned_weights
from onert_py.cores.common.packed_layers import in_tiles, tile_by_tile, words
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import Layer, lowers_layers
from onert_py.kernels.portable.layers.narrow_weights import keeps_weights_narrow
from onert_py.kernels.target import Target

_FIRST_WEIGHT_BITS = 23


@lowers_layers
@keeps_weights_narrow
def lower_layer(layer: Layer, target: Target) -> Lowered | None:
    return _lanes(layer) if packed_layers.has_lanes(layer) else _tiles(layer)


def _tiles(layer: Layer) -> Lowered | None:
    """Weights and 8-bit values are made unsigned, so that two products share a word without borrowing."""
    channels = scalar_channels(layer, layer.input_zero_point + (128 if layer.x.dtype == INT8 else 0))
    if channels is None or not packed_layers.pads_cheaply(layer, 4):
        return None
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
    groups = [_words_of_weights(weights[group], has_bytes) for group in packed_layers.group_slices(layer)]
    return packed_layers.tiles_call(
        kernel,
        layer,
        groups,
        1,
        channels.output,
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


def _lanes(layer: Layer) -> Lowered | None:
    if (channels := scalar_channels(layer)) is None:
        return None
    filters = channels.filters.astype(INT64)
    largest_sum = 255 * np.abs(filters).sum(axis=1).max() if layer.x.dtype.itemsize == 1 else 0
    if np.abs(filters).max() > 255 or largest_sum >= 1 << (_FIRST_WEIGHT_BITS - 1):
        return None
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
