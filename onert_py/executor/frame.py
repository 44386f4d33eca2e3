"""A build bound to memory: a view for each tensor, and the actions that run its steps.

There are no reference cycles here, so a model's memory is freed with its interpreter.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from itertools import groupby
from typing import Any, Protocol, cast

import numpy as np

from onert_py.base.arrays import Array, aligned_zeros, describe
from onert_py.base.processor import extension, rounding_to_nearest
from onert_py.errors import ModelError, OnertError
from onert_py.executor.build import Build
from onert_py.executor.call_table import Binding, CallTable
from onert_py.executor.early_end import EarlyEnd
from onert_py.graph import Tensor
from onert_py.graph.program import ProgramKey
from onert_py.graph.step import Deferred, State, Step
from onert_py.limits import Limits

Action = Callable[[], None]


class Owner(Protocol):
    """The executor, as its frames see it."""

    @property
    def limits(self) -> Limits: ...

    @property
    def iterations(self) -> Array: ...

    def state(self, state: State) -> Array: ...

    def frame(self, key: ProgramKey) -> "Frame": ...

    def loop(self) -> AbstractContextManager[Iterator[int]]: ...

    def evaluate(self, deferred: Deferred, inputs: Sequence[Array | None]) -> list[Array]: ...


class _Values:
    """Where each tensor's value is."""

    def __init__(self, owner: Owner, views: dict[int, Array]) -> None:
        self.owner = owner
        self.views = views
        self.dynamic: dict[int, Array] = {}

    def __call__(self, tensor: Tensor) -> Array:
        if isinstance(tensor, State):
            return self.owner.state(tensor)
        if tensor.data is not None:
            return tensor.data
        return self.dynamic[tensor.index] if tensor.is_dynamic else self.views[tensor.index]


class Frame:
    @rounding_to_nearest
    def __init__(self, build: Build, owner: Owner, arena: Array | None = None) -> None:
        self.build = build
        self.owner = owner
        self.arena = aligned_zeros(build.plan.arena_bytes) if arena is None else arena
        views = {index: self._view(index, offset) for index, offset in build.plan.offsets.items()}
        self.value = _Values(owner, views)
        self.inputs = [views[tensor.index] for tensor in build.program.inputs]
        self.table: CallTable | None = None
        """The whole run, if C does all of it."""
        busy = [position for position in range(len(build.stages)) if not self.is_idle(position)]
        if build.program.may_end_early:
            self._actions = self.step_actions()
        elif busy and all(build.stages[position].lowered for position in busy):
            self.table = self._call_table(busy)
            self._actions = [self.table.run]
        else:
            self._actions = list(self._merged_actions(busy))
        self.exchange: Callable[[tuple[Any, ...]], list[Array] | int | None] = lambda inputs: None
        """`run` in one foreign call. It gives None for inputs that need Python, or the call that failed."""
        if self.table is not None:
            copiers = tuple(self.value(tensor).copy for tensor in build.program.outputs)
            self.exchange = partial(
                cast(Any, extension()).exchange, self.table.content, tuple(self.inputs), copiers
            )

    @rounding_to_nearest
    def run(self, inputs: Sequence[Array]) -> list[Array]:
        """The caller owns the outputs."""
        self.load(inputs)
        with np.errstate(all="ignore"):
            for action in self._actions:
                action()
        return [self.value(tensor).copy() for tensor in self.build.program.outputs]

    def load(self, inputs: Sequence[Array]) -> None:
        for view, value in zip(self.inputs, inputs, strict=True):
            view[...] = value

    def step_actions(self) -> list[Action]:
        """An action for each step, for tracing and profiling."""
        actions: list[Action] = [
            self._call_table([position]).run if built.lowered else self._python_action(position)
            for position, built in enumerate(self.build.stages)
        ]
        program = self.build.program
        return EarlyEnd(program, self.value).guard(actions) if program.may_end_early else actions

    def failure(self, position: int) -> OnertError:
        """The error for a call of `table`."""
        assert self.table is not None
        return self.table.error(position)

    def is_idle(self, position: int) -> bool:
        return self.build.image.compiled.is_idle(position)

    def _view(self, index: int, offset: int) -> Array:
        tensor = self.build.program.tensors[index]
        return np.ndarray(tensor.shape, tensor.dtype, self.arena, offset)

    def _locate(self, position: int) -> str:
        return self.build.program.subgraph.locate(self.build.stages[position].stage.node)

    def _merged_actions(self, busy: Sequence[int]) -> Iterator[Action]:
        """A run of consecutive C steps is one foreign call."""
        stages = self.build.stages
        for is_native, group in groupby(busy, lambda position: stages[position].lowered is not None):
            if is_native:
                yield self._call_table(list(group)).run
            else:
                yield from map(self._python_action, group)

    def _scratch(self, position: int) -> Array:
        return self.arena[self.build.plan.scratch_offsets[position] :]

    def _call_table(self, positions: Sequence[int]) -> CallTable:
        binding = Binding(self.arena, self.value, self.build.constants, self.owner.iterations)
        return CallTable(self.build.image, positions, binding, self.owner.limits)

    def _python_action(self, position: int) -> Action:
        built = self.build.stages[position]
        step = built.stage.step
        kernel: Action
        if self.is_idle(position):
            return lambda: None
        if step.returns_outputs:
            arena = self._scratch(position)
            callees = {callee.program.key: Frame(callee, self.owner, arena) for callee in built.callees}
            kernel = partial(_run_returning, step, self.value, _StepRuntime(self.owner, callees))
        else:
            inputs = [None if tensor is None else self.value(tensor) for tensor in step.inputs]
            kernel = built.numpy_call(inputs, [self.value(tensor) for tensor in step.outputs])
        return partial(_run_located, kernel, self._locate(position))


def _run_located(kernel: Action, place: str) -> None:
    try:
        kernel()
    except OnertError as error:
        raise type(error)(f"{place}: {error}") from error.__cause__


def _run_returning(step: Step, values: _Values, runtime: "_StepRuntime") -> None:
    inputs = [None if tensor is None else values(tensor) for tensor in step.inputs]
    for tensor, result in zip(step.outputs, step.kernel(step.params, runtime, *inputs), strict=True):
        if result.dtype != tensor.dtype or (result.shape != tensor.shape and not tensor.is_dynamic):
            raise ModelError(f"it gave {describe(result.dtype, result.shape)} where the model has {tensor}")
        if tensor.is_dynamic:
            values.dynamic[tensor.index] = result.copy()
        else:
            values.views[tensor.index][...] = result


class _StepRuntime:
    """Runs a step's planned callees in its scratch, and any other shapes in arenas of their own."""

    def __init__(self, owner: Owner, callees: dict[ProgramKey, Frame]) -> None:
        self.limits = owner.limits
        self._owner = owner
        self._callees = callees

    def call(self, subgraph: int, inputs: Sequence[Array]) -> list[Array]:
        key = subgraph, tuple(value.shape for value in inputs)
        return (self._callees.get(key) or self._owner.frame(key)).run(inputs)

    def loop(self) -> AbstractContextManager[Iterator[int]]:
        return self._owner.loop()

    def evaluate(self, deferred: Deferred, inputs: Sequence[Array | None]) -> list[Array]:
        return self._owner.evaluate(deferred, inputs)
