"""The CONCATENATION of uint8 tensors that differ in scale, as a table for each and a plain join."""

from dataclasses import replace

from onert_py.graph.step import Step
from onert_py.kernel_data import ConcatenationParams
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers
from onert_py.kernels.step_builder import StepBuilder
from onert_py.kernels.target import Target
from onert_py.ops.elementwise.lookup import unary
from onert_py.ops.movement.joining import RequantizingConcatenationParams, concatenate_requantizing, join


@lowers(concatenate_requantizing)
def lower_requantizing_join(step: Step[RequantizingConcatenationParams], target: Target) -> Lowered | None:
    params, parts, steps = step.params, list(step.operands[:-1]), StepBuilder()
    for position, source in enumerate(params.inputs):
        if source != params.output:
            x, alone = parts[position], replace(params, axis=0, inputs=(source,))
            parts[position] = steps.tensor(x.shape, x.dtype)
            steps.append(unary(concatenate_requantizing, alone, x, parts[position]))
    joining = ConcatenationParams(num_inputs=len(parts), axis=params.axis)
    steps.append(Step(join, joining, tuple(parts), step.outputs))
    return steps.lowered(target)
