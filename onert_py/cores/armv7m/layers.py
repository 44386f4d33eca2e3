"""int8 layers for the Cortex-M3: thumb2_layers.c."""

from onert_py.base.arrays import INT8
from onert_py.compiler.lowering.calls import Lowered
from onert_py.compiler.lowering.chips import rv32, streams
from onert_py.compiler.lowering.chips.registry import lowers_layers
from onert_py.compiler.lowering.chips.rescaling import folded_rescaling
from onert_py.compiler.lowering.chips.streams import CodeRange, in_tiles, tile_by_tile
from onert_py.compiler.lowering.layer import Layer
from onert_py.compiler.targets import Target


@lowers_layers("thumb2")
def lower_layer(layer: Layer, target: Target) -> Lowered | None:
    is_int8 = layer.x.dtype == layer.filters.dtype == INT8
    rescaling = folded_rescaling(layer) if is_int8 else None
    if rescaling is None or streams.has_lanes(layer) or not streams.pads_cheaply(layer, 4):
        # RISC-V's loops are plain C.
        return rv32.lower_layer(layer, target)
    weights = layer.filters.reshape(layer.channels, -1) * rescaling.is_live[:, None]
    groups = [
        tile_by_tile(in_tiles(weights[group], 4), in_tiles(rescaling.table[group], 4).swapaxes(1, 2))
        for group in streams.group_slices(layer)
    ]
    codes = CodeRange(rescaling.lowest, rescaling.highest)
    return streams.tiles_call("om_thumb2_tiles_s8", layer, groups, 2, alignment=4, range=codes)
