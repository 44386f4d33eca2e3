"""int8 layers for the Cortex-M3: layers.c."""

from onert_py.base.arrays import INT8
from onert_py.cores.common import packed_layers
from onert_py.cores.common.large_factors import defers_large_factors
from onert_py.cores.common.packed_layers import FlooredClamp, OutputStage, in_tiles, tile_by_tile
from onert_py.cores.common.requantization import folded_requantization
from onert_py.cores.common.several_pixels import TileCosts, joins_pixels
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import Layer, lowers_layers
from onert_py.kernels.portable.layers.narrow_weights import keeps_weights_narrow
from onert_py.kernels.target import Target

_COSTS = TileCosts(4, 1, 71, 6.9, 12, 115, 24, 51, 1.8)


@lowers_layers
@defers_large_factors
@keeps_weights_narrow
@joins_pixels(_COSTS.estimate)
def lower_layer(layer: Layer, target: Target) -> Lowered | None:
    is_int8 = layer.x.dtype == layer.weights.dtype == INT8
    folded = folded_requantization(layer) if is_int8 else None
    if folded is None or packed_layers.has_lanes(layer) or not packed_layers.pads_cheaply(layer, 4):
        return None
    weights = layer.weights.reshape(layer.channels, -1) * folded.is_live[:, None]
    groups = [tile_by_tile(in_tiles(weights[group], 4)) for group in packed_layers.group_slices(layer)]
    output = OutputStage(FlooredClamp(folded.clamp.min, folded.clamp.max))
    return packed_layers.tiles_call(
        "om_thumb2_tiles_s8", layer, groups, 2, output, constants=[tile_by_tile(folded.table)], alignment=4
    )
