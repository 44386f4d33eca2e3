"""Which loops the Cortex-M4, M7 and M33 run a layer with."""

from dataclasses import replace

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8
from onert_py.cores.armv7em.dense import lower_dense
from onert_py.cores.armv7em.depthwise import lower_depthwise
from onert_py.cores.armv7em.floats import lower_float
from onert_py.cores.armv7em.one_row import lower_one_row
from onert_py.cores.armv7em.requantization import TILE
from onert_py.cores.common.large_factors import defers_large_factors
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import Layer, lowers_layers
from onert_py.kernels.portable.layers.narrow_weights import keeps_weights_narrow
from onert_py.kernels.target import Target

_MOST_PADDED_WEIGHTS = 1024


@lowers_layers
@defers_large_factors
@keeps_weights_narrow
def lower_layer(layer: Layer, target: Target) -> Lowered | None:
    if layer.x.dtype == FLOAT32:
        return lower_float(layer, target)
    if layer.group_depth == 1 and layer.groups >= TILE:
        # Its weights take twice the flash.
        return None if target.compactness else lower_depthwise(layer)
    is_narrow_row = layer.x.dtype == INT8 and layer.pixels == 1 and layer.channels <= TILE // 2
    if is_narrow_row and layer.weights.size > _MOST_PADDED_WEIGHTS:
        # Half of the tile would be padding. The portable kernel is as fast, from half the flash.
        return None
    layer = _ungrouped(layer) if layer.window.input_c <= TILE else layer
    return lower_one_row(layer, target) or lower_dense(layer, target)


def _ungrouped(layer: Layer) -> Layer:
    """The same layer with zeros for the other groups' inputs. With so few, one im2col row costs less."""
    own = np.arange(layer.channels)[:, None] // layer.group_channels == np.arange(layer.groups)
    filters = layer.weights[:, :, None] * own[:, None, :, None]
    return replace(layer, weights=filters.reshape(layer.channels, layer.taps, -1))
