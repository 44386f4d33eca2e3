"""The CONCATENATION of uint8 tensors that differ in scale, as a table for each and a plain join."""

from dataclasses import replace

from onert_py.graph import invented
from onert_py.graph.step import Step
from onert_py.kernel_data import ConcatenationParams
from onert_py.kernels.composition import in_sequence
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lower, lowers
from onert_py.kernels.target import Target
from onert_py.ops.elementwise.lookup import unary
from onert_py.ops.movement.joining import RequantizingConcatenationParams, concatenate_requantizing, join


@lowers(concatenate_requantizing)
def lower_requantizing_join(step: Step[RequantizingConcatenationParams], target: Target) -> Lowered | None:
    params, parts, requantizations = step.params, list(step.operands[:-1]), []
    for position, source in enumerate(params.inputs):
        if source != params.output:
            x = parts[position]
            parts[position] = invented(x.dtype, x.shape)
            alone = replace(params, axis=0, inputs=(source,))
            requantizations.append(unary(concatenate_requantizing, alone, x, parts[position]))
    joining = Step(
        join, ConcatenationParams(num_inputs=len(parts), axis=params.axis), tuple(parts), step.outputs
    )
    lowered = [lower(each, target) for each in (*requantizations, joining)]
    return in_sequence(lowered, [each.outputs[0] for each in requantizations], target)
