"""The input to placement: blocks with a size and a lifetime."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple


class Block(NamedTuple):
    """Bytes that are needed during the half-open range of steps [start, stop)."""

    size: int
    start: int
    stop: int


def live_bytes(blocks: Sequence[Block]) -> list[int]:
    """The bytes in use at each step. No placement is lower than the largest of these."""
    changes = [0] * (max((block.stop for block in blocks), default=0) + 1)
    for size, start, stop in blocks:
        changes[start] += size
        changes[stop] -= size
    return list(accumulate(changes[:-1]))


def height(blocks: Sequence[Block], offsets: Sequence[int]) -> int:
    return max((offset + block.size for block, offset in zip(blocks, offsets, strict=True)), default=0)


def covering(blocks: Sequence[Block]) -> Block:
    """The one block that these need if they share their bytes."""
    sizes, starts, stops = zip(*blocks, strict=True)
    return Block(max(sizes), min(starts), max(stops))
