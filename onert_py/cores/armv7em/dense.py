"""Integer convolutions and dense layers for the DSP cores. tiles.h says what the loops read."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import INT16, INT32, INT64, UINT8, Array, round_up
from onert_py.base.c_fields import I32, AnyArray, Bool, I32Array, I64Array
from onert_py.cores.armv7em.requantization import (
    INPUT_NAMES,
    TILE,
    DspFinish,
    DspRequantization,
    dsp_requantization,
    in_words,
)
from onert_py.cores.common.windows import WindowWalk, im2col_call, im2col_windows
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import Layer, Requantization
from onert_py.kernels.lowerings import one_call
from onert_py.kernels.target import Target

# These two match the C: the channels that pieces.h takes at a time, and the words in a sum of an im2col row.
_BLOCK = 32
_SUMMED_WORDS = 64
# From this size, taps at an edge are widened one by one rather than copied into lines.
_LONG_TAP_BYTES = 32
# A single row with more words than this is widened a piece at a time. The second is for a tight arena,
# where im2col rows longer than the first also go one pixel at a time.
MOST_ROW_WORDS, MOST_PIECE_WORDS = 512, 128


@dataclass(frozen=True, kw_only=True)
class DspTiles:
    """The assembly reads these in order. Offsets are in bytes of output."""

    second: I32
    """The second tile's offset. It steps back over the first if the channels do not fill the tiles."""
    pixel_stride: I32
    last: I32
    words: I32
    """Those of one pixel's im2col row."""
    constants: AnyArray = field(default_factory=lambda: np.zeros(0, INT32))
    """Null unless the weights are shared with other layers, and so do not hold them."""


@dataclass(frozen=True, kw_only=True)
class DspRuns:
    """The assembly reads these in order."""

    values: I32
    count: I32 = 1
    gap: I32 = 0
    """The bytes from the end of a run to the start of the next."""


@dataclass(frozen=True, kw_only=True)
class DspDense:
    tiles: DspTiles
    weights: AnyArray
    runs: DspRuns
    further_lines: I32
    """A window on the image is `runs`, and as many again on each of these."""
    pairs_end: I32
    """Along a row, windows from `left` to one stride before this may take the fast path."""
    edge_run: DspRuns
    gathers_lines: Bool
    """Whether `edge_run`, for a window that touches the padding, is a line of the filter and not a tap."""
    tile_pixels: I32
    im2col_bytes: I32
    """Two spare lines follow them in scratch, if it gathers lines."""
    windows: WindowWalk
    group_words: I32
    group_bytes: I32
    """The weights and the output of one group."""
    finish: DspFinish
    sum_words: I32 = 0
    copied_words: I32 = 0
    copies: I32Array = field(default_factory=lambda: np.zeros(0, INT32))


@dataclass(frozen=True, kw_only=True)
class DspPieces:
    dense: DspDense
    pieces: I32Array
    """The words in each."""
    group_channels: I32
    value_bytes: I32
    bias: I64Array
    requantization: Requantization


class Im2colWeights(NamedTuple):
    """Weights in the order of a widened im2col row."""

    weights: Array
    """[group, channel, word, half]."""
    peaks: Array
    """The greatest magnitude of each word's values."""
    sum_words: int
    copies: Array


def lower_dense(layer: Layer, target: Target) -> Lowered | None:
    if layer.requantization.precise_multiplier:
        return None
    windows, requantized = im2col_windows(layer), dsp_requantization(layer)
    if (
        words := in_im2col_order(layer, windows, requantized.filters if requantized else layer.weights)
    ) is None:
        return None
    is_long = (
        driver_of(layer, windows) == "row"
        and len(words.peaks) > most_row_words(target)
        and not (words.sum_words or words.copies.size)
    )
    if requantized and not is_long and greatest_sum(layer, requantized.filters) < sum_limit(layer):
        return _in_registers(layer, target, windows, words, requantized)
    # A pruned channel's zeros go with the folded constants only.
    if (words := in_im2col_order(layer, windows, layer.weights)) is None:
        return None
    return _in_pieces(layer, target, windows, words, is_long and not (words.sum_words or words.copies.size))


