"""Layers for Helium: dense.c, dense_s8.c, depthwise.c and layers_f32.c."""

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, UINT8, UINT16, Array
from onert_py.cores.common import packed_layers
from onert_py.cores.common.channels import (
    TYPE_SUFFIXES,
    Channels,
    byte_weights,
    lane_weights,
    unfolded_channels,
)
from onert_py.cores.common.large_factors import defers_large_factors
from onert_py.cores.common.packed_layers import OutputStage, in_tiles, tile_by_tile, words
from onert_py.cores.common.several_pixels import TileCosts, by_input_size, joins_pixels
from onert_py.cores.common.windows import as_line
from onert_py.cores.helium.sixteen_lanes import sixteen_lanes
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import Layer, lowers_layers
from onert_py.kernels.portable.layers.narrow_weights import keeps_weights_narrow
from onert_py.kernels.target import Target

_ESTIMATE = by_input_size(
    TileCosts(4, 16, 18, 0.36, 15, 45, 6, 65, 0.8), TileCosts(4, 8, 18, 0.8, 18, 66, 3, 56, 1.1)
)
_VECTOR_BYTES = 16
# Im2col rows this short are gathered four at a time, which halves the calls.
_SHORT_IM2COL_ROW_BYTES = 128
# The formats that each kind of kernel has.
_TILES = {"s8", "s8_any", "s8_to_s16_any", "u8_any", "s16_any", "s16_once"}
_LANES = {"s8", "s8_any", "u8_any", "s16_any", "s16_once"}
_SPREAD = {"s8_any", "u8_any", "s16_any", "s16_once"}


@lowers_layers
def lower_layer(layer: Layer, target: Target) -> Lowered | None:
    # The other kernels take any factor at little cost.
    may_take_sixteen = layer.is_depthwise and layer.x.dtype == INT8 and _clamps_negatives(layer)
    return (defers_large_factors(_lower_layer) if may_take_sixteen else _lower_layer)(layer, target)


def _clamps_negatives(layer: Layer) -> bool:
    """The step for negative halves then does no harm, even to a channel that is not shifted."""
    return layer.requantization.centred_clamp.min >= 0


@keeps_weights_narrow
@joins_pixels(_ESTIMATE)
def _lower_layer(layer: Layer, target: Target) -> Lowered | None:
    if layer.x.dtype == FLOAT32:
        return _float_layer(layer)
    if (channels := unfolded_channels(layer)) is None:
        return None
    return (_lanes(layer, channels) if packed_layers.has_lanes(layer) else None) or _tiles(layer, channels)


def shifts_right(layer: Layer, channels: Channels) -> bool:
    return bool(channels.shifts.max() <= (0 if _clamps_negatives(layer) else -1))


def _format(layer: Layer, channels: Channels, among: set[str]) -> str | None:
    """The end of the name of the fastest kernel that rounds as the layer does."""
    types = "_to_".join(dict.fromkeys(TYPE_SUFFIXES[tensor.dtype] for tensor in (layer.x, layer.y)))
    if layer.requantization.wide_accumulator:
        names = [f"{types}_once"]
    else:
        names = [types, f"{types}_any"] if shifts_right(layer, channels) else [f"{types}_any"]
    return next((name for name in names if name in among), None)


def _constants(channels: Channels, lanes: int, some: slice = slice(None)) -> list[Array]:
    """Biases, multipliers and shifts, each [tile, lane]."""
    columns = words(channels.biases), words(channels.multipliers), channels.shifts
    return [in_tiles(values[some], lanes) for values in columns]


def _tile_pixels(layer: Layer) -> int:
    is_short = layer.weights[0].size * layer.x.dtype.itemsize <= _SHORT_IM2COL_ROW_BYTES
    return 4 if is_short and not layer.im2col_is_the_input else 2


