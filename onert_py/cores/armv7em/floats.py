"""Float layers for the DSP cores' scalar FPU. floats.c says what the loops read."""

from dataclasses import replace

import numpy as np

from onert_py.base.arrays import FLOAT32, Array
from onert_py.cores.armv7em.dense import dense_call, dense_params, driver_of
from onert_py.cores.armv7em.depthwise import depthwise_call
from onert_py.cores.armv7em.requantization import TILE, DspFinish
from onert_py.cores.common.windows import im2col_windows
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import Layer
from onert_py.kernels.lowerings import one_call
from onert_py.kernels.target import Target

_LARGEST = float(np.finfo(FLOAT32).max)
_NO_CLAMP, _RELU, _RELU_WITH_CEILING, _ANY_CLAMP = range(4)
# From this depth and width on, loop overhead is small enough to trade instructions for cycles.
_DEEP, _WIDE = 64, 16


def lower_float(layer: Layer, target: Target) -> Lowered:
    filters = layer.weights.reshape(layer.groups, layer.group_channels, -1)
    bias, finish = layer.bias.reshape(layer.groups, -1), DspFinish(value_bytes=FLOAT32.itemsize)
    if layer.group_depth == 1 and layer.groups > 1 and layer.group_channels < 2 * TILE:
        planes = _packed(layer, filters.swapaxes(0, 1), bias.T, step=3)
        return depthwise_call("om_dsp_depthwise_f32", layer, planes, finish, taps=layer.taps, ahead=0)
    windows, depth = im2col_windows(layer), filters.shape[2]
    params = dense_params(layer, target, windows, depth, _packed(layer, filters, bias, step=4), finish=finish)
    params = replace(params, tiles=replace(params.tiles, pixel_stride=windows.output_bytes))
    stem = "om_dsp_f32_dense" if layer.is_dense else "om_dsp_f32"
    if driver_of(layer, windows) == "row":
        return one_call(f"{stem}_row", params, layer.x, layer.y)
    form = "_grouped" if layer.groups > 1 else "_deep" if depth >= _DEEP and layer.channels >= _WIDE else ""
    return dense_call(stem + form, params, params, layer)


def _packed(layer: Layer, filters: Array, bias: Array, step: int) -> Array:
    """Packs filters that are [group, channel, depth] into [group, word]."""
    (count, channels, depth), low, high = filters.shape, layer.float_clamp.min, layer.float_clamp.max
    head = np.array([channels, _clamp_kind(low, high), *np.array([low, high], FLOAT32).view(np.uint32)])
    parts, eights = [np.tile(head.astype(np.uint32), (count, 1))], channels // 8 * 8 if step == 3 else 0
    for first in (*range(0, eights, 8), *range(eights, channels, TILE)):
        tile, stepped = (
            (slice(first, first + 8), 0)
            if first < eights
            else (slice(first, first + TILE), depth // step * step)
        )
        weights = filters[:, tile]
        steps = weights[..., :stepped].reshape(*weights.shape[:2], stepped // step, step)
        floats = [steps.swapaxes(1, 2), weights[..., stepped:].swapaxes(1, 2)]
        floats.insert(2 if layer.is_dense else 0, bias[:, tile])
        parts += [np.ascontiguousarray(part, FLOAT32).reshape(count, -1).view(np.uint32) for part in floats]
    return np.concatenate(parts, axis=1)


def _clamp_kind(low: float, high: float) -> int:
    if low == 0 and high > 0:
        return _RELU if high >= _LARGEST else _RELU_WITH_CEILING
    return _NO_CLAMP if min(-low, high) >= _LARGEST else _ANY_CLAMP