def most_row_words(target: Target) -> int:
    """The longest single row that is widened whole."""
    return MOST_ROW_WORDS if target.ram is None else MOST_PIECE_WORDS


def driver_of(layer: Layer, windows: WindowWalk) -> str:
    if not layer.im2col_is_the_input or windows.runs > 1:
        return "windows"
    return "rows" if layer.pixels > 1 else "row"


def dense_params(
    layer: Layer, target: Target, windows: WindowWalk, words: int, weights: Array, finish: DspFinish
) -> DspDense:
    """For im2col rows of so many words, and weights that are [group, word]."""
    size, tiles = layer.y.dtype.itemsize, _tile_starts(layer.group_channels)
    rows, columns, values = windows.rows, windows.columns, windows.run_bytes // layer.x.dtype.itemsize
    along, pitch = (columns, windows.pixel_bytes) if columns.runs > 1 else (rows, windows.line_bytes)
    further_lines = windows.runs // along.runs - 1
    tile_pixels = 1 if target.ram is not None and words > MOST_ROW_WORDS else min(2, layer.pixels)
    has_short_cut = layer.groups == 1 and tile_pixels == 2 and not further_lines
    is_long_tap = windows.pixel_bytes >= _LONG_TAP_BYTES and (size == 4 or layer.group_depth % 4 == 0)
    gathers_lines = windows.run_pixels > 1 and bool(windows.padding.size) and not is_long_tap
    return DspDense(
        tiles=DspTiles(
            second=size * int(tiles[:2][-1]),
            pixel_stride=windows.output_bytes if layer.group_channels >= TILE else TILE * size,
            last=size * int(tiles[-1]),
            words=words,
        ),
        weights=weights,
        runs=DspRuns(values=values, count=along.runs, gap=along.run_stride * pitch - windows.run_bytes),
        further_lines=further_lines,
        pairs_end=min(columns.inside, columns.end) + columns.stride - 1 if has_short_cut else 0,
        edge_run=DspRuns(values=values if gathers_lines else layer.group_depth),
        gathers_lines=gathers_lines,
        tile_pixels=tile_pixels,
        im2col_bytes=4 * words * tile_pixels,
        windows=windows,
        group_words=weights.shape[1],
        group_bytes=size * layer.group_channels,
        finish=finish,
    )


def dense_call(stem: str, params: object, dense: DspDense, layer: Layer) -> Lowered:
    """The call of the kernel of `OM_DSP_DENSE_KERNELS` that suits the layer."""
    spare = 2 * dense.windows.run_bytes * dense.gathers_lines
    driver = "windows" if dense.tile_pixels == 1 < layer.pixels else driver_of(layer, dense.windows)
    return im2col_call(f"{stem}_{driver}", params, layer, dense.tile_pixels, dense.im2col_bytes + spare)


def _tile_starts(channels: int) -> Array:
    return np.maximum(np.arange(channels - round_up(channels, TILE), channels, TILE), 0)


def greatest_sum(layer: Layer, filters: Array) -> int:
    """The greatest magnitude of a sum of products."""
    bounds = np.iinfo(layer.x.dtype)
    positive, negative = (clip(filters, 0).sum(axis=(1, 2), dtype=INT64) for clip in (np.maximum, np.minimum))
    peaks = np.maximum(
        positive * bounds.max + negative * bounds.min,
        -positive * bounds.min - negative * bounds.max,
    )
    return int(peaks.max())


def sum_limit(layer: Layer) -> int:
    """The odd channel of a joined halfword has only the top 24 bits of its register."""
    return 1 << (31 if layer.x.dtype == INT16 else 23)


