"""Layers of int16 values whose sums need 64 bits: wide_sums.h.

Circle's int16 layers have 16-bit weights. A 16x8 layer comes here if it is deep, or has an odd channel.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from onert_py.base.arrays import INT8, INT16, INT64, Array
from onert_py.base.fixedpoint import WIDEST_SUM, reduce_multiplier
from onert_py.cores.common import packed_layers
from onert_py.cores.common.packed_layers import FlooredClamp, OutputStage, tile_by_tile, words
from onert_py.kernels.form import Lowered
from onert_py.kernels.layer import Layer, lowers_layers, sum_bounds
from onert_py.kernels.lowerings import SAVES_FLASH, KernelLowering
from onert_py.kernels.target import Declined, Target

# The C relies on these three.
_BLOCK = 4
_MOST_DEPTH = 1 << 16
_LONG_WAY = 128


def wide_sums_lowering(stem: str, byte_order: Sequence[int] = range(_BLOCK)) -> KernelLowering:
    """`stem` starts the names of a core's two kernels. `byte_order` is that of a block of int8 weights."""

    def lower_wide_sums(layer: Layer, target: Target) -> Lowered | None:
        if not layer.x.dtype == layer.y.dtype == INT16:
            return None
        requantization, has_bytes = layer.requantization, layer.weights.dtype == INT8
        if target.compactness and has_bytes:
            raise Declined(SAVES_FLASH)
        if layer.weights[0].size > _MOST_DEPTH:
            raise Declined(f"it has more than {_MOST_DEPTH:,} products in a sum")
        filters, offsets = _in_halves(layer.weights.reshape(layer.channels, -1))
        table, clamp = _constants(layer, offsets), requantization.clamp
        output = OutputStage(
            FlooredClamp(clamp.min, clamp.max), requantization.output_offset, requantization.wide_accumulator
        )
        if packed_layers.has_lanes(layer) and not offsets.any():
            packed = np.concatenate(
                [tile_by_tile(table), tile_by_tile(np.pad(filters, [(0, 0), (0, layer.taps % 2)]))]
            )
            return packed_layers.lanes_call("om_wide_lanes", layer, packed, output)
        if has_bytes and not layer.saturates and "om_dense_s16" in target.core.overrides:
            return None
        rows = np.pad(filters, [(0, 0), (0, -filters.shape[1] % _BLOCK)])
        rows = rows.reshape(len(rows), -1, _BLOCK)[..., byte_order].astype(INT8) if has_bytes else rows
        groups = [tile_by_tile(rows[group]) for group in packed_layers.group_slices(layer)]
        lowered = packed_layers.tiles_call(
            f"{stem}_{'s8' if has_bytes else 's16'}",
            layer,
            groups,
            1,
            output,
            constants=[tile_by_tile(table)],
            alignment=2 * _BLOCK,
            may_read_in_place=False,
        )
        # A loop may load one word past the row.
        return replace(lowered, scratch_bytes=lowered.scratch_bytes + 4)

    return lowers_layers(lower_wide_sums, can_saturate=True)


def _in_halves(filters: Array) -> tuple[Array, Array]:
    """int16 weights, and what was taken from each channel's to make them fit. It multiplies the row's sum."""
    wide = filters.astype(INT64)
    offsets = np.maximum(np.minimum(0, wide.min(axis=1) + 32767), wide.max(axis=1) - 32767)
    offsets *= not np.array_equal(wide, wide.astype(INT16))
    halves = wide - offsets[:, None]
    if ((halves[:, 1:] == -32768) & (halves[:, :-1] == -32768)).any():
        raise Declined("two of its products could overflow 32 bits")
    return halves.astype(INT16), offsets


def _constants(layer: Layer, offsets: Array) -> Array:
    """[channel, (the bias's low word, its high word, multiplier, weights' offset and shift)]."""
    requantization, bias = layer.requantization, layer.folded_bias()
    multipliers = requantization.multipliers.astype(INT64)
    if requantization.wide_accumulator and not requantization.precise_multiplier:
        multipliers = reduce_multiplier(multipliers) << 16
    shifts = requantization.shifts.astype(INT64)
    peaks = np.abs(sum_bounds(layer)).max(axis=0)
    is_small = (shifts <= -2) & (peaks * 2.0**shifts < 2**29) & (peaks < WIDEST_SUM)
    forms = np.where(
        is_small & (offsets == 0) & requantization.wide_accumulator, -2 - shifts, _LONG_WAY + 32 + shifts
    )
    return words(np.stack([bias, bias >> 32, multipliers, offsets << 8 | forms], axis=1))
