"""A compiled program with its weights laid out for this process. Threads share it."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from onert_py.base.arrays import Array
from onert_py.base.processor import rounding_to_nearest
from onert_py.base.records import record
from onert_py.compiler.compiled import Compiled, CompiledStage
from onert_py.executor.packing import PackedParams
from onert_py.graph.program import Program, Stage
from onert_py.graph.step import Step
from onert_py.kernels.form import Lowered, all_calls
from onert_py.kernels.target import Target
from onert_py.memory.plan import Plan


@record()
class BuiltStage:
    stage: Stage
    lowered: Lowered | None
    packed: Mapping[int, PackedParams]
    """The params of the lowered calls, by their `id`: calls that repeat share one copy of their weights."""
    prepared: tuple[Any, ...] | None
    """The reshaped weights of a NumPy step."""
    callees: tuple["Build", ...]

    def numpy_call(self, inputs: list[Array | None], outputs: list[Array]) -> Callable[[], None]:
        step = self.stage.step
        if self.prepared is None:
            return partial(step.run, inputs, outputs)
        return partial(step.kernel, step.params, inputs[0], *self.prepared, *outputs)


@record()
class Build:
    program: Program
    stages: tuple[BuiltStage, ...]
    plan: Plan
    target: Target


@rounding_to_nearest
def build(compiled: Compiled) -> Build:
    return Build(compiled.program, tuple(map(_build_stage, compiled.stages)), compiled.plan, compiled.target)


def _build_stage(compiled: CompiledStage) -> BuiltStage:
    stage, lowered = compiled.stage, compiled.lowered
    if lowered is None:
        return BuiltStage(stage, None, {}, _prepared(stage.step), tuple(map(build, compiled.callees)))
    distinct = {id(call.params): call.params for call in all_calls(lowered)}
    return BuiltStage(
        stage, lowered, {key: PackedParams(params) for key, params in distinct.items()}, None, ()
    )


def _prepared(step: Step) -> tuple[Any, ...] | None:
    weights = step.inputs[1:]
    if step.prepare is None or any(tensor and tensor.data is None for tensor in weights):
        return None
    return step.prepare(step.params, *(None if tensor is None else tensor.data for tensor in weights))
