"""Constants as rows of narrow integers in blocks, which take about as much flash as they do of the file.

block_rows.h decodes them to the very floats that the loader gave.
"""

import numpy as np

from onert_py.base.arrays import FLOAT16, FLOAT32, INT16, INT64, UINT8, Array, round_up
from onert_py.base.c_fields import I32, U8, Bool
from onert_py.base.records import record
from onert_py.graph import Tensor


@record(eq=True, kw_only=True)
class BlockFormat:
    """A row is a series of blocks: a scale, a zero point, and unsigned values from the low bits up."""

    row_values: I32
    block_values: I32
    """A row's last block may have fewer. Each block ends on a whole byte."""
    bits: U8
    scale_bytes: U8
    """A float16 or a float32, or 0 for a scale of 1."""
    has_zero_points: Bool
    """Each is an int16. Otherwise all blocks have the next."""
    zero_point: I32


@record(eq=True, kw_only=True)
class DecodeRowsParams:
    rows: I32
    format: BlockFormat


def encoded_blocks(tensor: Tensor, row_values: int) -> tuple[BlockFormat, Array] | None:
    """A constant's format, and its rows as bytes. None unless they decode to its values, from less flash."""
    blocks, real = tensor.blocks, tensor.data
    if blocks is None or real is None or not np.array_equal(blocks.real_values().ravel(), real.ravel()):
        return None
    encoded = encoded_rows(*(each.reshape(-1, row_values) for each in blocks.by_element()))
    return encoded if encoded and encoded[1].nbytes < tensor.nbytes else None


def encoded_rows(quantized: Array, scales: Array, zero_points: Array) -> tuple[BlockFormat, Array] | None:
    """Each is [row, value], and the last two are float32. None if a byte or an int16 cannot hold them."""
    least, most, values = int(quantized.min()), int(quantized.max()), quantized.shape[1]
    bits, zeros = next((each for each in (2, 4, 8) if most - least < 1 << each), 0), zero_points - least
    with np.errstate(all="ignore"):
        if not bits or abs(least) > np.iinfo(INT16).max or not np.array_equal(zeros.astype(INT16), zeros):
            return None
        fits_half = np.isfinite(scales).all() and np.array_equal(scales.astype(FLOAT16), scales)
    changes = ((scales[:, 1:] != scales[:, :-1]) | (zeros[:, 1:] != zeros[:, :-1])).any(axis=0)
    block = int(np.gcd.reduce(np.flatnonzero(changes) + 1)) or values
    heads = [scales.astype(FLOAT16 if fits_half else FLOAT32)] if (scales != 1).any() else []
    form = BlockFormat(
        row_values=values,
        block_values=block,
        bits=bits,
        scale_bytes=sum(each.itemsize for each in heads),
        has_zero_points=bool(np.ptp(zeros)),
        zero_point=int(zeros[0, 0]),
    )
    heads += [zeros.astype(INT16)] * form.has_zero_points
    unsigned, parts = (quantized.astype(INT64) - least).astype(UINT8), list[Array]()
    for first in range(0, values, block):
        parts += (each[:, first : first + 1].copy().view(UINT8) for each in heads)
        parts.append(_packed(unsigned[:, first : first + block], bits))
    return form, np.hstack(parts)


def _packed(values: Array, bits: int) -> Array:
    per_byte, count = 8 // bits, values.shape[1]
    by_byte = np.pad(values, [(0, 0), (0, round_up(count, per_byte) - count)]).reshape(
        len(values), -1, per_byte
    )
    return np.asarray((by_byte << np.arange(0, 8, bits)).sum(axis=2), UINT8)
