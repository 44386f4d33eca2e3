"""How the DSP cores' integer loops turn accumulators into quantized values. See dsp.h."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import INT8, INT16, INT32, INT64, UINT8, Array
from onert_py.base.c_fields import I32, Bool
from onert_py.base.fixedpoint import INT32_MAX
from onert_py.cores.common.requantization import (
    Requantization,
    folded_requantization,
    sum_bounds,
    wide_requantization,
)
from onert_py.kernels.layer import Layer

TILE = 4
"""The channels that each loop takes at a time."""
INPUT_NAMES = {INT8: "s8", UINT8: "u8", INT16: "s16"}


@dataclass(frozen=True, kw_only=True)
class DspFinish:
    """The clamping left to do after saturation. The bounds are repeated across their words."""

    value_bytes: I32
    is_needed: Bool = False
    lowest: I32 = 0
    highest: I32 = 0
    flip: I32 = 0


class DspRequantization(NamedTuple):
    form: str
    """The part of a kernel's name that says how it rounds and saturates."""
    table: Array
    """Four words for each channel."""
    filters: Array
    """The layer's, with zeros for each channel whose quantized value never changes."""
    finish: DspFinish


def requantization_of(layer: Layer) -> DspRequantization | None:
    """None if the layer passes a bound of the requantizations that fit in registers."""
    is_wide, size = layer.x.dtype == INT16, layer.y.dtype.itemsize
    requantization = (
        _requantization_of_int16(layer) if is_wide else folded_requantization(layer, value_bytes=size)
    )
    if requantization is None:
        return None
    highest = (1 << 8 * size - 1) - 1
    if is_wide:
        form, lowest = (
            ("relu", 0)
            if requantization.lowest >= 0
            else ("twice" if requantization.rounds_negatives else "signed", -highest - 1)
        )
    else:
        form, lowest = (
            "to_s16" if size == 2 else "signed" if requantization.rounds_negatives else "relu",
            -highest - 1,
        )

    def repeated(bound: int) -> int:
        return int(np.full(4 // size, bound, f"i{size}").view(np.int32)[0])

    flips = layer.y.dtype == UINT8
    finish = DspFinish(
        value_bytes=size,
        is_needed=flips or (requantization.lowest, requantization.highest) != (lowest, highest),
        lowest=repeated(requantization.lowest),
        highest=repeated(requantization.highest),
        flip=repeated(-128 * flips),
    )
    return DspRequantization(
        form, requantization.table, layer.filters * requantization.is_live[:, None, None], finish
    )


def _requantization_of_int16(layer: Layer) -> Requantization | None:
    """A 32-bit accumulator takes the form of `wide_requantization` too, with TFLM's two roundings in its
    offset.

    Negative halves round down, so where they count the offset is 2**31 less, and the loop gives that back
    to each total that is not negative.
    """
    params = layer.params
    if params.wide_accumulator or layer.y.dtype != INT16:
        return wide_requantization(layer)
    multipliers = params.per_channel_output_multiplier.astype(INT64)
    shifts = np.where(multipliers == 0, 0, -1 - params.per_channel_output_shift.astype(INT64))
    if shifts.min() < 0 or params.output_offset or np.abs(sum_bounds(layer)).max() > INT32_MAX:
        return None
    lowest, highest = params.quantized_activation_min, params.quantized_activation_max
    offsets = layer.folded_bias() * multipliers + (1 << shifts + 31) + (-1 if lowest < 0 else 1) * (1 << 30)
    table = np.stack([offsets, offsets >> 32, multipliers, shifts], axis=1).astype(INT32)
    return Requantization(table, lowest < 0, lowest, highest, np.ones(layer.channels, bool))


def in_words(halves: Array) -> Array:
    """uint32 from integers whose last axis is (low half, high half)."""
    low, high = np.moveaxis(halves.astype(np.uint16).astype(np.uint32), -1, 0)
    return np.asarray(low | high << 16)