def _tiles(layer: Layer, channels: Channels) -> Lowered | None:
    if (name := _format(layer, channels, _TILES)) is None:
        return None
    (weights, zero_points), lanes = byte_weights(layer, channels), _VECTOR_BYTES // layer.x.dtype.itemsize
    head = (weights.shape[1] - 1) % lanes + 1
    blocks = np.insert(weights, [head] * (lanes - head), 0, axis=1).reshape(layer.channels, -1, lanes)

    def constants_of(some: slice) -> list[Array]:
        return [*(in_tiles(each[some], 4) for each in zero_points), *_constants(channels, 4, some)]

    def tiles(some: slice, width: int) -> Array:
        constants = [] if layer.shares_weights else constants_of(some)
        return tile_by_tile(np.moveaxis(in_tiles(blocks[some], width), -1, 2), *constants)

    groups, leftover = [], 0 if packed_layers.pads_cheaply(layer, 4) else layer.group_channels % 4
    for group in packed_layers.group_slices(layer):
        split = group.stop - leftover
        # The last block of a lone leftover channel is read as if three more followed it.
        last = (
            [
                tiles(slice(split, group.stop), leftover),
                np.zeros(3 * lanes if layer.shares_weights else 12, UINT8),
            ]
            if leftover
            else []
        )
        groups.append(np.concatenate([tiles(slice(group.start, split), 4), *last]))
    if name == "s8" and not layer.shares_weights:
        return _usual_tiles(layer, groups, 1 if leftover else 2, channels.output)
    kernel, pixels = f"om_helium_tiles_{name}", 1 if leftover else _tile_pixels(layer)
    if not layer.shares_weights:
        return packed_layers.tiles_call(kernel, layer, groups, pixels, channels.output)
    constants = [tile_by_tile(*constants_of(group)) for group in packed_layers.group_slices(layer)]
    return packed_layers.tiles_call(
        f"{kernel}_shared", layer, groups, pixels, channels.output, constants=constants
    )


def _usual_tiles(layer: Layer, groups: list[Array], tile_pixels: int, output: OutputStage) -> Lowered:
    kernel = "om_helium_tiles_s8"
    if layer.im2col_is_the_input:
        kernel = "om_helium_pairs_s8" if min(tile_pixels, layer.pixels) == 2 else "om_helium_rows_s8"
    return packed_layers.tiles_call(kernel, as_line(layer), groups, tile_pixels, output)


def _lanes(layer: Layer, channels: Channels) -> Lowered | None:
    if (name := _format(layer, channels, _LANES if layer.is_depthwise else _SPREAD)) is None:
        return None
    if name == "s8" and (lowered := sixteen_lanes(layer, channels)):
        return lowered
    weights, (biases, *factors) = in_tiles(lane_weights(layer, channels), 8), _constants(channels, 8)
    parts = [biases[:, 0::2], biases[:, 1::2], weights, *(x[:, half::2] for half in (0, 1) for x in factors)]
    if not layer.is_depthwise:
        parts.insert(0, packed_layers.lane_sources(layer, 8).astype(UINT16))
    kernel = f"om_helium_{'lanes' if layer.is_depthwise else 'spread'}_{name}"
    return packed_layers.lanes_call(kernel, layer, tile_by_tile(*parts), channels.output)


def _float_layer(layer: Layer) -> Lowered:
    columns = np.concatenate([layer.bias[:, None], layer.weights.reshape(layer.channels, -1)], axis=1)
    if not packed_layers.has_lanes(layer):
        groups = [_packed_floats(columns[group]) for group in packed_layers.group_slices(layer)]
        return packed_layers.tiles_call(
            "om_helium_tiles_f32", layer, groups, _tile_pixels(layer), OutputStage()
        )
    kernel = "om_helium_lanes_f32" if layer.is_depthwise else "om_helium_spread_f32"
    sources = [] if layer.is_depthwise else [words(packed_layers.lane_sources(layer, 8))]
    return packed_layers.lanes_call(kernel, layer, _packed_floats(columns, *sources), OutputStage())


def _packed_floats(columns: Array, *heads: Array) -> Array:
    """Whole tiles, the leftover channels, and the floats that their last load reads past them."""
    tiles, leftover = divmod(len(columns), 8)
    whole = tile_by_tile(*(head[:tiles] for head in heads), in_tiles(columns[: 8 * tiles], 8))
    if not leftover:
        return whole
    last = tile_by_tile(*(head[tiles:] for head in heads), in_tiles(columns[8 * tiles :], leftover))
    return np.concatenate([whole, last, np.zeros(4 * (8 - leftover), UINT8)])
