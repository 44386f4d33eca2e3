"""When each activation is needed, and which activations share their bytes."""

from collections.abc import Iterator, Mapping, Sequence

from onert_py.base.records import record
from onert_py.graph import Tensor
from onert_py.graph.program import Program
from onert_py.graph.step import Aliasing, State, Step
from onert_py.memory.blocks import Block
from onert_py.memory.overlap import Overlap


@record(eq=True)
class Lifetimes:
    blocks: tuple[Block, ...]
    block_of: dict[int, int]
    """For each activation's tensor index, the position of its block."""


def in_arena(tensor: Tensor) -> bool:
    return tensor.data is None and not tensor.is_dynamic and not isinstance(tensor, State)


def may_overwrite(step: Step, source: Tensor) -> bool:
    """Whether the step's first output may take the bytes of this input, if no later step reads them."""
    if step.aliasing is not Aliasing.IN_PLACE:
        return False
    return (source.size, source.nbytes) == (step.outputs[0].size, step.outputs[0].nbytes)


def find_lifetimes(program: Program) -> Lifetimes:
    """Inputs arrive at time 0, step i runs at time i + 1, and outputs outlive the last step."""
    steps = program.steps
    last_use = {tensor.index: time for time, step in enumerate(steps, 1) for tensor in step.operands}
    last_use |= {tensor.index: len(steps) + 1 for tensor in program.outputs}
    blocks: list[Block] = []
    block_of: dict[int, int] = {}

    def define(tensor: Tensor, time: int, shared: int | None = None) -> None:
        stop = last_use.get(tensor.index, time) + 1
        if shared is None:
            block_of[tensor.index] = len(blocks)
            blocks.append(Block(tensor.nbytes, time, stop))
        else:
            block_of[tensor.index] = shared
            blocks[shared] = blocks[shared]._replace(stop=max(blocks[shared].stop, stop))

    def shareable(step: Step, time: int) -> Iterator[int]:
        sources = [(x, block_of[x.index]) for x in step.inputs if x is not None and in_arena(x)]
        for source, block in sources:
            is_view = step.aliasing is Aliasing.VIEW and source is step.inputs[0]
            if is_view or (blocks[block].stop == time + 1 and may_overwrite(step, source)):
                yield block

    for tensor in program.inputs:
        if not tensor.is_dynamic:
            define(tensor, 0)
    for time, step in enumerate(steps, 1):
        for position, output in enumerate(step.outputs):
            if in_arena(output):
                define(output, time, next(shareable(step, time), None) if position == 0 else None)
    return Lifetimes(tuple(blocks), block_of)


def scratch_blocks(sizes: Sequence[int]) -> dict[int, Block]:
    """By the position of each step that has scratch."""
    return {position: Block(size, position + 1, position + 2) for position, size in enumerate(sizes) if size}


def find_overlaps(
    program: Program, lifetimes: Lifetimes, overlap_offsets: Mapping[int, int]
) -> list[Overlap]:
    """The steps with an overlap offset that are their first input's last reader, and read it only once."""
    overlaps = []
    for position, overlap_offset in overlap_offsets.items():
        step, time = program.stages[position].step, position + 1
        source, *others = (lifetimes.block_of[x.index] if x and in_arena(x) else None for x in step.inputs)
        if source is not None and source not in others and lifetimes.blocks[source].stop == time + 1:
            output = lifetimes.block_of[step.outputs[0].index]
            if lifetimes.blocks[output].start == time and output != source:
                overlaps.append(Overlap(output, source, overlap_offset))
    return overlaps
