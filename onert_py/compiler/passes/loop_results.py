"""The results of a loop that need no memory of their own."""

from dataclasses import replace

from onert_py.compiler.passes.rewriting import reader_counts, reading
from onert_py.graph import Tensor
from onert_py.graph.program import Program
from onert_py.graph.step import State, runs


def trim_loop_results(program: Program) -> Program:
    """A variable that never changes is read from the loop's input. One that nothing reads is dropped."""
    if not any(stage.callees for stage in program.stages):
        return program
    from onert_py.ops.control.control_flow import repeat

    readers, returned = reader_counts(program), {y.index for y in program.outputs}
    same: dict[int, Tensor] = {}
    stages = []
    for original in program.stages:
        stage = reading(original, same)
        step = stage.step
        if runs(step, repeat) and not any(x.is_dynamic for x in step.operands):
            body, kept = stage.callees[-1], {}
            for position, y in zip(step.params.results, step.outputs, strict=True):
                x = step.operands[position]
                is_same = body.outputs[position] is body.inputs[position] and not isinstance(x, State)
                if is_same and x.data is None and y.index not in returned:
                    same[y.index] = replace(x, quantization=y.quantization)
                elif readers[y.index]:
                    kept[position] = y
            params = replace(step.params, results=tuple(kept))
            stage = replace(stage, step=replace(step, params=params, outputs=tuple(kept.values())))
        stages.append(stage)
    return program.with_stages(stages)
