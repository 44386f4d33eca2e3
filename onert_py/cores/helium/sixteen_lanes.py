"""int8 depthwise layers whose channels all shift to the right: sixteen_lanes.c."""

from dataclasses import replace

import numpy as np

from onert_py.base.arrays import INT64, UINT16, UINT32, Array
from onert_py.base.fixedpoint import INT32_MAX
from onert_py.cores.common.channels import Channels
from onert_py.cores.common.packed_layers import in_tiles, lanes_params, tile_by_tile, words
from onert_py.cores.common.windows import WindowWalk, taps_call
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import Layer
from onert_py.kernels.lowerings import one_call

_LANES, _TAP_REGISTERS = 16, 9


def sixteen_lanes(layer: Layer, channels: Channels) -> Lowered | None:
    """Two taps' products must add up within 16 bits, and a sum must not saturate."""
    count, filters = layer.channels, np.pad(channels.filters, ((0, 0), (0, layer.taps % 2)))
    pairs = np.abs(filters.astype(INT64)).reshape(count, -1, 2).sum(axis=2)
    if pairs.max() > 255 or (np.abs(channels.biases) + 128 * pairs.sum(axis=1)).max() > INT32_MAX:
        return None
    # Eight lanes serve so few channels as fast.
    if count < 8 and count != 4:
        return None
    lanes = _lane_channels(count)
    biases, *factors = (
        in_tiles(values[lanes], _LANES)
        for values in (words(channels.biases), words(channels.multipliers), channels.shifts)
    )
    starts, ends = (biases[:, k::4] for k in range(4)), (x[:, k::4] for k in (0, 2, 1, 3) for x in factors)
    packed = tile_by_tile(*starts, in_tiles(channels.filters[lanes], _LANES), *ends)
    params = lanes_params(layer, packed, channels.output, padding_values=_LANES)
    places = _tap_places(params.windows)
    kernel = "om_helium_any_lanes_s8"
    if len(lanes) % 4 == 0 and layer.taps > 1 and places.max() <= np.iinfo(UINT16).max:
        kernel = "om_helium_sixteen_lanes_s8"
        params = replace(
            params,
            constants=tile_by_tile(*(in_tiles(each.astype(UINT16), 4) for each in places)).view(UINT32),
            tile_pixels=max(_LANES // count, 1) if params.windows.columns.stride == 1 else 1,
        )
    lowered = taps_call(kernel, params, layer, ahead=len(lanes) - count if count > _LANES else 0)
    if layer.taps > _TAP_REGISTERS:
        return lowered
    return replace(one_call(kernel, params, layer.x, layer.y), overlap_offset=lowered.overlap_offset)


def _lane_channels(count: int) -> Array:
    """The channel in each lane of each vector."""
    if _LANES % count == 0:
        return np.arange(_LANES) % count
    whole = count - count % _LANES
    repeated = -count % 4 if whole else 0
    return np.concatenate([np.arange(whole), np.arange(whole - repeated, count)])


def _tap_places(windows: WindowWalk) -> Array:
    """[(row, column), tap], from the window's corner."""
    axes = windows.rows, windows.columns
    places = np.meshgrid(*(np.arange(axis.runs) * axis.run_stride for axis in axes), indexing="ij")
    return np.reshape(places, (2, -1))
