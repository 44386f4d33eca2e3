"""Which input rows a depthwise kernel interleaves, when, and into which slots of its scratch."""

from functools import lru_cache
from math import gcd
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import Array
from onert_py.graph.windows import Axis

# A band of interleaved rows stays in the first-level cache.
_BAND_WORDS = 5120


class Interleaving(NamedTuple):
    """A slot holds one interleaved row: `per_word` input rows, a dilation apart."""

    slots: int
    band_rows: int
    row_step: int
    """From one output row's slots to the next one's, within a band."""
    interleave_counts: Array
    interleavings: Array
    """A slot, and then its input rows, with -1 for padding."""
    tap_slots: Array
    """[band, interleaved row], for the band's first output row."""


@lru_cache(64)
def interleaving(rows: Axis, per_word: int, row_words: int) -> Interleaving:
    count, apart = -(-rows.taps // per_word), per_word * rows.dilation
    # Every interleaved row starts at a multiple of this, and output rows share the common ones.
    unit = gcd(rows.stride, apart) if count > 1 else rows.stride
    row_step, tap_step = rows.stride // unit, apart // unit
    reach = (count - 1) * tap_step + 1
    if shares := row_step < count and reach <= 2 * count:
        starts = np.arange((rows.positions - 1) * row_step + reach) * unit
    else:
        starts = np.add.outer(np.arange(rows.positions) * rows.stride, np.arange(count) * apart).ravel()
        row_step, tap_step, reach = count, 1, count
    band_rows = min((_BAND_WORDS // row_words - reach) // row_step + 1, rows.positions)
    taps = np.arange(count) * tap_step
    # Bands share no rows. If that would interleave many rows twice, use single rows in a ring buffer.
    if band_rows < 1 or (shares and band_rows < min(reach, rows.positions)):
        band_rows, slots, chosen = 1, reach, np.arange(len(starts))
        counts = np.full(rows.positions, row_step)
        counts[0] = reach
        places, tap_slots = chosen % slots, np.add.outer(np.arange(rows.positions) * row_step, taps) % slots
    else:
        slots, firsts = (band_rows - 1) * row_step + reach, np.arange(0, rows.positions, band_rows) * row_step
        counts = np.minimum(len(starts) - firsts, slots)
        places = np.arange(counts.sum()) % slots
        chosen, tap_slots = firsts.repeat(counts) + places, taps[None].repeat(len(firsts), axis=0)
    sources = np.add.outer(starts[chosen] - rows.pad, np.arange(per_word) * rows.dilation)
    sources[(sources < 0) | (sources >= rows.size)] = -1
    return Interleaving(slots, band_rows, row_step, counts, np.column_stack([places, sources]), tap_slots)
