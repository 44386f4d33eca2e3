"""The DSP cores' loop for layers of few channels, and the estimates that choose it: few_channels.c.

Costs are in a Cortex-M4's cycles for two pixels.
"""

from dataclasses import replace

import numpy as np

from onert_py.base.arrays import INT16, round_up
from onert_py.base.fixedpoint import INT32_MAX
from onert_py.cores.armv7em.dense import (
    MOST_ROW_WORDS,
    DspTiles,
    dense_call,
    dense_params,
    greatest_sum,
    in_pairs,
)
from onert_py.cores.armv7em.requantization import INPUT_NAMES, TILE, dsp_requantization, in_words
from onert_py.cores.common.several_pixels import CONSTANT_BYTES, Estimate, may_grow, most_added_bytes, waiting
from onert_py.cores.common.windows import im2col_windows
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import Layer
from onert_py.kernels.target import Target

# What a layer must gain to repay this loop's code, unless it spares the code for narrow tiles and sums.
_LEAST_CYCLES_SPARED = 10_000
_MOST_ADDED_BYTES = 256


def lower_few_channels(layer: Layer, target: Target) -> Lowered | None:
    if not _is_faster(layer, target) or (requantized := dsp_requantization(layer)) is None:
        return None
    if layer.requantization.precise_multiplier or greatest_sum(layer, requantized.filters) > INT32_MAX:
        return None
    windows, size, odd = im2col_windows(layer), layer.y.dtype.itemsize, layer.channels % 2
    pairs = in_pairs(layer, windows, requantized.filters)[0]
    words = pairs.shape[1]
    weights, table = np.pad(in_words(pairs), [(0, 0), (0, words % 2)]), requantized.table.view(np.uint32)
    tiles = (slice(max(end - 2, 0), end) for end in range(2 - odd, layer.channels + 1, 2))
    packed = np.concatenate([part.ravel() for tile in tiles for part in (weights[tile].T, table[tile])])
    params = dense_params(layer, target, windows, words, packed[None], requantized.finish)
    pitch = windows.output_bytes
    params = replace(
        params, tiles=DspTiles(second=size * odd, pixel_stride=pitch, last=pitch, words=weights.shape[1])
    )
    # The step for negatives does no harm under a ReLU, so bytes have one loop.
    form = requantized.form if layer.x.dtype == INT16 else "signed"
    lowered = dense_call(f"om_dsp_few_{INPUT_NAMES[layer.x.dtype]}_{form}", params, params, layer)
    # After an odd word, it reads a word of each pixel whose weights are zero.
    lowered = replace(lowered, scratch_bytes=max(lowered.scratch_bytes, 8 * weights.shape[1]))
    return lowered if target.can_run(lowered.calls) else None


def estimate(layer: Layer, target: Target) -> Estimate:
    """For an ungrouped integer layer, with the loop that it will take."""
    loop = (_in_twos if _is_faster(layer, target) else _in_fours)(layer, target)
    lines, run = _runs(layer)
    gathering = lines * (22 + 15 * (run // 4) + 11 * (run % 4))
    driver = 40 if layer.im2col_is_the_input else 130
    # A wider filter more often touches the padding, and takes the slow path.
    edges = (25 + 20 * lines) * (layer.joined_pixels > 1 and not layer.im2col_is_the_input)
    return loop._replace(time=loop.time + gathering + driver + edges)


def _is_faster(layer: Layer, target: Target) -> bool:
    keeps_width = layer.x.dtype.itemsize == layer.y.dtype.itemsize
    if not (may_grow(layer, target) and keeps_width and layer.pixels > 1 and layer.weight_bits == 8):
        return False
    if not target.has(f"om_dsp_few_{INPUT_NAMES[layer.x.dtype]}_signed_windows"):
        return False
    if _words(layer) > MOST_ROW_WORDS:
        # It may have to go one pixel at a time.
        return False
    fours, twos = _in_fours(layer, target), _in_twos(layer, target)
    # Against a tile with spare channels, the weights grow by half at most.
    is_narrow = layer.channels < TILE
    if not is_narrow and twos.flash - fours.flash > max(_MOST_ADDED_BYTES, most_added_bytes(target)):
        return False
    # All bands of a layer must choose alike, or its weights would be stored for each.
    is_free = is_narrow or _needs_sums(layer) or layer.is_part
    return (fours.time - twos.time) * layer.pixels / 2 > (0 if is_free else _LEAST_CYCLES_SPARED)


def _runs(layer: Layer) -> tuple[int, int]:
    """How many an im2col row has, and the values in each."""
    window = layer.window
    runs = window.filter_h * (window.filter_w if window.dilation_w > 1 else 1)
    return runs, layer.weights[0].size // runs


def _words(layer: Layer) -> int:
    runs, values = _runs(layer)
    return runs * -(-values // 2)


def _needs_sums(layer: Layer) -> bool:
    return bool(layer.weights.min() < -128 or layer.weights.max() > 127)


def _in_fours(layer: Layer, target: Target) -> Estimate:
    """The loops of tiles.h."""
    tiles, sums = -(-layer.channels // TILE), _needs_sums(layer)
    words = _words(layer) + 2 * sums
    flash = TILE * tiles * (2 * words + CONSTANT_BYTES)
    time = tiles * ((19 if layer.x.dtype == INT16 else 16) * words + 85)
    time += 150 * (layer.channels < TILE) + (130 + 8 * words) * sums
    return Estimate(time + 2 * waiting(flash, target), flash)


def _in_twos(layer: Layer, target: Target) -> Estimate:
    (tiles, odd), words = divmod(layer.channels, 2), round_up(_words(layer), 2)
    flash = layer.channels * (4 * words + CONSTANT_BYTES)
    time = tiles * (9.6 * words + 52) + odd * (6.5 * words + 34) + 6
    return Estimate(time + 2 * waiting(flash, target), flash)
