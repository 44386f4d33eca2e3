"""Both of TFLM's roundings, the bias and the zero point, folded into four constants for each channel.

With `s` the sum of products, and every step in 32 bits but the product:

    doubled = 2 * s + bias
    high    = ((doubled * multiplier + 2**31) >> 32) + offset      SMMLAR
    high   += doubled >> 31                                        only if `rounds_negatives`
    output  = clamp(high >> shift)
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import INT16, INT32, INT64, UINT8, Array
from onert_py.base.fixedpoint import INT32_MAX, reduce_multiplier, requantize
from onert_py.kernels.layer import Layer, sum_bounds
from onert_py.ops.fused_activation import Clamp

# Changes of a multiplier to try, and lifts of the sum for each. The least passes all sums that matter.
_NUDGES = (0, *(sign << bits for bits in range(8, 26) for sign in (1, -1)))
_LIFTS = range(1 << 10, 1 << 14)


class FoldedRequantization(NamedTuple):
    table: Array
    """int32 [channel, (bias, multiplier, offset, shift)]."""
    rounds_negatives: bool
    """False if the activation clamps whatever is below the zero point."""
    clamp: Clamp
    """As int8 values: those of a uint8 output are 128 less, here and in the table."""
    is_live: Array
    """For each channel, whether any input moves its output. If not, its weights must be taken as zero."""


def folded_requantization(
    layer: Layer, quantized_zero: int | None = None, *, value_bytes: int = 1, spare_bits: int = 0
) -> FoldedRequantization | None:
    """For 8-bit inputs, with accumulators as in `Layer.folded_bias`. None if a step could overflow.

    A core that scales `doubled` or the offsets further asks for `spare_bits`, which it may not get.

    Factors of a half and more are common with int16 values, as in an LSTM's gates. There the shift's second
    byte is a shift to the left, for `doubled`, and its top bit says whether that channel rounds negatives.
    """
    requantization, recentring = layer.requantization, 128 if layer.y.dtype == UINT8 else 0
    if layer.x.dtype.itemsize > 1 or layer.y.dtype.itemsize != value_bytes:
        return None
    zero_point = requantization.output_offset - recentring
    lowest = requantization.clamp.min - recentring
    highest = requantization.clamp.max - recentring
    multipliers = requantization.multipliers.astype(INT64)
    shifts = -requantization.shifts.astype(INT64)
    ends = sum_bounds(layer)
    if (np.abs(ends) << np.maximum(-shifts, 0)).max() > INT32_MAX:
        return None

    def quantized_value(acc: Array) -> Array:
        return np.asarray(np.clip(requantize(acc, multipliers, -shifts) + zero_point, lowest, highest))

    bias, (least, greatest) = layer.folded_bias(quantized_zero), quantized_value(ends)
    offsets = np.where(shifts > 0, (2 * zero_point + 1) << np.maximum(shifts - 1, 0), zero_point)
    table = np.stack([2 * bias, multipliers, offsets, shifts], axis=1)
    doubled = np.abs(ends).max(axis=0) << 1 + np.maximum(-shifts, 0)
    fits = (shifts >= 0) | (value_bytes == 2)
    if value_bytes == 2:
        table[:, 3] = np.where(shifts > 0, shifts | 1 << 31, -shifts << 8)
    elif lowest < zero_point:
        for channel in np.flatnonzero((shifts == 0) & (least != greatest)):
            lifted = _lifted(int(multipliers[channel]), lowest - zero_point, highest - zero_point)
            fits[channel] = lifted is not None
            table[channel] += lifted or 0
            doubled[channel] += 2 * _LIFTS.stop
    reach, room = doubled + np.abs(table[:, 2]), INT32_MAX >> spare_bits
    fits &= reach < INT32_MAX
    # A pruned channel has a huge bias and shift. It gives one value, or steps to the next at some sum.
    is_live, bits = least != greatest, np.frexp(ends[1] - ends[0])[1].astype(INT64)
    is_tight = ~fits | (reach >= room)
    steps = is_tight & (greatest == least + 1) & ((np.abs(greatest) + 2) << bits < room) & (bits < 30)
    if steps.any():
        threshold = _first_sums_above(quantized_value, ends)
        at_step = np.stack([2 * (bias - threshold), np.full_like(bits, INT32_MAX), greatest << bits, bits], 1)
        table[steps] = at_step[steps]
    table[~is_live] = least[~is_live, None] * np.array([0, 0, 1, 0])
    if not (fits | steps | ~is_live).all():
        return None
    return FoldedRequantization(table.astype(INT32), lowest < zero_point, Clamp(lowest, highest), is_live)


@lru_cache
def _lifted(multiplier: int, lowest: int, highest: int) -> tuple[int, int, int, int] | None:
    """What to add to the constants of a channel with a factor of 1/2 to 1, so that it has no negative sums.

    TFLM rounds such a factor once, so the step for negatives would spoil it. The bias lifts the sums,
    and the offset takes that back. Only some lifts are exact, but few sums give unclamped outputs, so each
    candidate is held to all of them. `lowest` and `highest` are less the zero point.
    """
    sums = np.arange((lowest - 1 << 31) // multiplier, (highest + 1 << 31) // multiplier + 2)
    wanted, lifts = requantize(sums, multiplier, 0) << 31, np.arange(_LIFTS.start, _LIFTS.stop)
    for nudge in (nudge for nudge in _NUDGES if multiplier + nudge <= INT32_MAX):
        # The lift's product must come this near to a whole number of outputs.
        shortfalls = wanted - sums * (multiplier + nudge) - (1 << 30)
        least, end = shortfalls.max(), shortfalls.min() + (1 << 31)
        outputs, rests = np.divmod(lifts * (multiplier + nudge) - least, 1 << 31)
        if (exact := np.flatnonzero(rests < end - least)).size:
            return 2 * int(lifts[exact[0]]), nudge, -int(outputs[exact[0]]), 0
    return None


def wide_requantization(layer: Layer) -> FoldedRequantization | None:
    """For int16 with a 64-bit accumulator, where the sums of products fit in 32 bits.

    The table is [channel, (offset's low word, its high word, multiplier, shift)], and the quantized value
    before its clamp is `(s * multiplier + offset) >> 32 >> shift`. None if a step could overflow.
    """
    requantization = layer.requantization
    if not requantization.wide_accumulator or requantization.precise_multiplier or layer.y.dtype != INT16:
        return None
    multipliers = reduce_multiplier(requantization.multipliers.astype(INT64))
    shifts = -1 - requantization.shifts.astype(INT64)
    # A multiplier of 0 comes with a shift of 0.
    shifts[multipliers == 0] = 0
    if shifts.min() < 0:
        return None
    # The multiplier has 16 bits, so it needs no more of a lift than brings the result into the high word.
    lifts = np.maximum(16 - shifts, 0)
    multipliers, shifts = multipliers << lifts, shifts + lifts - 16
    rounding = (2 * requantization.output_offset + 1) << shifts + 31
    if (
        np.abs(sum_bounds(layer).astype(float)).max(axis=0) * multipliers + np.abs(rounding)
    ).max() > 2.0**62.9:
        return None
    offsets = layer.folded_bias() * multipliers + rounding
    table = np.stack([offsets, offsets >> 32, multipliers, shifts], axis=1).astype(INT32)
    return FoldedRequantization(table, False, requantization.clamp, np.ones(layer.channels, bool))


def _first_sums_above(quantized_value: Callable[[Array], Array], ends: Array) -> Array:
    """For each channel, the least sum whose quantized value is not that of its lower end, by bisection."""
    (below, above), least = ends, quantized_value(ends[0])
    while (above - below > 1).any():
        middle = (below + above) // 2
        is_above = quantized_value(middle) > least
        below, above = np.where(is_above, below, middle), np.where(is_above, middle, above)
    return np.asarray(above)
