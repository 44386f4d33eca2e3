"""Which loops the Cortex-M4, M7 and M33 run a layer with."""

from dataclasses import replace

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8
from onert_py.cores.armv7em.dense import lower_dense
from onert_py.cores.armv7em.depthwise import lower_depthwise
from onert_py.cores.armv7em.few_channels import estimate, lower_few_channels
from onert_py.cores.armv7em.floats import lower_float
from onert_py.cores.armv7em.one_row import lower_one_row
from onert_py.cores.armv7em.requantization import TILE
from onert_py.cores.common.channels import FEW_CHANNELS
from onert_py.cores.common.large_factors import defers_large_factors
from onert_py.cores.common.several_pixels import joins_pixels
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import Layer, lowers_layers
from onert_py.kernels.lowerings import SAVES_FLASH
from onert_py.kernels.portable.layers.narrow_weights import keeps_weights_narrow
from onert_py.kernels.target import Declined, Target

_MOST_PADDED_WEIGHTS = 1024


def usual_loops(layer: Layer, target: Target) -> Lowered | None:
    if layer.x.dtype == FLOAT32:
        return lower_float(layer, target)
    if layer.group_depth == 1 and layer.groups >= TILE:
        if target.compactness:
            # Its weights would take twice the flash.
            raise Declined(SAVES_FLASH)
        return lower_depthwise(layer)
    is_narrow_row = layer.x.dtype == INT8 and layer.pixels == 1 and layer.channels <= TILE // 2
    if is_narrow_row and layer.weights.size > _MOST_PADDED_WEIGHTS:
        # Half of the tile would be padding. The portable kernel is as fast, from half the flash.
        raise Declined(FEW_CHANNELS)
    return _integer_loops(_ungrouped(layer) if layer.window.input_c <= TILE else layer, target)


@joins_pixels(estimate)
def _integer_loops(layer: Layer, target: Target) -> Lowered | None:
    return lower_one_row(layer, target) or lower_few_channels(layer, target) or lower_dense(layer, target)


lower_layer = lowers_layers(defers_large_factors(keeps_weights_narrow(usual_loops)))


def _ungrouped(layer: Layer) -> Layer:
    """The same layer with zeros for the other groups' inputs. With so few, one im2col row costs less."""
    own = np.arange(layer.channels)[:, None] // layer.group_channels == np.arange(layer.groups)
    filters = layer.weights[:, :, None] * own[:, None, :, None]
    return replace(layer, weights=filters.reshape(layer.channels, layer.taps, -1))
