"""Dead code elimination: removes steps whose outputs nothing reads."""

from dataclasses import replace

from onert_py.compiler.passes.rewriting import is_pure
from onert_py.graph.program import Program
from onert_py.graph.step import Deferred


def remove_dead_code(program: Program) -> Program:
    needed = {y.index for y in program.outputs}
    kept = []
    gone: set[int] = set()
    for stage in reversed(program.stages):
        step = stage.step
        only_computes = is_pure(step) or (
            isinstance(step.params, Deferred) and not step.state_keys and _is_slice(step.params)
        )
        if step.outputs and only_computes and not any(y.index in needed for y in step.outputs):
            gone.update(y.index for y in step.outputs)
        else:
            kept.append(stage)
            needed.update(x.index for x in step.inputs if x)
    if not gone:
        return program
    tensors = {index: x for index, x in program.tensors.items() if index not in gone}
    return replace(program, stages=tuple(reversed(kept)), tensors=tensors)


def _is_slice(deferred: Deferred) -> bool:
    """Any other node that is configured on each run may turn out to have state of its own."""
    return deferred.node.op == "SLICE"
