"""What passes share: finding a value's readers, and giving them another."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace

from onert_py.graph import Tensor
from onert_py.graph.program import Program, Stage
from onert_py.graph.step import Aliasing, State, Step


def reader_counts(program: Program) -> Counter[int]:
    """How often each value is read. The caller reads the outputs."""
    read = [x.index for stage in program.stages for x in stage.step.inputs if x]
    return Counter(read + [y.index for y in program.outputs])


def is_pure(step: Step) -> bool:
    """Whether the step has no side effects, and depends only on its inputs."""
    return not (step.returns_outputs or step.state_keys or step.may_end_run)


def is_plain(x: Tensor) -> bool:
    """A value of fixed size with at most one scale, so a pass may move its elements about."""
    return not (isinstance(x, State) or x.is_dynamic or (x.quantization and x.quantization.is_per_channel))


def has_fixed_weights(step: Step) -> bool:
    # Weights with scales by block would take more flash once they were changed.
    return all(x is None or (x.data is not None and x.size and not x.blocks) for x in step.inputs[1:])


def constant_address(x: Tensor) -> int:
    """Equal for constants that share a buffer in the file, and 0 for any other tensor."""
    return 0 if x.data is None else x.data.ctypes.data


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


def without_needless_views(program: Program) -> Program:
    """The readers of a view that keeps its shape read its source, whose writer counts as doing its work."""
    returned = {y.index for y in program.outputs}
    same: dict[int, Tensor] = {}
    places: dict[int, int] = {}
    stages: list[Stage] = []
    for stage in (reading(each, same) for each in program.stages):
        if stage.step.aliasing is Aliasing.VIEW:
            x, y = stage.step.operands
            if x.shape == y.shape and x.index in places and y.index not in returned and is_plain(x):
                same[y.index], writer = replace(x, quantization=y.quantization), stages[places[x.index]]
                stages[places[x.index]] = replace(writer, merged=(*writer.merged, *stage.nodes))
                continue
        places.update({y.index: len(stages) for y in stage.step.outputs})
        stages.append(stage)
    return program.with_stages(stages)
