"""Proves a plan safe by replaying its writes. It shares no logic with the planner."""

from collections.abc import Mapping

from onert_py.graph import Tensor
from onert_py.graph.program import Program
from onert_py.graph.step import Aliasing, State, Step
from onert_py.memory.plan import Plan

_SCRATCH = -1


class PlanError(AssertionError):
    """The planner has a bug."""


def check_plan(program: Program, plan: Plan, overlap_offsets: Mapping[int, int] | None = None) -> None:
    """No write may hit a live tensor, unless the step's aliasing or overlap offset allows it."""
    steps = program.steps
    needed_until = {x.index: time for time, step in enumerate(steps) for x in step.inputs if x is not None}
    needed_until |= {x.index: len(steps) for x in program.outputs}
    alive: dict[int, range] = {}

    def write(index: int, start: int, size: int, spared: set[int]) -> None:
        if start < 0 or start % 16 or start + size > plan.arena_bytes:
            raise PlanError(f"tensor {index} is misaligned or outside the arena")
        for other, span in alive.items():
            if other not in spared and max(start, span.start) < min(start + size, span.stop):
                raise PlanError(f"tensor {index} overwrites tensor {other}")
        alive[index] = range(start, start + size)

    def trailed(step: Step, time: int, earliest: int) -> set[int]:
        """The first input, if nothing else needs it and it starts far enough after the output."""
        source, *others = (None if x is None or isinstance(x, State) else x.index for x in step.inputs)
        if source is None or source not in alive or source in others or needed_until[source] > time:
            return set()
        return {source} if alive[source].start >= earliest else set()

    for tensor in program.inputs:
        if not tensor.is_dynamic:
            write(tensor.index, plan.offsets[tensor.index], tensor.nbytes, {tensor.index})
    for time, step in enumerate(steps):
        for index in [index for index in alive if needed_until.get(index, -1) < time]:
            del alive[index]
        write(_SCRATCH, plan.scratch_offsets[time], plan.scratch_bytes[time], set())
        for output in step.outputs:
            if not output.is_dynamic:
                span = range(plan.offsets[output.index], plan.offsets[output.index] + output.nbytes)
                same_bytes = {index for index, other in alive.items() if other == span}
                dying = {index for index in same_bytes if needed_until.get(index) == time}
                spared = _spared(step, output, same_bytes, dying)
                if overlap_offsets and time in overlap_offsets and output is step.outputs[0]:
                    spared = spared | trailed(step, time, span.start + overlap_offsets[time])
                write(output.index, span.start, len(span), spared)
        del alive[_SCRATCH]


def _spared(step: Step, output: Tensor, same_bytes: set[int], dying: set[int]) -> set[int]:
    """The tensors that may lie under this output."""
    inputs = [x for x in step.inputs if x is not None and not isinstance(x, State)]
    if output is not step.outputs[0] or not inputs:
        return set()
    if step.aliasing is Aliasing.VIEW and inputs[0] is step.inputs[0] and inputs[0].index in same_bytes:
        return same_bytes
    if step.aliasing is Aliasing.IN_PLACE:
        return dying & {x.index for x in inputs if x.size == output.size}
    return set()
