"""The constants that turn a vector of accumulators into outputs, laid out as `Channels` in lanes.h."""

import numpy as np

from onert_py.base.arrays import FLOAT32, INT32, INT64, Array, aligned_array, aligned_copy, extremes, round_up
from onert_py.base.c_fields import I32, Bool
from onert_py.base.fixedpoint import Integers, reduce_multiplier
from onert_py.base.processor import can_round_down
from onert_py.base.records import record
from onert_py.ops.fused_activation import Clamp, FloatClamp

_VECTORS_PER_TABLE = 9
# `RequantizationKind` in lanes.h.
_IN_INTEGERS, _IN_INTEGERS_SHIFTED, _IN_FLOATS, _IN_FLOATS_FROM_ZERO = range(4)
_MOST_FLOAT_SHIFT = 15
SIGN_BIT = 1 << 31


@record(kw_only=True)
class OutputRange:
    offset: I32 = 0
    clamp: Clamp = Clamp()
    is_unsigned: Bool = False
    float_clamp: FloatClamp = FloatClamp()


def integer_channels(bias: Integers, multipliers: Array, shifts: Array, lanes: int) -> Array:
    """Both roundings of `fixedpoint.requantize` become one unsigned multiply-add and a shift.

    The bias adds 2**31 to a sum x, which makes it unsigned and lets it meet the doubled multiplier m.
    The high word of (x + 2**31) * 2m + addend is then the first rounding's result, plus half of the
    second's divisor, less one. The top bit gives that one back where x is not negative, so that ties
    round away from zero; where there is no second rounding, a shift of 32 clears it.
    """
    count = len(shifts)
    rows = np.zeros((_VECTORS_PER_TABLE, round_up(count, lanes)), INT32)
    right = np.maximum(-shifts, 0)
    rounds_twice = right > 0
    # All of this wraps to 32 bits.
    rows[0, :count] = np.asarray(bias + SIGN_BIT).astype(INT32)
    rows[1] = _IN_INTEGERS_SHIFTED if extremes(shifts)[1] > 0 else _IN_INTEGERS
    rows[2, :count] = multipliers << 1
    rows[5, :count] = (1 << right - rounds_twice) - 1 - multipliers
    rows[6, :count] = 32 - rounds_twice
    rows[7, :count] = right
    rows[8, :count] = shifts + right
    # Products are formed in 64-bit lanes: those of the even channels, then those of the odd ones.
    rows[3, ::2], rows[4, 1::2] = rows[2, 1::2], rows[5, ::2]
    rows[4:6, ::2] = -SIGN_BIT
    return aligned_copy(rows.reshape(len(rows), -1, lanes).swapaxes(0, 1))


def flooring_channels(
    bias: Array, multipliers: Array, shifts: Array, lanes: int, output: OutputRange
) -> Array:
    """For 8-bit outputs: the very same quantized values, from two float multiply-adds that round down.

    With a factor s and a right shift r, both roundings are floor(x * s + h), where h is 1/2 + 2**-(r + 1), or
    1/2 - 2**-(r + 1) for a negative x. s is split into a multiple of g = 2**-(r + 6) and a rest within g / 2,
    which both fit a float. While |x| is at most 2**24 and r at most 15, x * rest + h is within 2**24 * g, so
    rounding it down passes no multiple of g. Any larger x saturates. Vectors with other shifts use integers.
    """
    if not can_round_down():
        return integer_channels(bias, multipliers, shifts, lanes)
    count, (least_shift, most_shift) = len(shifts), extremes(shifts)
    rows = np.zeros((_VECTORS_PER_TABLE, round_up(count, lanes)), INT32)
    floats, unit = rows[2:6, :count].view(FLOAT32), np.ldexp(2.0**-31, shifts)
    rest = (multipliers << 7 >> 7) * unit
    gap = np.ldexp(0.5, shifts) * (shifts < 0)
    rows[0, :count] = bias
    # Where all negative results are clamped, it does not matter how they round.
    rows[1] = _IN_FLOATS_FROM_ZERO if output.clamp.min >= output.offset else _IN_FLOATS
    floats[0], floats[1] = multipliers * unit - rest, rest
    floats[2], floats[3] = 0.5 + gap, 0.5 - gap
    table = aligned_copy(rows.reshape(len(rows), -1, lanes).swapaxes(0, 1))
    if least_shift < -_MOST_FLOAT_SHIFT or most_shift > 0:
        others = np.flatnonzero((shifts < -_MOST_FLOAT_SHIFT) | (shifts > 0)) // lanes
        table[others] = integer_channels(bias, multipliers, shifts, lanes)[others]
    return table


def wide_channels(bias: Array, multipliers: Array, shifts: Array, lanes: int) -> Array:
    count = len(shifts)
    # Unused lanes still need a valid shift.
    rows = np.ones((3, round_up(count, lanes)), INT64)
    rows[:, :count] = bias, reduce_multiplier(multipliers), 15 - shifts
    table = aligned_array((rows.shape[1] // lanes, _VECTORS_PER_TABLE * lanes // 2), INT64)
    table[:, : 3 * lanes] = rows.reshape(3, -1, lanes).swapaxes(0, 1).reshape(len(table), -1)
    return table


def float_channels(bias: Array, lanes: int) -> Array:
    padded = np.zeros(round_up(len(bias), lanes), bias.dtype)
    padded[: len(bias)] = bias
    table = aligned_array((len(padded) // lanes, _VECTORS_PER_TABLE, lanes), bias.dtype)
    table[:, 0] = padded.reshape(-1, lanes)
    return table


def requantize_is_safe(largest: Integers, multipliers: Array, shifts: Array) -> bool:
    """Whether C's `requantize`, which rounds in 32 bits, is safe for accumulators up to this size."""
    shifted = np.minimum(largest * 2.0 ** np.maximum(shifts, 0), 2.0**31)
    return bool((shifted * multipliers / 2.0**31 + 2.0 ** (-1.0 - shifts) < 2.0**31 - 1).all())
