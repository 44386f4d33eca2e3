"""A program's steps, in an order that needs less memory."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from onert_py.base.arrays import round_up
from onert_py.graph.program import Program
from onert_py.graph.step import Aliasing, Step
from onert_py.memory.lifetimes import in_arena, may_overwrite
from onert_py.memory.placement import ALIGNMENT, QUICK

if TYPE_CHECKING:
    from onert_py.memory.ordering import Task


def better_order(
    program: Program, scratch_bytes: Sequence[int], alignment: int = ALIGNMENT, effort: int = QUICK
) -> list[int] | None:
    """The positions of its stages, in an order with fewer bytes alive at the peak, if one is found."""
    steps = program.steps
    if all(_feeds(*pair) for pair in pairwise(steps)):
        return None
    from onert_py.memory.ordering import Schedule, order_for_low_peak

    owners = {index: index for index, tensor in program.tensors.items() if in_arena(tensor)}
    for step in steps:
        source = step.inputs[0] if step.aliasing is Aliasing.VIEW else None
        if source is not None and source.index in owners and step.outputs[0].index in owners:
            owners[step.outputs[0].index] = owners[source.index]
    schedule = Schedule(
        tasks=[
            _task(step, round_up(size, alignment)) for step, size in zip(steps, scratch_bytes, strict=True)
        ],
        owners=owners,
        sizes={index: round_up(program.tensors[index].nbytes, alignment) for index in owners},
        inputs=[tensor.index for tensor in program.inputs],
        outputs=[tensor.index for tensor in program.outputs],
    )
    return order_for_low_peak(schedule, effort)


def _feeds(first: Step, second: Step) -> bool:
    return any(x and x.index == y.index for x in second.inputs for y in first.outputs)


def _task(step: Step, scratch: int) -> "Task":
    from onert_py.memory.ordering import Task

    inputs = [tensor for tensor in step.inputs if tensor is not None]
    return Task(
        reads=[tensor.index for tensor in inputs],
        writes=[tensor.index for tensor in step.outputs],
        scratch=scratch,
        overwrites=[tensor.index for tensor in inputs if may_overwrite(step, tensor)],
        states=step.state_keys,
        touches_any_state=step.returns_outputs,
    )
