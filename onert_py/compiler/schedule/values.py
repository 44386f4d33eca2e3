"""Which tensor owns each value's bytes, and how long they are live."""

from collections.abc import Sequence

from onert_py.base.arrays import round_up
from onert_py.graph import Tensor
from onert_py.graph.program import Program
from onert_py.graph.step import Aliasing, Step
from onert_py.memory.blocks import Block, live_bytes
from onert_py.memory.lifetimes import in_arena
from onert_py.memory.placement import ALIGNMENT


def is_view(step: Step) -> bool:
    return step.aliasing is Aliasing.VIEW and in_arena(step.operands[0])


def padded_size(nbytes: int) -> int:
    return round_up(nbytes, ALIGNMENT)


class Values:
    """Positions count a program's stages. A view counts as neither a value nor a reader."""

    def __init__(self, program: Program) -> None:
        steps = program.steps
        self._owners = {x.index: x for x in program.inputs}
        self.last_read: dict[Tensor, int] = dict.fromkeys(program.inputs, -1)
        births = dict(self.last_read)
        for position, step in enumerate(steps):
            if is_view(step):
                self._owners[step.outputs[0].index] = self.owner(step.operands[0])
                continue
            self._owners |= {y.index: y for y in step.outputs}
            births |= dict.fromkeys(filter(in_arena, step.outputs), position)
            self.last_read |= dict.fromkeys(self.owners(step.operands), position)
        self.last_read |= dict.fromkeys(self.owners(program.outputs), len(steps))
        spans = [Block(padded_size(x.nbytes), born + 1, self.last_read[x] + 1) for x, born in births.items()]
        self.bytes_before = live_bytes([*spans, Block(0, 0, len(steps) + 1)])
        """At each position, those of the earlier values that it or a later one needs."""

    def owner(self, tensor: Tensor) -> Tensor:
        """The tensor that owns its bytes."""
        return self._owners[tensor.index] if in_arena(tensor) else tensor

    def owners(self, tensors: Sequence[Tensor | None]) -> list[Tensor]:
        """Those that are in the arena, each once."""
        return list(dict.fromkeys(self.owner(x) for x in tensors if x and in_arena(x)))
