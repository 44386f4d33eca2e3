"""The real values that a quantized tensor can hold, and what they show about the data that it takes."""

from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import Array, DType

_PIXEL_RANGES = ((0, 1), (-1, 1), (-0.5, 0.5), (0, 255), (-128, 127))
# Shares of a range's width. Calibration may miss the extremes, and only rounding takes it past them.
_MOST_MISSED, _MOST_PASSED = 0.2, 0.02
# Real data often lies a little outside what calibration saw.
CLIPPING_MARGIN = 0.1
FEW_SHARE = 0.05


class RealRange(NamedTuple):
    low: float
    high: float
    is_symmetric: bool = False
    """Whether `low` only mirrors `high`, as in all int16 tensors, and so says nothing of the data."""

    @classmethod
    def of(cls, dtype: DType, scale: float, zero_point: int) -> "RealRange":
        ends = np.iinfo(dtype)
        is_symmetric = dtype.itemsize > 1 and zero_point == 0
        return cls(scale * (ends.min - zero_point), scale * (ends.max - zero_point), is_symmetric)

    def __str__(self) -> str:
        return f"{self.low:.4g} to {self.high:.4g}"

    def far_outside(self, values: Array) -> int:
        """How many values lie well beyond either end."""
        margin = CLIPPING_MARGIN * (self.high - self.low)
        low, high = np.float64(self.low - margin), np.float64(self.high + margin)
        return int(np.count_nonzero((values < low) | (values > high)))

    def pixel_range(self) -> tuple[float, float] | None:
        """The real values of the pixels 0 and 255, if this is just one of the usual ranges."""
        found = [usual for usual in _PIXEL_RANGES if self._was_calibrated_on(*usual)]
        return found[0] if len(found) == 1 else None

    def sound_full_scale(self) -> int | None:
        """1 if this is the range of sound as floats, and 32768 if it is that of 16-bit PCM."""
        peak, is_balanced = max(-self.low, self.high), min(-self.low, self.high) > 0
        is_balanced = is_balanced and 0.5 < -self.low / self.high < 2
        return next((full for full in (1, 32768) if is_balanced and full / 4 < peak < 1.05 * full), None)

    def _was_calibrated_on(self, low: float, high: float) -> bool:
        gaps = [high - self.high] if self.is_symmetric else [high - self.high, self.low - low]
        return all(-_MOST_PASSED <= gap / (high - low) <= _MOST_MISSED for gap in gaps)


def is_most(count: int, nonzero: int, size: int) -> bool:
    """Whether `count` values are most of the data. Zeros do not count, as they are the same at any scale."""
    return 2 * count > nonzero and count > FEW_SHARE * size
