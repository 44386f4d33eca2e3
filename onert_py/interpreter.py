"""The public object: a loaded model and its entry points."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from onert_py.base.arguments import explains_types
from onert_py.base.arrays import Array, describe
from onert_py.base.files import FilePath
from onert_py.base.processor import rounding_to_nearest
from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.host.core import NUMPY, host_target
from onert_py.errors import InputError, UnsupportedError
from onert_py.executor.batch import run_batch, sample_columns
from onert_py.executor.executor import Executor
from onert_py.executor.extension import choose_isa
from onert_py.executor.frame import Frame
from onert_py.executor.pickling import pickled, unpickled
from onert_py.formats import ModelSource
from onert_py.formats.foreign import refuse_npu_model
from onert_py.formats.metadata import described
from onert_py.formats.source import with_weights
from onert_py.graph import Signature, real_values
from onert_py.graph.program import Program, require_supported
from onert_py.graph.specs import (
    InputChecker,
    InputShapes,
    TensorSpec,
    main_signature,
    real_range,
    refuse_clipping,
    tensor_spec,
)
from onert_py.limits import DEFAULT_LIMITS, Limits
from onert_py.memory.plan import Plan
from onert_py.ops.custom import CustomKernel, as_operators
from onert_py.runtimes.roundings import roundings_like

if TYPE_CHECKING:
    from onert_py.board.executor import BoardExecutor


class EntryPoint:
    """One way into a model. Entry points share the model's state; calls from several threads take turns."""

    def __init__(
        self,
        executor: Executor,
        lock: threading.RLock,
        program: Program,
        names: Signature,
        board: "BoardExecutor | None" = None,
    ) -> None:
        self._executor = executor
        self._board, self._names = board, names
        self._lock = lock
        self._program = program
        self._frame = executor.keep(executor.build(program))
        self.inputs: list[TensorSpec] = [tensor_spec(tensor, names.inputs) for tensor in program.inputs]
        self.outputs: list[TensorSpec] = [tensor_spec(tensor, names.outputs) for tensor in program.outputs]
        self._checker = InputChecker(self.inputs, program.inputs)

    @property
    def plan(self) -> Plan:
        """The arena plan for the input shapes last used."""
        return self._frame.build.plan

    def run(self, *inputs: Any) -> list[Array]:
        """Run on arrays of the model's own types, given in order or as one mapping by name."""
        with self._lock:
            if self._board:
                return self._board.run(self._names, self._checker.arrays(inputs))
            result = self._frame.exchange(inputs)
            if type(result) is list:
                return result
            if isinstance(result, int):
                raise self._frame.failure(result)
            values = self._checker.arrays(inputs)
            return self._frame_for(values).run(values)

    def predict(self, *inputs: Any) -> list[Array]:
        """Run on real values: quantized inputs are quantized, and quantized outputs dequantized.

        Values that would mostly be clipped are an error: they are scaled for another model.
        """
        quantized = self._checker.from_real(inputs)
        self._refuse_clipping([inputs])
        arrays = self.run(*quantized)
        return [real_values(y, x.quantization) for x, y in zip(self._program.outputs, arrays, strict=True)]

    def run_batch(self, samples: Iterable[Any], threads: int = 1) -> list[Array]:
        """Run each sample from reset state, and stack each output over the samples.

        A sample is what `run` takes: an array, a tuple of arrays, or a mapping. The state that `run`
        sees is left alone. If the samples lack the model's batch axis of 1, so do the outputs.
        """
        samples, lacked_axis = self._checker.with_batch_axes(samples)
        with self._lock:
            if self._board:
                count, columns = sample_columns(self._checker, samples)
                arrays = self._board.run_batch(self._names, count, columns, self._program.outputs)
            else:
                arrays = run_batch(self._executor, self._frame, self._checker, samples, threads)
        return _without_batch_axes(arrays) if lacked_axis else arrays

    def predict_batch(self, samples: Iterable[Any], threads: int = 1) -> list[Array]:
        """`run_batch` on real values, as `predict` takes and gives them."""
        samples, lacked_axis = self._checker.with_batch_axes(samples)
        quantized = self._checker.batch_from_real(samples)
        if isinstance(samples, np.ndarray) and len(self.inputs) == 1:
            self._refuse_clipping([[samples]])
        else:
            self._refuse_clipping(list(samples))
        arrays = self.run_batch(quantized, threads)
        real = [
            real_values(y, x.quantization and replace(x.quantization, axis=x.quantization.axis + 1))
            for x, y in zip(self._program.outputs, arrays, strict=True)
        ]
        return _without_batch_axes(real) if lacked_axis else real

    def _refuse_clipping(self, samples: Sequence[Sequence[Any]]) -> None:
        """The samples are judged together, so that one outlier does not stop a batch."""
        for position, spec in enumerate(self.inputs):
            if samples and real_range(spec):
                values = [np.ravel(self._checker.in_order(sample)[position]) for sample in samples]
                refuse_clipping(spec, np.concatenate(values))

    def __repr__(self) -> str:
        sides = (", ".join(describe(x.dtype, x.shape) for x in side) for side in (self.inputs, self.outputs))
        return f"<{type(self).__name__}: {' -> '.join(sides)}; arena of {self.plan.arena_bytes:,} bytes>"

    def _repr_html_(self) -> str:
        from onert_py.base.views import html_table

        rows = [
            (side, x.name, describe(x.dtype, x.shape), x.scale, x.scale and x.zero_point, x.about.labels)
            for side, specs in (("input", self.inputs), ("output", self.outputs))
            for x in specs
        ]
        return html_table(repr(self)[1:-1], ["", "name", "type", "scale", "zero point", "labels"], rows)

    @rounding_to_nearest
    def trace(self, *inputs: Any) -> dict[str, Array]:
        """`run`, but giving the value of every input and computed tensor by name, in running order.

        A tensor whose name is empty or taken has `#` and its index appended.
        """
        if self._board:
            raise UnsupportedError("a board's tensors are not traced here. Use compare_layers with the port.")
        with self._lock, np.errstate(all="ignore"):
            checked = self._checker.arrays(inputs)
            frame = self._executor.traced_frame(self._frame_for(checked).build.program.key)
            frame.load(checked)
            program = frame.build.program
            values = {x.index: frame.value(x).copy() for x in program.inputs}
            for step, action in zip(program.steps, frame.step_actions(), strict=True):
                action()
                values |= {x.index: frame.value(x).copy() for x in step.outputs}
            folded = [program.tensors[index] for node in program.subgraph.nodes for index in node.outputs]
            values |= {
                x.index: frame.value(x).copy() for x in (*folded, *program.outputs) if x.index not in values
            }
        names = program.subgraph.unique_names()
        return {names[index]: value for index, value in values.items()}

    def _frame_for(self, values: Sequence[Array]) -> Frame:
        """The frame that is planned for the shapes of these inputs."""
        shapes = tuple(value.shape for value in values)
        if shapes != self._frame.build.program.key[1]:
            self._frame = self._executor.frame_for_caller((self._program.subgraph.index, shapes))
        return self._frame


