"""How the DSP cores' integer loops turn accumulators into quantized values. See dsp.h."""

from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import INT8, INT16, INT32, INT64, UINT8, Array
from onert_py.base.c_fields import I32, Bool
from onert_py.base.fixedpoint import INT32_MAX
from onert_py.base.records import record
from onert_py.cores.common.requantization import (
    FoldedRequantization,
    folded_requantization,
    wide_requantization,
)
from onert_py.kernels.layer import Layer, sum_bounds
from onert_py.ops.fused_activation import Clamp

TILE = 4
"""The channels that each loop takes at a time."""
INPUT_NAMES = {INT8: "s8", UINT8: "u8", INT16: "s16"}


@record(kw_only=True)
class DspFinish:
    """The clamping left to do after saturation. The bounds are repeated across their words."""

    value_bytes: I32
    is_needed: Bool = False
    clamp: Clamp = Clamp()
    flip: I32 = 0


class DspRequantization(NamedTuple):
    form: str
    """The part of a kernel's name that says how it rounds and saturates."""
    table: Array
    """Four words for each channel."""
    filters: Array
    """The layer's, with zeros for each channel whose quantized value never changes."""
    finish: DspFinish


def dsp_requantization(layer: Layer) -> DspRequantization | None:
    """None if the layer passes a bound of the requantizations that fit in registers."""
    is_wide, size = layer.x.dtype == INT16, layer.y.dtype.itemsize
    folded = _requantization_of_int16(layer) if is_wide else folded_requantization(layer, value_bytes=size)
    if folded is None:
        return None
    highest = (1 << 8 * size - 1) - 1
    if is_wide:
        form, lowest = (
            ("relu", 0)
            if folded.clamp.min >= 0
            else ("twice" if folded.rounds_negatives else "signed", -highest - 1)
        )
    else:
        form, lowest = (
            "to_s16" if size == 2 else "signed" if folded.rounds_negatives else "relu",
            -highest - 1,
        )

    def repeated(bound: int) -> int:
        return int(np.full(4 // size, bound, f"i{size}").view(np.int32)[0])

    flips = layer.y.dtype == UINT8
    finish = DspFinish(
        value_bytes=size,
        is_needed=flips or folded.clamp != Clamp(lowest, highest),
        clamp=Clamp(repeated(folded.clamp.min), repeated(folded.clamp.max)),
        flip=repeated(-128 * flips),
    )
    return DspRequantization(form, folded.table, layer.weights * folded.is_live[:, None, None], finish)


def _requantization_of_int16(layer: Layer) -> FoldedRequantization | None:
    """A 32-bit accumulator takes the form of `wide_requantization` too, with both roundings in its offset.

    Negative halves round down, so where they count the offset is 2**31 less, and the loop gives that back
    to each total that is not negative.
    """
    requantization = layer.requantization
    if requantization.wide_accumulator or layer.y.dtype != INT16:
        return wide_requantization(layer)
    multipliers = requantization.multipliers.astype(INT64)
    shifts = np.where(multipliers == 0, 0, -1 - requantization.shifts.astype(INT64))
    if shifts.min() < 0 or requantization.output_offset or np.abs(sum_bounds(layer)).max() > INT32_MAX:
        return None
    rounds_negatives = requantization.clamp.min < 0
    offsets = (
        layer.folded_bias() * multipliers + (1 << shifts + 31) + (-1 if rounds_negatives else 1) * (1 << 30)
    )
    table = np.stack([offsets, offsets >> 32, multipliers, shifts], axis=1).astype(INT32)
    return FoldedRequantization(table, rounds_negatives, requantization.clamp, np.ones(layer.channels, bool))


def in_words(halves: Array) -> Array:
    """uint32 from integers whose last axis is (low half, high half)."""
    low, high = np.moveaxis(halves.astype(np.uint16).astype(np.uint32), -1, 0)
    return np.asarray(low | high << 16)
