"""Where a fixed-point kernel would wrap round.

A layer that could do so saturates instead, in 64 bits. Any other such node is computed in float.
"""

import math

import numpy as np

from onert_py.base.arrays import FLOAT64, INT32, INT64, Array, lowest_and_highest
from onert_py.base.fixedpoint import INT32_MAX, WIDEST_SUM, Integers
from onert_py.errors import UnsupportedError
from onert_py.graph import Tensor

SATURATING_FACTOR = 256
"""It takes any value but 0 to an end of 8 bits. A tensor that was always zero in calibration gives more."""


class Overflows(UnsupportedError):
    """Some input would overflow the integer kernel."""


def reach(tensor: Tensor) -> int:
    """How far a quantized value can be from the zero point."""
    lowest, highest = centred_range(tensor)
    return max(highest, -lowest)


def centred_range(tensor: Tensor) -> tuple[int, int]:
    """The least and the greatest value, less the zero point."""
    (lowest, highest), zero_point = lowest_and_highest(tensor.dtype), tensor.zero_point
    return int(lowest - zero_point), int(highest - zero_point)


def centred_rows(weights: Tensor, channel_axis: int) -> Array:
    """Constant weights, less their zero points, as [output channels, depth]."""
    assert weights.data is not None and weights.quantization is not None
    centred = weights.data.astype(INT32) - weights.quantization.for_rank(weights.rank)[1].astype(INT32)
    return np.asarray(np.moveaxis(centred, channel_axis, 0)).reshape(weights.shape[channel_axis], -1)


def product_bounds(x: Tensor, rows: Array) -> Array:
    """int64 [(least, greatest), channel]: the sums of products that any input can give with `rows`."""
    lowest, highest = centred_range(x)
    positive = np.maximum(rows, 0).sum(axis=1, dtype=INT64)
    negative = np.minimum(rows, 0).sum(axis=1, dtype=INT64)
    return np.stack([positive * lowest + negative * highest, positive * highest + negative * lowest])


def wraps(largest: float | Array, shifts: Integers, wide: bool = False) -> bool:
    """Whether an accumulator of this magnitude outgrows TFLM's arithmetic, on its way to the output."""
    if wide:
        limits = np.minimum(np.ldexp(float(INT32_MAX), np.negative(shifts)), WIDEST_SUM)
    else:
        limits = np.ldexp(float(INT32_MAX), -np.maximum(shifts, 0))
    return bool(np.count_nonzero(np.asarray(largest, FLOAT64) > limits))


def checked_factor(factor: float, largest: int, y: Tensor) -> float:
    """A factor that gives the same `y`, and that `requantize` can apply to values up to `largest`."""
    factor = min(factor, SATURATING_FACTOR) if y.dtype.itemsize == 1 else factor
    shifted = largest << max(math.frexp(factor)[1], 0)
    # The lowest int32 itself fits.
    if not factor <= INT32_MAX or shifted - (factor < 1) > INT32_MAX:
        raise Overflows(f"its scales give a factor of {factor:g}, too large for fixed point")
    return factor
