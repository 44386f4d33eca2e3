"""Placement in one pass through time. It is quick however many blocks are alive, and optimal for a chain."""

import math
from collections.abc import Sequence
from heapq import heappop, heappush

from onert_py.memory.blocks import Block


def sweep(blocks: Sequence[Block], capacity: int) -> list[int] | None:
    """Offsets below `capacity`, or None if a block finds no room.

    Each block takes the smallest gap that holds it, on the side of the neighbour that lives longer,
    so that the room which is freed first joins what is left of the gap.
    """
    offsets = [0] * len(blocks)
    gap_ends, gap_starts = {0: capacity}, {capacity: 0}
    # When the block that ends at an address, or starts there, is freed. The arena's ends never are.
    freed_below: dict[int, float] = {0: math.inf}
    freed_above: dict[int, float] = {capacity: math.inf}
    alive: list[tuple[int, int, int]] = []
    for index in sorted(range(len(blocks)), key=lambda i: (blocks[i].start, -blocks[i].stop)):
        size, start, stop = blocks[index]
        if not size:
            continue
        while alive and alive[0][0] <= start:
            _, low, high = heappop(alive)
            low, high = gap_starts.pop(low, low), gap_ends.pop(high, high)
            gap_ends[low], gap_starts[high] = high, low
        gaps = [(high - low, low, high) for low, high in gap_ends.items() if high - low >= size]
        if not gaps:
            return None
        room, low, high = min(gaps)
        del gap_ends[low], gap_starts[high]
        if min(freed_below[low], stop) >= min(freed_above[high], stop):
            offset, low = low, low + size
        else:
            offset = high = high - size
        if room > size:
            gap_ends[low], gap_starts[high] = high, low
        offsets[index] = offset
        freed_above[offset] = freed_below[offset + size] = stop
        heappush(alive, (stop, offset, offset + size))
    return offsets
