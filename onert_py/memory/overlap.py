"""Placement where a step's output may partly cover its input, as its overlap offset allows."""

from collections.abc import Sequence
from typing import NamedTuple

from onert_py.base.arrays import round_up
from onert_py.memory.blocks import Block, height
from onert_py.memory.placement import ALIGNMENT, aligned, lower_bound

# One attempt may compare this many pairs of blocks, beyond a few passes over all those that meet.
_SPARE_WORK, _PASSES = 20_000, 4


class Overlap(NamedTuple):
    """Block `output` may cover `source`, which ends there, if it starts `overlap_offset` bytes before."""

    output: int
    source: int
    overlap_offset: int


def overlapped_bound(blocks: Sequence[Block], overlaps: Sequence[Overlap], alignment: int = ALIGNMENT) -> int:
    """The most bytes that are alive at once, if every pair is as close as its overlap offset allows."""
    return lower_bound([*blocks, *savings(blocks, overlaps, alignment)], alignment)


def savings(blocks: Sequence[Block], overlaps: Sequence[Overlap], alignment: int) -> list[Block]:
    """The bytes that each pair can share, as a block of negative size."""
    credits = []
    for output, source, overlap_offset in overlaps:
        written, read = (round_up(blocks[index].size, alignment) for index in (output, source))
        shared = max(0, min(written - round_up(overlap_offset, alignment), read))
        credits.append(Block(-shared, blocks[output].start, blocks[output].start + 1))
    return credits


def tighten(
    blocks: Sequence[Block], overlaps: Sequence[Overlap], offsets: Sequence[int], alignment: int = ALIGNMENT
) -> list[int]:
    """The offsets of the smallest arena found, starting from valid ones. The result is never larger."""
    blocks = aligned(blocks, alignment)
    overlap_offsets = {
        (output, source): round_up(overlap_offset, alignment) for output, source, overlap_offset in overlaps
    }
    backwards = [Block(size, -stop, -start) for size, start, stop in blocks]
    searches = _Search(blocks, overlap_offsets), _Search(backwards, overlap_offsets)
    best = list(offsets)
    # The bound is tried first; after that, the gap is halved.
    capacity = least = overlapped_bound(blocks, overlaps, alignment)
    while least < height(blocks, best):
        if found := next(filter(None, (search.fit(capacity) for search in searches)), None):
            best = found
        else:
            least = capacity + alignment
        capacity = (least + height(blocks, best)) // 2 // alignment * alignment
    return best


class _Search:
    """Places blocks in order of birth, each at one end of a gap, and backtracks when one has no room.

    In a chain of layers nothing else is worth trying: a high block leaves the most room for its successor
    to creep down over it, and a low one for its successor to start afresh above it.
    """

    def __init__(self, blocks: Sequence[Block], overlap_offsets: dict[tuple[int, int], int]) -> None:
        self._blocks = blocks
        self._overlap_offsets = overlap_offsets
        self._order = sorted(range(len(blocks)), key=lambda i: (blocks[i].start, -blocks[i].size))
        self._neighbours: list[list[int]] = []
        alive: list[int] = []
        for index in self._order:
            alive = [other for other in alive if blocks[other].stop > blocks[index].start]
            self._neighbours.append(alive)
            alive = [*alive, index]

    def fit(self, capacity: int) -> list[int] | None:
        offsets = [0] * len(self._blocks)
        work = _SPARE_WORK + _PASSES * sum(len(neighbours) + 1 for neighbours in self._neighbours)
        # The rest of the search depends only on the live blocks' offsets, so no such state is tried twice.
        tried: set[tuple[int, ...]] = set()
        choices = [self._gap_ends(0, offsets, capacity)]
        while choices and work > 0:
            if not choices[-1]:
                choices.pop()
                continue
            placed = len(choices)
            offsets[self._order[placed - 1]] = choices[-1].pop()
            if placed == len(offsets):
                return offsets
            state = placed, *(offsets[other] for other in self._neighbours[placed])
            work -= len(state)
            if state not in tried:
                tried.add(state)
                choices.append(self._gap_ends(placed, offsets, capacity))
        return None

    def _gap_ends(self, position: int, offsets: Sequence[int], capacity: int) -> list[int]:
        """The lowest and highest offset in each gap that can hold the block, in rising order."""
        index = self._order[position]
        highest = capacity - self._blocks[index].size
        taken = sorted(
            (offsets[other] - self._distance(index, other), offsets[other] + self._distance(other, index))
            for other in self._neighbours[position]
        )
        ends: list[int] = []
        low = 0
        for below, above in (*taken, (highest, highest)):
            if low <= min(below, highest):
                ends += low, min(below, highest)
            low = max(low, above)
        return list(dict.fromkeys(ends))

    def _distance(self, lower: int, upper: int) -> int:
        """How far block `upper` must start after block `lower`."""
        size = self._blocks[lower].size
        return min(size, self._overlap_offsets.get((lower, upper), size))
