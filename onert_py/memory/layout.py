"""A placement under construction: where one more block fits among those that share its time."""

from collections.abc import Iterable, Sequence

from onert_py.memory.blocks import Block

UNPLACED = -1


class Layout:
    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = blocks
        self.offsets = [UNPLACED] * len(blocks)
        self.by_start = sorted(range(len(blocks)), key=lambda index: blocks[index].start)
        self.neighbours: list[list[int]] = [[] for _ in blocks]
        """For each block, the others that are alive at some step with it."""
        alive: list[int] = []
        for index in self.by_start:
            alive = [other for other in alive if blocks[other].stop > blocks[index].start]
            self.neighbours[index] += alive
            for other in alive:
                self.neighbours[other].append(index)
            alive.append(index)

    def place_largest_first(self, indices: Iterable[int]) -> None:
        """TFLM's greedy planner, including its tie-break: the later of two equal blocks goes first."""
        for index in sorted(indices, key=lambda index: (self.blocks[index].size, index), reverse=True):
            self.offsets[index] = self.lowest_fit(index)

    def lowest_fit(self, index: int) -> int:
        size, floor = self.blocks[index].size, 0
        for offset, other in self._obstacles(index):
            if offset - floor >= size:
                break
            floor = max(floor, offset + other.size)
        return floor

    def snug_fit(self, index: int, capacity: int) -> int:
        """In the smallest gap below `capacity`, beside the neighbour that shares more of its life."""
        size, start, stop = self.blocks[index]
        floor, floor_shares = 0, stop - start
        choices = []
        for offset, other in sorted([*self._obstacles(index), (capacity, Block(0, start, stop))]):
            shares = min(stop, other.stop) - max(start, other.start)
            if offset <= capacity and offset - floor >= size:
                choices.append((offset - floor, floor if floor_shares >= shares else offset - size))
            if offset + other.size > floor:
                floor, floor_shares = offset + other.size, shares
        return min(choices)[1] if choices else self.lowest_fit(index)

    def _obstacles(self, index: int) -> list[tuple[int, Block]]:
        offsets, blocks = self.offsets, self.blocks
        return sorted([(offsets[i], blocks[i]) for i in self.neighbours[index] if offsets[i] != UNPLACED])
