"""Where time lies in a tensor, and how fast it passes there."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

RowNumbers: TypeAlias = tuple[int, ...]
"""Indices along a tensor's time axis, in rising order."""


class Timeline(NamedTuple):
    axis: int
    rows: int
    speed: Fraction
    """The rows by which its values move towards row 0 in each run."""
    interior: range
    """The rows that no padding reaches. Only their values turn up again in a later run."""

    @property
    def shift(self) -> int:
        """What is now in a row was so many rows further on, `phases` runs ago."""
        return self.speed.numerator

    @property
    def phases(self) -> int:
        return self.speed.denominator

    @property
    def every_row(self) -> RowNumbers:
        return tuple(range(self.rows))

    def through(self, axis: int, rows: int, *, stride: int = 1, reach: int = 1, pad: int = 0) -> "Timeline":
        """That of a tensor whose row r reads `reach` of these rows, from `r * stride - pad` on."""
        first = -(-(self.interior.start + pad) // stride)
        last = (self.interior.stop + pad - reach) // stride
        return Timeline(axis, rows, self.speed / stride, range(first, min(last + 1, rows)))


def progressions(numbers: Sequence[int], longest_step: int) -> Iterator[range]:
    """Rising numbers, as few ranges. One with gaps has at least three members."""
    start = 0
    while start < len(numbers):
        stop = start + 1
        step = numbers[stop] - numbers[start] if stop < len(numbers) else 1
        while stop < len(numbers) and numbers[stop] - numbers[stop - 1] == step:
            stop += 1
        if step > 1 and (step > longest_step or stop - start < 3):
            stop, step = start + 1, 1
        yield range(numbers[start], numbers[stop - 1] + 1, step)
        start = stop
