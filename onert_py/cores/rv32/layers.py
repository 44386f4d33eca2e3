"""Integer layers for RV32IM: layers.c."""

import numpy as np

from onert_py.base.arrays import INT16, Array
from onert_py.cores.common import packed_layers
from onert_py.cores.common.channels import (
    FEW_CHANNELS,
    TYPE_SUFFIXES,
    UNFOLDED,
    Channels,
    byte_weights,
    has_plain_offsets,
    lane_weights,
    scalar_channels,
)
from onert_py.cores.common.large_factors import defers_large_factors
from onert_py.cores.common.packed_layers import in_tiles, tile_by_tile, words
from onert_py.cores.common.several_pixels import TileCosts, by_input_size, joins_pixels
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import Layer, lowers_layers
from onert_py.kernels.portable.layers.narrow_weights import keeps_weights_narrow
from onert_py.kernels.target import Declined, Target

_ESTIMATE = by_input_size(
    TileCosts(4, 1, 95, 11, 0, 70, 22, 55, 2.6), TileCosts(1, 1, 44, 3, 50, 110, 31, 100, 3.3)
)
# A third pixel saves a sixteenth of the instructions, which is not worth much RAM.
_LARGEST_OF_THREE_IM2COL_ROWS = 384


@lowers_layers
@defers_large_factors
@keeps_weights_narrow
@joins_pixels(_ESTIMATE)
def lower_layer(layer: Layer, target: Target) -> Lowered | None:
    if (channels := scalar_channels(layer)) is None:
        return None
    name = TYPE_SUFFIXES[layer.x.dtype] + ("" if channels.is_folded else "_unfolded")
    if packed_layers.has_lanes(layer):
        if layer.x.dtype != INT16 and not channels.is_folded:
            raise Declined(UNFOLDED)
        return packed_layers.lanes_call(
            f"om_rv32_lanes_{name}", layer, _lanes(layer, channels), channels.output
        )
    if not packed_layers.pads_cheaply(layer, 4):
        raise Declined(FEW_CHANNELS)
    weights, zero_points = byte_weights(layer, channels)
    groups, constants = [], []
    for group in packed_layers.group_slices(layer):
        biases, tiles, factors = _parts(weights, channels, group, 4)
        groups.append(tile_by_tile(tiles))
        constants.append(tile_by_tile(*(in_tiles(each[group], 4) for each in zero_points), biases, factors))
    if layer.shares_weights and layer.pixels == layer.groups == 1 and has_plain_offsets(layer, channels):
        return _shared_row(layer, channels, groups)
    is_short = weights.shape[1] * layer.x.dtype.itemsize <= _LARGEST_OF_THREE_IM2COL_ROWS
    pixels = 3 if is_short or layer.im2col_is_the_input else 2
    kernel = f"om_rv32_tiles_{name}"
    return packed_layers.tiles_call(
        kernel, layer, groups, pixels, channels.output, constants=constants, alignment=4
    )


def _shared_row(layer: Layer, channels: Channels, groups: list[Array]) -> Lowered:
    """With nine bytes of constants a channel."""
    columns = words(channels.biases), words(channels.multipliers), channels.shifts
    constants = [tile_by_tile(*(in_tiles(column, 4) for column in columns))]
    output = channels.output._replace(output_offset=layer.requantization.output_offset)
    return packed_layers.tiles_call(
        "om_rv32_row_s8_shared", layer, groups, 1, output, constants=constants, alignment=4
    )


def _lanes(layer: Layer, channels: Channels) -> Array:
    weights, own = lane_weights(layer, channels), layer.channels // 8 * 8 if layer.is_depthwise else 0
    sources = words(packed_layers.lane_sources(layer, 4)[own // 4 :])
    eights, fours = _parts(weights, channels, slice(own), 8), _parts(weights, channels, slice(own, None), 4)
    return np.concatenate([tile_by_tile(*eights), tile_by_tile(sources, *fours)])


def _parts(weights: Array, channels: Channels, some: slice, lanes: int) -> tuple[Array, Array, Array]:
    factors = words(channels.multipliers), words(channels.offsets), channels.shifts
    ends = tile_by_tile(*(in_tiles(values[some], 4) for values in factors)).reshape(-1, 9 * lanes)
    return in_tiles(words(channels.biases[some]), lanes), in_tiles(weights[some], lanes), ends
