"""A compiled program with its weights laid out for this process. Threads share it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from onert_py.base.arrays import Array
from onert_py.base.processor import rounding_to_nearest
from onert_py.base.records import record
from onert_py.compiler.compiled import Compiled, CompiledStage
from onert_py.compiler.link import Image, link
from onert_py.executor.packing import PackedConstants
from onert_py.graph.program import Program, Stage
from onert_py.graph.step import Step
from onert_py.kernels.form import Lowered
from onert_py.kernels.target import Target
from onert_py.memory.plan import Plan


@record()
class BuiltStage:
    stage: Stage
    lowered: Lowered | None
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
    image: Image
    constants: PackedConstants
    stages: tuple[BuiltStage, ...]

    @property
    def program(self) -> Program:
        return self.image.program

    @property
    def plan(self) -> Plan:
        return self.image.plan

    @property
    def target(self) -> Target:
        return self.image.compiled.target


@rounding_to_nearest
def build(compiled: Compiled) -> Build:
    return Build(link(compiled), PackedConstants(), tuple(map(_build_stage, compiled.stages)))


def _build_stage(compiled: CompiledStage) -> BuiltStage:
    prepared = None if compiled.lowered else _prepared(compiled.stage.step)
    return BuiltStage(compiled.stage, compiled.lowered, prepared, tuple(map(build, compiled.callees)))


def _prepared(step: Step) -> tuple[Any, ...] | None:
    weights = step.inputs[1:]
    if step.prepare is None or any(tensor and tensor.data is None for tensor in weights):
        return None
    return step.prepare(step.params, *(None if tensor is None else tensor.data for tensor in weights))
