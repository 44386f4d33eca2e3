"""What passes share: finding a value's readers, and giving them another."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace

from onert_py.graph import Tensor
from onert_py.graph.program import Program, Stage
from onert_py.graph.step import State, Step


def reader_counts(program: Program) -> Counter[int]:
    """How often each value is read. The caller reads the outputs."""
    read = [x.index for stage in program.stages for x in stage.step.inputs if x]
    return Counter(read + [y.index for y in program.outputs])


def is_pure(step: Step) -> bool:
    """Whether the step has no side effects, and depends only on its inputs."""
    return not (step.returns_outputs or step.state_keys or step.may_end_run)


def reading(stage: Stage, substitutes: Mapping[int, Tensor]) -> Stage:
    """The stage, with some of its inputs swapped for others of the same shape and bytes."""
    step = stage.step
    if not any(x and x.index in substitutes for x in step.inputs):
        return stage
    inputs = tuple(
        x if x is None or isinstance(x, State) else substitutes.get(x.index, x) for x in step.inputs
    )
    return replace(stage, step=replace(step, inputs=inputs))


def fuse_pairs(program: Program, fused: Callable[[Step, Step], Step | None]) -> Program:
    """Where a step alone reads another's one output, as its first input, `fused` may give one step for both.

    That runs in the second's place, so the first must be pure. It may be fused again with the next.
    """
    readers = reader_counts(program)
    stages: dict[Stage, None] = {}
    writers: dict[int, Stage] = {}
    for stage in program.stages:
        source = stage.step.inputs[0] if stage.step.inputs else None
        first = writers.get(source.index) if source and readers[source.index] == 1 else None
        if first and not isinstance(source, State) and (step := fused(first.step, stage.step)):
            del stages[first]
            stage = replace(stage, step=step, merged=(*first.nodes, *stage.merged))
        stages[stage] = None
        if len(stage.step.outputs) == 1 and is_pure(stage.step):
            writers[stage.step.outputs[0].index] = stage
    return program.with_stages(stages) if len(stages) < len(program.stages) else program
