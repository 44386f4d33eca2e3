"""Which bytes each value has, and until when they are needed."""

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
    """Positions count a program's stages. A view is no value of its own, and no reader."""

    def __init__(self, program: Program) -> None:
        steps = program.steps
        self._homes = {x.index: x for x in program.inputs}
        self.last_read: dict[Tensor, int] = dict.fromkeys(program.inputs, -1)
        births = dict(self.last_read)
        for position, step in enumerate(steps):
            if is_view(step):
                self._homes[step.outputs[0].index] = self.home(step.operands[0])
                continue
            self._homes |= {y.index: y for y in step.outputs}
            births |= dict.fromkeys(filter(in_arena, step.outputs), position)
            self.last_read |= dict.fromkeys(self.homes(step.operands), position)
        self.last_read |= dict.fromkeys(self.homes(program.outputs), len(steps))
        spans = [Block(padded_size(x.nbytes), born + 1, self.last_read[x] + 1) for x, born in births.items()]
        self.bytes_before = live_bytes([*spans, Block(0, 0, len(steps) + 1)])
        """At each position, those of the earlier values that it or a later one needs."""

    def home(self, tensor: Tensor) -> Tensor:
        """The tensor that owns its bytes."""
        return self._homes[tensor.index] if in_arena(tensor) else tensor

    def homes(self, tensors: Sequence[Tensor | None]) -> list[Tensor]:
        """Those that are in the arena, each once."""
        return list(dict.fromkeys(self.home(x) for x in tensors if x and in_arena(x)))