def in_pairs(layer: Layer, windows: WindowWalk, filters: Array) -> Array:
    """[group, channel, word, half], as the values are in a widened im2col row."""
    runs = filters.reshape(layer.groups, layer.group_channels, windows.runs, -1)
    values = runs.shape[-1]
    order = np.arange(round_up(values, 2))
    if layer.x.dtype != INT16:
        fours = values // 4 * 4
        order[:fours] = order[:fours].reshape(-1, 4)[:, [0, 2, 1, 3]].ravel()
    return np.pad(runs, [(0, 0)] * 3 + [(0, values % 2)])[..., order].reshape(*runs.shape[:2], -1, 2)


def in_im2col_order(layer: Layer, windows: WindowWalk, filters: Array) -> Im2colWeights | None:
    """None if some channel's weights span more than a byte."""
    if (common := _common_parts(layer, filters)) is None:
        return None
    weights = in_pairs(layer, windows, filters.astype(INT16) - common[:, None, None])
    bounds = np.iinfo(layer.x.dtype)
    peak, words = max(bounds.max, -bounds.min), weights.shape[2]
    sum_words = -(-words // _SUMMED_WORDS) if common.any() else 0
    halves = np.stack([common // 2, common - common // 2], axis=1).reshape(*weights.shape[:2], 1, 2)
    acc = np.repeat(halves, sum_words, axis=2)
    # Above a negative byte, a joined halfword cannot hold -128, so a copy of the word adds the last -1.
    spills = (weights == -128) & (np.roll(weights, 1, axis=1) < 0) & (layer.x.dtype != INT16)
    if layer.group_channels % 2 == 0:
        # Every tile then starts at an even channel, and those have the low bytes.
        spills[:, ::2] = False
    copies = np.flatnonzero(spills.any(axis=(0, 1, 3)))
    weights = np.concatenate([weights + spills, acc, -spills[:, :, copies].astype(INT16)], axis=2)
    peaks = np.repeat([peak, 2 * _SUMMED_WORDS * peak, peak], [words, sum_words, len(copies)])
    return Im2colWeights(weights, peaks, sum_words, copies.astype(INT32))


def _common_parts(layer: Layer, filters: Array) -> Array | None:
    """What to take from each channel's weights so that the rest fits in int8. It multiplies the row's sum."""
    low, high = filters.min(axis=(1, 2)).astype(INT64), filters.max(axis=(1, 2)).astype(INT64)
    if low.min() >= -128 and high.max() <= 127:
        return np.zeros(len(filters), INT16)
    # Only a channel that spans the whole byte is left with a weight of -128.
    common = np.maximum(np.minimum(0, low + 127), high - 127)
    if layer.x.dtype != UINT8 or (low - common).min() < -128 or np.abs(common).max() > 128:
        return None
    return np.asarray(common, INT16)


def tile_words(layer: Layer, weights: Array) -> Array:
    """[group, tile, word of the im2col row, 2] from [group, tile, channel of the tile, word, half]."""
    even, odd = weights[:, :, 0::2].astype(INT32), weights[:, :, 1::2].astype(INT32)
    return in_words(256 * odd + (even & 255 if layer.x.dtype == INT16 else even)).swapaxes(2, 3)


def _integer_params(
    layer: Layer, target: Target, windows: WindowWalk, words: Im2colWeights, weights: Array, finish: DspFinish
) -> DspDense:
    params = dense_params(layer, target, windows, len(words.peaks), weights, finish)
    return replace(params, sum_words=words.sum_words, copied_words=len(words.copies), copies=words.copies)


def _in_registers(
    layer: Layer, target: Target, windows: WindowWalk, words: Im2colWeights, requantized: DspRequantization
) -> Lowered:
    channels = np.minimum(
        _tile_starts(layer.group_channels)[:, None] + np.arange(TILE), layer.group_channels - 1
    )
    constants = requantized.table.reshape(layer.groups, layer.group_channels, -1)[:, channels].view(np.uint32)
    is_shared = layer.shares_weights and layer.groups == 1
    parts = [tile_words(layer, words.weights[:, channels]), *([] if is_shared else [constants])]
    packed = np.concatenate([part.reshape(layer.groups, len(channels), -1) for part in parts], axis=2)
    weights = packed.reshape(layer.groups, -1)
    params = _integer_params(layer, target, windows, words, weights, requantized.finish)
    is_whole = layer.groups == 1 and layer.channels >= TILE
    is_plain = is_whole and not (requantized.finish.is_needed or words.sum_words or words.copies.size)
    form = f"{INPUT_NAMES[layer.x.dtype]}_{requantized.form}{'' if is_plain else '_finished'}"
    if is_shared:
        params = replace(params, tiles=replace(params.tiles, constants=constants))
        # The step for negatives does no harm under a ReLU, and spares the interpreter two loops.
        form = f"shared_{form.replace('8_relu', '8_signed')}"
    return dense_call(f"om_dsp_{form}", params, params, layer)


def _in_pieces(
    layer: Layer, target: Target, windows: WindowWalk, words: Im2colWeights, is_long: bool
) -> Lowered:
    ends = _piece_ends(words, sum_limit(layer), MOST_PIECE_WORDS if is_long else len(words.peaks))
    pieces = pieces_params(layer, target, windows, words, tile_words(layer, in_whole_tiles(words)), ends)
    stem = f"om_dsp_{INPUT_NAMES[layer.x.dtype]}_pieces"
    if not is_long:
        return dense_call(stem, pieces, pieces.dense, layer)
    return one_call(f"{stem}_long_row", pieces, layer.x, layer.y, scratch_bytes=4 * MOST_PIECE_WORDS)


def in_whole_tiles(words: Im2colWeights) -> Array:
    """[group, tile, channel of the tile, word, half], with zeros for the last tile's spare channels."""
    groups, channels, *row = words.weights.shape
    padded = np.pad(words.weights, [(0, 0), (0, -channels % TILE), (0, 0), (0, 0)])
    return padded.reshape(groups, -1, TILE, *row)


def pieces_params(
    layer: Layer, target: Target, windows: WindowWalk, words: Im2colWeights, tiles: Array, ends: list[int]
) -> DspPieces:
    """`tiles` is [group, tile, word of the im2col row, ...], and `ends` has the word after each piece."""
    blocks = np.split(tiles, range(_BLOCK // TILE, tiles.shape[1], _BLOCK // TILE), axis=1)
    parts = [
        piece.reshape(layer.groups, -1) for block in blocks for piece in np.split(block, ends[:-1], axis=2)
    ]
    finish = DspFinish(value_bytes=layer.y.dtype.itemsize)
    dense = _integer_params(layer, target, windows, words, np.concatenate(parts, axis=1), finish)
    return DspPieces(
        dense=dense,
        pieces=np.diff(ends, prepend=0).astype(INT32),
        group_channels=layer.group_channels,
        value_bytes=layer.x.dtype.itemsize,
        bias=layer.folded_bias(),
        requantization=layer.requantization,
    )


def _piece_ends(words: Im2colWeights, limit: int, most_words: int) -> list[int]:
    """The longest pieces whose accumulators stay below the limit. They end on whole fours of values."""
    total = len(words.peaks)
    sizes = np.abs(words.weights).sum(axis=3, dtype=INT64).reshape(-1, total) * words.peaks
    reached, ends = np.pad(sizes.cumsum(axis=1), [(0, 0), (1, 0)]), [0]
    while (start := ends[-1]) < total:
        added = reached[:, start + 1 : start + most_words + 1] - reached[:, start, None]
        length = int(np.searchsorted(added.max(axis=0), limit))
        ends.append(total if start + length == total else start + length // 2 * 2)
    return ends[1:]
