"""int8 layers of one row whose weights have four bits, are shared, or wait for slow flash: one_row.c.

Such a layer reads each weight once, so it cannot afford to unpack them in a pass of their own.
"""

from dataclasses import dataclass

import numpy as np

from onert_py.base.arrays import INT8, INT32, INT64, UINT8, UINT32, Array, round_up
from onert_py.base.c_fields import I32, AnyArray
from onert_py.cores.armv7em import dense
from onert_py.cores.armv7em.dense import MOST_PIECE_WORDS, DspRuns, Im2colWeights
from onert_py.cores.armv7em.requantization import TILE, DspFinish, dsp_requantization, in_words
from onert_py.cores.common.packed_layers import in_tiles, tile_by_tile
from onert_py.cores.common.windows import WindowWalk, im2col_call, im2col_windows
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import Layer
from onert_py.kernels.lowerings import one_call
from onert_py.kernels.target import Target

# The last of four 4-bit channels has only the top 20 bits of its register.
_INT4_SUM_LIMIT = 1 << 19
# Fewer would not repay the code of another loop.
_LEAST_PIPELINED_WEIGHTS = 16 << 10


@dataclass(frozen=True, kw_only=True)
class DspRow:
    weights: AnyArray
    constants: AnyArray
    """For each tile: four doubled biases, four multipliers, and a byte for each shift, less 1."""
    run: DspRuns
    words: I32
    """Those of the widened row. It is even."""
    channels: I32
    rounding: I32
    """Twice the output's zero point, plus 1."""
    finish: DspFinish


def lower_one_row(layer: Layer, target: Target) -> Lowered | None:
    is_int8 = layer.x.dtype == layer.weights.dtype == INT8
    if not is_int8 or not (layer.has_int4_weights or layer.shares_weights or _is_timed(layer, target)):
        return None
    if dense.driver_of(layer, windows := im2col_windows(layer)) != "row":
        return None
    lowered = _in_registers(layer, target, windows) or _in_pieces(layer, target, windows)
    return lowered if lowered and target.can_run(lowered.calls) else None


def _is_timed(layer: Layer, target: Target) -> bool:
    """Wait states say that cycles count, not instructions. The constants here also take fewer reads."""
    is_large = layer.weights.size >= _LEAST_PIPELINED_WEIGHTS and layer.weights[0].size % 8 == 0
    return bool(target.wait_states) and is_large and layer.channels >= TILE and not target.compactness


def _in_registers(layer: Layer, target: Target, windows: WindowWalk) -> Lowered | None:
    if layer.y.dtype != INT8 or (requantized := dsp_requantization(layer)) is None:
        return None
    is_int4, rounding = layer.has_int4_weights, 2 * layer.requantization.output_offset + 1
    words = _in_pairs_of_words(layer, windows, requantized.filters)
    if (
        (constants := _constants(requantized.table, rounding)) is None
        or words.copies.size
        or len(words.peaks) > dense.most_row_words(target)
        or dense.greatest_sum(layer, requantized.filters)
        >= (_INT4_SUM_LIMIT if is_int4 else dense.sum_limit(layer))
    ):
        return None
    tiles = dense.in_whole_tiles(words)
    params = DspRow(
        weights=_int4_words(tiles) if is_int4 else dense.tile_words(layer, tiles),
        constants=constants,
        run=DspRuns(values=layer.weights[0].size),
        words=len(words.peaks),
        channels=layer.channels,
        rounding=rounding,
        finish=requantized.finish,
    )
    form = "s4" if is_int4 else "s8_pipelined" if _is_timed(layer, target) else "s8"
    return im2col_call(f"om_dsp_one_row_{form}", params, layer, 1, 4 * params.words)


def _in_pieces(layer: Layer, target: Target, windows: WindowWalk) -> Lowered | None:
    """For any length and any requantization. No piece can reach `_INT4_SUM_LIMIT`."""
    if not layer.has_int4_weights:
        return None
    words = _in_pairs_of_words(layer, windows, layer.weights)
    ends = [*range(MOST_PIECE_WORDS, len(words.peaks), MOST_PIECE_WORDS), len(words.peaks)]
    tiles = _int4_words(dense.in_whole_tiles(words))
    params = dense.pieces_params(layer, target, windows, words, tiles, ends)
    return one_call("om_dsp_one_row_s4_pieces", params, layer.x, layer.y, scratch_bytes=4 * ends[0])


def _in_pairs_of_words(layer: Layer, windows: WindowWalk, filters: Array) -> Im2colWeights:
    words = dense.in_im2col_order(layer, windows, filters)
    assert words is not None
    spare = round_up(len(words.peaks), 2) - len(words.peaks)
    padded = np.pad(words.weights, [(0, 0), (0, 0), (0, spare), (0, 0)])
    return words._replace(weights=padded, peaks=np.pad(words.peaks, (0, spare)))


def _int4_words(tiles: Array) -> Array:
    """[group, tile, word]. A halfword has a weight of each channel, and the first three are 8 more."""
    digits = np.moveaxis(tiles, 2, -1).astype(INT32) + np.array([8, 8, 8, 0])
    return in_words(digits @ np.array([1, 16, 256, 4096]))


def _constants(table: Array, rounding: int) -> Array | None:
    """The folded constants in nine bytes a channel. None unless each offset follows from its shift."""
    biases, multipliers, offsets, shifts = table.astype(INT64).T
    # A channel that always gives its offset takes that from its bias, at a factor of a quarter.
    is_constant = (multipliers == 0) & (shifts == 0)
    biases = np.where(is_constant, 8 * (offsets - rounding // 2), biases)
    multipliers, shifts = np.where(is_constant, 1 << 30, multipliers), np.where(is_constant, 0, shifts - 1)
    if shifts.min() < 0 or not (is_constant | (offsets == rounding << shifts)).all():
        return None
    columns = biases.astype(INT32), multipliers.astype(INT32), shifts.astype(UINT8)
    return tile_by_tile(*(in_tiles(column, TILE) for column in columns)).view(UINT32)
