"""Common subexpression elimination: removes steps that repeat an earlier one."""

from collections.abc import Hashable
from dataclasses import replace

from onert_py.compiler.passes.rewriting import is_pure, reading
from onert_py.graph import Tensor
from onert_py.graph.program import Program, Stage

# Larger constants are the same only if they are one tensor: comparing weights would slow every load.
_COMPARED_BYTES = 256
_TWINS_TRIED = 8


def eliminate_common_subexpressions(program: Program) -> Program:
    """The same operator, with the same options, on the same values, into outputs of the same format."""
    returned = {y.index for y in program.outputs}
    same: dict[int, Tensor] = {}
    firsts: dict[Hashable, list[int]] = {}
    stages: list[Stage] = []
    for original in program.stages:
        stage = reading(original, same)
        step = stage.step
        if (
            is_pure(step)
            and step.outputs
            and _is_as_configured(stage)
            and returned.isdisjoint(y.index for y in step.outputs)
        ):
            likely = firsts.setdefault(
                (step.kernel, *(x.index for x in step.inputs if x and x.data is None)), []
            )
            twins = (
                k
                for k in likely[-_TWINS_TRIED:]
                if _definition(program, stages[k], same) == _definition(program, stage, same)
            )
            if (twin := next(twins, None)) is not None:
                same |= {
                    y.index: first for y, first in zip(step.outputs, stages[twin].step.outputs, strict=True)
                }
                stages[twin] = replace(stages[twin], merged=(*stages[twin].merged, stage.node))
                continue
            likely.append(len(stages))
        stages.append(stage)
    return program.with_stages(stages) if same else program


def _is_as_configured(stage: Stage) -> bool:
    """A step made by a pass, as in training, no longer matches its node."""
    return not stage.merged and stage.node.outputs == tuple(y.index for y in stage.step.outputs)


def _definition(program: Program, stage: Stage, same: dict[int, Tensor]) -> object:
    """All that configuring the node has read."""
    node = stage.node
    inputs = [_value(same.get(index) or program.tensors.get(index)) for index in node.inputs]
    formats = [
        _format(y) for y in (*stage.step.outputs, *(program.subgraph.tensors[i] for i in node.intermediates))
    ]
    return node.op, node.options, node.custom_options, inputs, formats


def _value(x: Tensor | None) -> object:
    if x is None or x.data is None or x.nbytes > _COMPARED_BYTES:
        return x and x.index
    return _format(x), x.data.tobytes()


def _format(x: Tensor) -> object:
    scaling = x.quantization and (
        x.quantization.axis,
        x.quantization.scales.tolist(),
        x.quantization.zero_points.tolist(),
    )
    return x.stored_type, x.shape, scaling