def _without_batch_axes(outputs: list[Array]) -> list[Array]:
    return [y[:, 0] if y.shape[1:2] == (1,) else y for y in outputs]


class Interpreter(EntryPoint):
    """A loaded model. Its own entry point is the first subgraph.

    `input_shapes` replaces the file's shapes, in order or by input name. `custom_operators` gives a
    Python kernel for each custom operator, by name. `like` gives the integers of "onert-micro" or of
    "tflm-2026-08", where those round otherwise. `weights` is a weights-only file. With `port`, the model
    runs on the board at that serial port, at `baud` or else 115200.
    """

    # A pickle names the class by its public path.
    __module__ = "onert_py"

    @explains_types
    def __init__(
        self,
        model: ModelSource,
        *,
        backend: str = "auto",
        input_shapes: InputShapes | None = None,
        custom_operators: Mapping[str, CustomKernel] | None = None,
        limits: Limits = DEFAULT_LIMITS,
        like: str | None = None,
        weights: FilePath | bytes | None = None,
        port: FilePath | None = None,
        baud: int | None = None,
    ) -> None:
        if port is None and baud is not None:
            raise InputError("a baud rate needs a port")
        if port is not None and custom_operators:
            raise InputError("custom operators are Python, so they cannot run on a board")
        isa = choose_isa(backend)
        operators = as_operators(custom_operators or {})
        loaded = LoadedModel(
            with_weights(model, weights, limits),
            limits,
            input_shapes=input_shapes,
            custom_operators=operators,
            roundings=roundings_like(like),
        )
        self._content = loaded.content
        self._arguments: dict[str, Any] = {
            "backend": backend,
            "input_shapes": input_shapes,
            "custom_operators": custom_operators,
            "limits": limits,
            **({"like": like} if like else {}),
        }
        self._model = loaded.model
        refuse_npu_model(self._model)
        self._entries: dict[str, EntryPoint] = {}
        self._programs = {subgraph: loaded.first_program(subgraph) for subgraph in loaded.entries}
        require_supported(*self._programs.values())
        executor = Executor(loaded.configurer, host_target(isa))
        board = None
        if port is not None:
            # It brings the exporter and pyserial, which would slow every start-up.
            from onert_py.board.executor import BoardExecutor

            board = BoardExecutor(self._content, port, baud, like, limits, executor.state)
            self._arguments |= {"port": port, "baud": baud}
        super().__init__(executor, threading.RLock(), self._programs[0], main_signature(self._model), board)
        self.inputs, self.outputs = described(self._content, self._model, self.inputs, self.outputs)

    @property
    def backend(self) -> Literal["native", "numpy", "board"]:
        return "board" if self._board else "numpy" if self.isa is None else "native"

    @property
    def isa(self) -> str | None:
        """The native backend's instruction set."""
        core = self._executor.target.core
        return None if core is NUMPY or self._board else core.name

    @property
    def signatures(self) -> list[str]:
        return [entry.key for entry in self._model.signatures]

    @explains_types
    def signature(self, key: str) -> EntryPoint:
        names = next((entry for entry in self._model.signatures if entry.key == key), None)
        if names is None:
            raise InputError(f"the model has no signature {key!r}; it has {self.signatures or 'none'}")
        with self._lock:
            if key not in self._entries:
                program = self._programs[names.subgraph]
                self._entries[key] = entry = EntryPoint(
                    self._executor, self._lock, program, names, self._board
                )
                if names == main_signature(self._model):
                    entry.inputs, entry.outputs = list(self.inputs), list(self.outputs)
            return self._entries[key]

    def reset(self) -> None:
        """Return all state to what it was at load."""
        with self._lock:
            if self._board:
                self._board.drop_state()
            self._executor.reset()

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            if self._board:
                self._board.fetch_state()
            return pickled(self._content, self._arguments, self._executor.states.values())

    def __setstate__(self, saved: dict[str, Any] | tuple[Any, ...]) -> None:
        content, arguments, states = unpickled(saved)
        Interpreter.__init__(self, content, **arguments)
        for state, value in states:
            self._executor.state(state)[...] = value
