"""Batches a program, so that several samples become the rows of one matrix product.

Each value gets a first axis of samples. A step that would mix them is run for each in turn.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from onert_py.base.arrays import FLOAT32
from onert_py.compiler.compiled import Compiled, CompiledStage
from onert_py.compiler.planning import planned
from onert_py.cores.host.long_dots import LongDotsParams
from onert_py.graph import Tensor
from onert_py.graph.program import Program
from onert_py.graph.step import Step
from onert_py.graph.traits import (
    traits_of,
)
from onert_py.kernels.form import Call, Lowered, Operand, Part, Repeat, Scratch, relocated
from onert_py.kernels.lowerings import lower
from onert_py.kernels.target import Target
from onert_py.memory.lifetimes import in_arena


def stacked(
    program: Program, calls: Sequence[Lowered | None], samples: int, target: Target
) -> Compiled | None:
    """`program` has been through the passes, and `calls` are its stages'. None if it has state or loops."""
    if program.states or program.may_end_early or not all(map(in_arena, program.outputs)):
        return None
    tensors = {
        index: replace(x, shape=(samples, *x.shape)) if in_arena(x) else x
        for index, x in program.tensors.items()
    }
    stages = []
    for stage, own in zip(program.stages, calls, strict=True):
        if own is None or not all(isinstance(call, Call) for call in own.calls):
            return None
        lowered = _at_once(stage.step, own, samples, target) or _in_turn(own, samples)
        stages.append(
            CompiledStage(replace(stage, step=_changed(stage.step, lambda x: tensors[x.index])), lowered)
        )
    inputs, outputs = (tuple(tensors[x.index] for x in side) for side in (program.inputs, program.outputs))
    return planned(replace(program, inputs=inputs, outputs=outputs, tensors=tensors), stages, target)


def _changed(step: Step, changed: Callable[[Tensor], Tensor]) -> Step:
    inputs = tuple(changed(x) if x and in_arena(x) else x for x in step.inputs)
    return replace(step, inputs=inputs, outputs=tuple(map(changed, step.outputs)))


def _at_once(step: Step, own: Lowered, samples: int, target: Target) -> Lowered | None:
    """The step on tensors whose first axis is so many times as long, if that is the same as each in turn."""
    variables = [x for x in step.operands if in_arena(x)]
    y = step.outputs[0]
    if any(not x.rank or (x.quantization and x.quantization.is_per_channel) for x in variables):
        return None
    if step.is_elementwise:
        constants = [x for x in step.operands if not in_arena(x)]
        if any(x.shape[0] != y.shape[0] or x.rank != y.rank for x in variables):
            return None
        if any(x.shape[0] != 1 for x in constants if x.rank == y.rank):
            return None
    elif variables != [step.inputs[0], y]:
        return None
    elif batched := traits_of(step).batched:
        step = replace(step, params=batched(step.params, samples))
    else:
        return None
    # That kernel sums floats in an order of its own, and a batch must give what `run` gives.
    if y.dtype == FLOAT32 and any(
        isinstance(getattr(call, "params", None), LongDotsParams) for call in own.calls
    ):
        return None
    longer = _changed(step, lambda x: replace(x, shape=(samples * x.shape[0], *x.shape[1:])))
    return lower(replace(longer, macs=samples * step.macs, other_work=samples * step.other_work), target)


def _in_turn(own: Lowered, samples: int) -> Lowered:
    return Lowered((Repeat(samples, relocated(own.calls, _in_sample)),), own.scratch_bytes)


def _in_sample(operand: Tensor | Scratch) -> Operand:
    return Part(operand, 0, operand.nbytes) if isinstance(operand, Tensor) and in_arena(operand) else operand
