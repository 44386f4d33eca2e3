"""The search that brings a greedy placement down to the bound.

It lifts out the blocks around one that sticks out, puts them back in another order, and keeps the
result unless more sticks out than before. The work is counted, not timed, and the random choices are seeded,
so the same blocks always get the same offsets.
"""

import random
from bisect import bisect
from collections.abc import Callable, Sequence

from onert_py.memory.layout import UNPLACED, Layout

_WIDEST_REACH = 128
_WORK_PER_FIT = 8


def repair(layout: Layout, live: Sequence[int], work: int) -> list[int]:
    """The lowest offsets found, starting from a complete layout. `live` is the bytes in use at each step."""
    search = _Search(layout, live)
    best, least = list(layout.offsets), search.worst_excess()
    while least and search.work < work:
        search.move()
        if (excess := search.worst_excess()) < least:
            best, least = list(layout.offsets), excess
    return best


class _Search:
    def __init__(self, layout: Layout, live: Sequence[int]) -> None:
        self.layout = layout
        self.blocks = layout.blocks
        self.bound = max(live)
        self.pressure = [max(live[start:stop]) for _, start, stop in self.blocks]
        self.starts = [self.blocks[index].start for index in layout.by_start]
        self.over = {index: excess for index in layout.by_start if (excess := self._excess(index))}
        # Python promises the same sequence in every version from random() alone.
        self.chance = random.Random(0).random
        self.work = 0

    def worst_excess(self) -> int:
        return max(self.over.values(), default=0)

    def move(self) -> None:
        offsets = self.layout.offsets
        before = {index: offsets[index] for index in self._group()}
        allowance = sum(self.over.get(index, 0) for index in before)
        self.work += 2 * len(before) + len(self.over)
        for index in before:
            offsets[index] = UNPLACED
        for index in sorted(before, key=self._priority(), reverse=True):
            offsets[index] = self.layout.snug_fit(index, self.bound)
            self.work += _WORK_PER_FIT + len(self.layout.neighbours[index])
            allowance -= self._excess(index)
            if allowance < 0:
                for lifted, offset in before.items():
                    offsets[lifted] = offset
                return
        for index in before:
            self.over.pop(index, None)
            if excess := self._excess(index):
                self.over[index] = excess

    def _excess(self, index: int) -> int:
        return max(self.layout.offsets[index] + self.blocks[index].size - self.bound, 0)

    def _group(self) -> list[int]:
        """A block that sticks out, those born near one of its steps, and sometimes all its neighbours."""
        over = list(self.over)
        is_worst = self.chance() < 0.5
        culprit = max(over, key=self.over.__getitem__) if is_worst else over[int(self.chance() * len(over))]
        _, start, stop = self.blocks[culprit]
        middle = bisect(self.starts, start + int(self.chance() * (stop - start)))
        reach = _WIDEST_REACH >> int(self.chance() * (_WIDEST_REACH.bit_length() - 1))
        nearby = self.layout.by_start[max(middle - reach, 0) : middle + reach]
        return [culprit, *nearby, *(self.layout.neighbours[culprit] if self.chance() < 0.5 else ())]

    def _priority(self) -> Callable[[int], tuple[float, ...]]:
        """Mostly, the blocks of the fullest steps go first, since they have no room to spare."""
        blocks, pressure, chance = self.blocks, self.pressure, self.chance
        kind, noise = chance(), 2 * chance()
        if kind < 0.3:
            return lambda i: (blocks[i].size * (1 + noise * chance()),)
        if kind < 0.7:
            return lambda i: (pressure[i], (blocks[i].stop - blocks[i].start) * (1 + noise * chance()))
        return lambda i: (pressure[i], chance())
