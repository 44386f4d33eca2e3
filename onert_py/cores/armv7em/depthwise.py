"""Integer depthwise layers for the DSP cores. depthwise.c says what the loops read."""

from dataclasses import dataclass, replace

import numpy as np

from onert_py.base.arrays import INT16, INT32, INT64, Array, round_up
from onert_py.base.c_fields import I32, AnyArray
from onert_py.cores.armv7em.requantization import INPUT_NAMES, TILE, DspFinish, dsp_requantization, in_words
from onert_py.cores.common.channels import UNFOLDED
from onert_py.cores.common.windows import WindowWalk, tap_windows, taps_call
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import Layer
from onert_py.kernels.target import Declined

# The pairs of taps in one iteration of the loop.
_UNROLLED = 4


@dataclass(frozen=True, kw_only=True)
class DspLanes:
    """The assembly reads these in order."""

    weights: AnyArray
    step: I32
    pixel_bytes: I32
    taps: I32
    """The integer loops need an odd number, and get a tap of zeros if need be."""
    first_pairs: I32
    """The pairs of taps in the loop's first iteration."""


@dataclass(frozen=True, kw_only=True)
class DspDepthwise:
    lanes: DspLanes
    windows: WindowWalk
    multiplier: I32
    plane_words: I32
    table_offset: I32
    finish: DspFinish


def lower_depthwise(layer: Layer) -> Lowered | None:
    """For a layer with a group for each of `TILE` or more input channels."""
    is_wide, size, multiplier = layer.x.dtype == INT16, layer.x.dtype.itemsize, layer.group_channels
    if (
        requantized := dsp_requantization(_with_small_factors(layer))
    ) is None or layer.y.dtype != layer.x.dtype:
        raise Declined(UNFOLDED)
    filters = requantized.filters[:, :, 0].astype(INT32) * (1 if is_wide else 2)
    sizes = np.abs(filters)
    # A weight must fit in a halfword, and a sum over int16 in a word.
    if sizes.max() >= 1 << 15 or (is_wide and sizes.sum(axis=1, dtype=INT64).max() >= 1 << 16):
        raise Declined("its weights or its sums are too wide for the core's loop")
    starts = np.minimum(np.arange(0, layer.groups, TILE), layer.groups - TILE)
    channels = (starts[:, None] + np.arange(TILE)) * multiplier + np.arange(multiplier)[:, None, None]
    # These two are [plane, tile, channel of the tile, ...].
    weights = np.pad(filters, [(0, 0), (0, 1 - layer.taps % 2)])[channels]
    constants = requantized.table[channels].view(np.uint32)
    tiles, pairs = channels.shape[:2], layer.taps // 2
    first = in_words(weights[..., 0].reshape(*tiles, 2, 2).swapaxes(2, 3))
    further = in_words(weights[..., 1:].reshape(*tiles, TILE, pairs, 2)).swapaxes(2, 3)
    if is_wide:
        parts = [first, further, constants]
    else:
        shifts = constants[..., 3].astype(np.uint8, order="C").view("<u4")
        parts = [first, constants[..., 0], further, shifts, constants[..., 1:3]]
    packed = np.concatenate([part.reshape(*tiles, -1) for part in parts], axis=2)
    stem = f"om_dsp_depthwise_{INPUT_NAMES[layer.x.dtype]}_{requantized.form}"
    stepped_back = size * (-layer.groups % TILE) if multiplier == 1 else 0
    planes = packed.reshape(multiplier, -1)
    return depthwise_call(stem, layer, planes, requantized.finish, taps=2 * pairs + 1, ahead=stepped_back)


def _with_small_factors(layer: Layer) -> Layer:
    """A 64-bit sum is rounded once, so a large factor's powers of two can move to the weights."""
    old = layer.requantization
    if not old.wide_accumulator:
        return layer
    gains = np.maximum(old.shifts + 1, 0) * (old.multipliers != 0)
    weights, bias = layer.weights.astype(INT64) << gains[:, None, None], layer.bias << gains
    return replace(layer, weights=weights, bias=bias, requantization=replace(old, shifts=old.shifts - gains))


def depthwise_call(
    stem: str, layer: Layer, planes: Array, finish: DspFinish, taps: int, ahead: int
) -> Lowered:
    """The call of a kernel of `OM_DSP_DEPTHWISE`. `planes` has the packed weights of each filter."""
    windows, multiplier = tap_windows(layer), layer.group_channels
    planes_bytes = round_up(windows.output_bytes, 8) if multiplier > 1 else 0
    params = DspDepthwise(
        lanes=DspLanes(
            weights=planes,
            step=windows.columns.stride * windows.pixel_bytes,
            pixel_bytes=windows.pixel_bytes,
            taps=taps,
            first_pairs=(taps // 2 - 1) % _UNROLLED + 1 if taps > 1 else 0,
        ),
        windows=windows,
        multiplier=multiplier,
        plane_words=planes.shape[1],
        table_offset=planes_bytes,
        finish=finish,
    )
    kernel = f"{stem}_finished" if multiplier > 1 or finish.is_needed else stem
    return taps_call(kernel, params, layer, ahead, planes_bytes)
