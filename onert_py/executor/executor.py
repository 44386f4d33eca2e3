"""Owns the memory of one running model: its state, and an arena for each set of input shapes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from weakref import WeakKeyDictionary, proxy

import numpy as np

from onert_py.base.arrays import INT64, Array, Shape, aligned_copy
from onert_py.compiler.configurer import Configurer
from onert_py.compiler.pipeline import compile
from onert_py.errors import InputError, ModelError, UnsupportedError
from onert_py.executor.build import Build, build
from onert_py.executor.frame import Frame
from onert_py.graph.program import Program, ProgramKey, evaluate, require_supported
from onert_py.graph.step import Deferred, State
from onert_py.kernels.target import Target

_FRAMES_KEPT = 16


class Executor:
    def __init__(self, configurer: Configurer, target: Target) -> None:
        self.configurer = configurer
        self.limits = configurer.limits
        self.target = target
        self.states: dict[tuple[str, Shape], tuple[State, Array]] = {}
        self._frames: dict[ProgramKey, Frame] = {}
        self.stacks: WeakKeyDictionary[Build, Frame | None] = WeakKeyDictionary()
        """For a build, the frame in which `run_batch` last ran several samples at once, if there is one."""
        self._traced: Frame | None = None
        self.iterations = np.zeros(2, INT64)
        """The iterations of the outermost loop and of all inside it, and whether Python is running a loop."""

    def frame(self, key: ProgramKey) -> Frame:
        """The frame for a subgraph and its input shapes, planned on first use."""
        if key not in self._frames:
            program = self.configurer.program(*key)
            require_supported(program)
            self.keep(self.build(program))
        return self._frames[key]

    def build(self, program: Program) -> Build:
        return build(compile(program, self.target, self.limits))

    def traced_frame(self, key: ProgramKey) -> Frame:
        """One in which every operator's outputs are there to be read. It shares this executor's state."""
        if self._traced is None or self._traced.build.program.key != key:
            target = replace(self.target, keeps_every_tensor=True)
            self._traced = Frame(
                build(compile(self.configurer.program(*key), target, self.limits)), proxy(self)
            )
        return self._traced

    def frame_for_caller(self, key: ProgramKey) -> Frame:
        """Like `frame`, for shapes that the caller chose: a failure is not the model's fault."""
        try:
            return self.frame(key)
        except ModelError as error:
            shapes = ", ".join(str(list(shape)) for shape in key[1])
            raise InputError(f"the model cannot take inputs of shape {shapes}: {error}") from None

    def sibling(self) -> "Executor":
        """An executor of the same model, in reset state, that another thread may use."""
        return Executor(self.configurer.copy(), self.target)

    def adopt(self, ready: Build) -> Frame:
        """Allocate memory for a build, which may be another executor's.

        The frame keeps this executor alive.
        """
        return Frame(ready, self)

    def keep(self, ready: Build) -> Frame:
        """`adopt`, for a frame that `frame` will find again, and that lives no longer than this executor."""
        if len(self._frames) >= _FRAMES_KEPT:
            del self._frames[next(iter(self._frames))]
        frame = self._frames[ready.program.key] = Frame(ready, proxy(self))
        return frame

    def state(self, state: State) -> Array:
        key = state.key, state.shape
        if key not in self.states:
            held = state.nbytes + sum(value.nbytes for _, value in self.states.values())
            self.limits.check("arena_bytes", held, "the size of the model's state in bytes")
            self.states[key] = state, aligned_copy(np.full(state.shape, state.initial, state.dtype))
        return self.states[key][1]

    def reset(self) -> None:
        for state, value in self.states.values():
            value[...] = state.initial

    @contextmanager
    def loop(self) -> Iterator[Iterator[int]]:
        is_inner = int(self.iterations[1])
        self.iterations[...] = self.iterations[0] if is_inner else 0, True
        try:
            yield iter(self._count_iteration, None)
        finally:
            self.iterations[1] = is_inner

    def _count_iteration(self) -> int:
        self.iterations[0] += 1
        return int(self.iterations[0])

    def evaluate(self, deferred: Deferred, inputs: Sequence[Array | None]) -> list[Array]:
        tensors = [
            x
            if x is None or value is None or isinstance(x, State)
            else replace(x, shape=value.shape, data=value, is_dynamic=False)
            for x, value in zip(deferred.inputs, inputs, strict=True)
        ]
        try:
            step = self.configurer.step(deferred.subgraph, deferred.node, tensors)
        except ModelError as error:
            raise InputError(f"with this data, {error}") from None
        if isinstance(step.params, Deferred):
            raise UnsupportedError("it needs a constant or an input where it has a variable tensor")
        values = [
            self.state(x) if isinstance(x, State) else None if x is None else x.data for x in step.inputs
        ]
        return evaluate(step, values)
