"""Spares the copies that reading and assigning a resource variable would make."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from onert_py.compiler.passes.rewriting import reader_counts
from onert_py.graph import Tensor
from onert_py.graph.program import Program, Stage
from onert_py.graph.step import Aliasing, State, Step, runs
from onert_py.ops.control.variables import assign
from onert_py.ops.copies import Copies, join_runs, view
from onert_py.ops.movement.gather import gather
from onert_py.ops.movement.slicing import update_in_place, update_slice


def use_variables_in_place(program: Program) -> Program:
    """Steps that only move elements read and write the variable itself."""
    if not any(step.state_keys for step in program.steps):
        return program
    stages, readers = list(program.stages), reader_counts(program)
    for read in program.stages:
        variable = read.step.inputs[0] if runs(read.step, view) else None
        if isinstance(variable, State) and read.step.outputs and read.step.outputs[0].shape == variable.shape:
            place = stages.index(read)
            later = stages[place + 1 :]
            changed = _reading_directly(_written_last(later, read, variable), read, variable, readers)
            stages[place:] = changed or _updating_in_place(later, read, variable, readers) or stages[place:]
    return program.with_stages(stages)


def _written_last(later: Sequence[Stage], read: Stage, variable: State) -> list[Stage]:
    """The later stages, where the variable's next write waits for the last reader of its old value."""
    stages, value = list(later), read.step.outputs[0]
    last = max((place for place, stage in enumerate(later) if _reads(stage, value)), default=0)
    match [place for place, stage in enumerate(later[: last + 1]) if _uses(stage, variable)]:
        case [write] if _copies(later[write].step) and not later[write].step.outputs:
            if later[write].step.state_keys == (variable.key,):
                stages.insert(last, stages.pop(write))
    return stages


def _reading_directly(
    later: Sequence[Stage], writer: Stage, variable: State, readers: Counter[int]
) -> list[Stage] | None:
    """The later stages with the variable in place of the writer's output, if it outlasts every reader."""
    value, stages = writer.step.outputs[0], list(later)
    unseen = readers[value.index]
    for place, stage in enumerate(later):
        count, is_write = _reads(stage, value), _uses(stage, variable)
        if not unseen or (is_write and not (count == unseen and _moves_down(stage.step, value))):
            break
        if count:
            if not (_copies(stage.step) or runs(stage.step, gather)):
                break
            inputs = tuple(variable if x and x.index == value.index else x for x in stage.step.inputs)
            merged = (*stage.merged, *writer.nodes)
            stages[place] = replace(stage, step=replace(stage.step, inputs=inputs), merged=merged)
            unseen -= count
    return None if unseen else stages


def _updating_in_place(
    later: Sequence[Stage], read: Stage, variable: State, readers: Counter[int]
) -> list[Stage] | None:
    """A read, a DYNAMIC_UPDATE_SLICE of it and the assignment of that, as one write of the update."""
    value = read.step.outputs[0]
    if readers[value.index] != 1:
        return None
    places = [k for k, stage in enumerate(later) if _reads(stage, value) or _uses(stage, variable)]
    if len(places) < 2:
        return None
    first, second = places[:2]
    update, write = later[first], later[second]
    if not (runs(update.step, update_slice) and runs(write.step, assign)):
        return None
    whole, part, begin, updated = update.step.operands
    if (whole.index, write.step.operands[0].index) != (value.index, updated.index):
        return None
    others = [*later[first + 1 : second], *later[second + 1 :]]
    rest = _reading_directly(others, update, variable, readers - Counter([updated.index]))
    step = Step(update_in_place, None, (part, begin, variable), ())
    fused = Stage(update.node, step, merged=(*read.nodes, *write.nodes))
    return None if rest is None else [*later[:first], fused, *rest]


def _moves_down(step: Step, value: Tensor) -> bool:
    """Whether it reads each element of a variable's value before it has overwritten that."""
    if not runs(step, join_runs):
        return False
    places = accumulate((run.size for run in step.params), initial=0)
    moves = zip(step.params, places, strict=False)
    return all(run.start >= place for run, place in moves if step.operands[run.operand].index == value.index)


def _copies(step: Step) -> bool:
    """A view copies nothing, since it shares its input's bytes."""
    return isinstance(step.kernel, Copies) and step.aliasing is Aliasing.NONE


def _reads(stage: Stage, value: Tensor) -> int:
    return sum(x.index == value.index for x in stage.step.inputs if x)


def _uses(stage: Stage, variable: State) -> bool:
    """A subgraph that is configured on each run may use any variable."""
    return variable.key in stage.step.state_keys or stage.step.returns_outputs
