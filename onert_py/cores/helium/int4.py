"""int8 layers with four-bit weights, which are read as they are stored: int4.c."""

import numpy as np

from onert_py.base.arrays import INT8
from onert_py.cores.common import packed_layers
from onert_py.cores.common.channels import unfolded_channels
from onert_py.cores.common.packed_layers import in_tiles, tile_by_tile, words
from onert_py.cores.common.windows import as_line
from onert_py.cores.helium.layers import shifts_right
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import Layer, lowers_layers
from onert_py.kernels.target import Target

_BLOCK = 32
# More pixels than this repay unpacking the weights into scratch, if they cannot go in pairs.
_MOST_SINGLE_PIXELS = 16
# Products are taken 16 times over, in 32 bits.
_MOST_DEPTH = (1 << 17) - 1


@lowers_layers
def lower_int4(layer: Layer, target: Target) -> Lowered | None:
    depth = layer.weights[0].size
    if not (layer.x.dtype == layer.y.dtype == INT8 and layer.has_int4_weights) or layer.shares_weights:
        return None
    if not _BLOCK <= depth <= _MOST_DEPTH or layer.group_channels < 2:
        return None
    if (channels := unfolded_channels(layer)) is None:
        return None
    in_pairs = layer.pixels > 1 and shifts_right(layer, channels) and target.has("om_helium_pairs_s4")
    if not in_pairs and layer.pixels > _MOST_SINGLE_PIXELS:
        return None
    padded = np.insert(channels.filters, [depth % _BLOCK] * (-depth % _BLOCK), 0, axis=1)
    blocks = padded.reshape(layer.channels, -1, 2, _BLOCK // 2)
    pairs = blocks[:, :, 0] & 15 | blocks[:, :, 1] << 4
    constants = words(channels.biases), words(channels.multipliers), channels.shifts
    groups = [
        tile_by_tile(
            in_tiles(pairs[some], 4).swapaxes(2, 3), *(in_tiles(each[some], 4) for each in constants)
        )
        for some in packed_layers.group_slices(layer)
    ]
    kernel, pixels = ("om_helium_pairs_s4", 2) if in_pairs else ("om_helium_tiles_s4", 1)
    return packed_layers.tiles_call(kernel, as_line(layer), groups, pixels, channels.output)
