"""Runs that may end early. An output that a run does not reach keeps its last value."""

from dataclasses import replace

from onert_py.compiler.compiled import LoweredProgram
from onert_py.graph import Tensor
from onert_py.graph.program import Program
from onert_py.graph.step import Aliasing
from onert_py.kernels.portable.movement.copies import copied
from onert_py.kernels.target import Target
from onert_py.ops.control.variables import zeroed_state


def without_views(program: Program) -> Program:
    """A view that is skipped stays as it was while its source changes, so it needs bytes of its own."""
    return program.with_stages(
        replace(each, step=replace(each.step, aliasing=Aliasing.NONE))
        if each.step.aliasing is Aliasing.VIEW
        else each
        for each in program.stages
    )


def keep_last_outputs(lowered: LoweredProgram, target: Target) -> LoweredProgram:
    """For a device: each output of a step that may be skipped is copied to a state, which takes its place."""
    program, stages = lowered.program, list(lowered.stages)
    first = next(position for position, step in enumerate(program.steps) if step.may_end_run)
    kept: dict[int, Tensor] = {}
    for position, each in list(enumerate(stages))[first + 1 :]:
        for y in each.stage.step.outputs:
            if (code := stages[position].lowered) and any(
                y.index == output.index for output in program.outputs
            ):
                kept[y.index] = zeroed_state(y, f"last value of tensor {y.index}")
                calls = code.calls + copied(y, kept[y.index], target).calls
                stages[position] = replace(each, lowered=replace(code, calls=calls))
    outputs = tuple(kept.get(y.index, y) for y in program.outputs)
    return lowered._replace(program=replace(program, outputs=outputs), stages=stages)
