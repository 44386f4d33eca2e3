"""The tensors of a subgraph, as LiteRT's interface shows them."""

import operator
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, SupportsIndex

import numpy as np

from onert_py.base.arrays import FLOAT32, INT32, Array, Shape, describe
from onert_py.errors import OnertError
from onert_py.executor.executor import Executor
from onert_py.formats.foreign import refuse_npu_model
from onert_py.graph import Signature, Subgraph, Tensor
from onert_py.graph.program import require_supported
from onert_py.graph.step import State
from onert_py.interpreter import EntryPoint


class Tensors:
    """One subgraph as LiteRT shows it: tensors by index, which are resized, allocated, set and read."""

    def __init__(self, graph: Subgraph, executor: Executor, preserves_all: bool) -> None:
        self.graph, self._executor, self._preserves_all = graph, executor, preserves_all
        self._shapes: dict[int, Shape] = {tensor.index: tensor.shape for tensor in graph.tensors}
        self._values: dict[int, Array] = {}
        self._variables: list[State] = []
        self._entry: EntryPoint | None = None

    def resize(self, index: int, size: Sequence[int] | Array, strict: bool) -> None:
        if np.ndim(size) != 1:
            raise ValueError(f"a shape must be a list of sizes, not {size!r}")
        shape = tuple(np.array(size, INT32).tolist())
        if index not in self._shapes or min(shape, default=0) < 0:
            raise RuntimeError(f"tensor {index} cannot be resized to {list(shape)}")
        allowed = self.details(index)["shape_signature"].tolist() if strict else None
        if allowed is not None and (
            len(allowed) != len(shape) or any(a not in (-1, b) for a, b in zip(allowed, shape, strict=True))
        ):
            raise RuntimeError(f"with strict=True, tensor {index} must keep to {allowed}, not {list(shape)}")
        if shape != self._shapes[index]:
            self._shapes[index], self._entry, self._values = shape, None, {}

    def allocate(self) -> None:
        if self._entry:
            return
        configurer, index = self._executor.configurer, self.graph.index
        with errors_as(RuntimeError):
            refuse_npu_model(configurer.model)
            program = configurer.program(index, [self._shapes[i] for i in self.graph.inputs])
            require_supported(program)
            self._entry = EntryPoint(self._executor, threading.RLock(), program, Signature("", index, {}, {}))
        self._shapes |= {x.index: x.shape for x in program.tensors.values() if not x.is_dynamic}
        self._variables = [x for x in program.tensors.values() if isinstance(x, State) and x.is_variable]
        ends = (*program.inputs, *program.outputs)
        self._values = {x.index: np.zeros(self._shapes[x.index], x.dtype) for x in ends}
        self._values |= {state.index: self._executor.state(state) for state in self._variables}
        self.reset_variables()

    def reset_variables(self) -> None:
        for state in self._variables:
            self._executor.state(state)[...] = state.initial

    def move_to(self, graph: Subgraph, executor: Executor) -> None:
        """Follow a change of constants. Inputs and outputs keep their values."""
        self.graph, self._executor = graph, executor
        if self._entry:
            held, self._entry = self._values, None
            self.allocate()
            self._values |= {index: held[index] for index in graph.inputs}
            self._values |= {i: held[i] for i in graph.outputs if graph.tensors[i].data is None}

    def is_constant(self, index: int) -> bool:
        tensor = self._tensor(index)
        return tensor.data is not None and not tensor.is_variable and index not in self.graph.inputs

    def set(self, index: int, value: Any) -> None:
        self.value(index)[...] = self.checked(index, value)

    def checked(self, index: int, value: Any) -> Array:
        target, array = self.value(index), np.asarray(value)
        if (array.dtype, array.shape) != (target.dtype, target.shape):
            takes, got = describe(target.dtype, target.shape), describe(array.dtype, array.shape)
            raise ValueError(
                f"Cannot set tensor {index} ({self._tensor(index).name}): it takes {takes}, got {got}"
            )
        return array

    def invoke(self) -> None:
        if self._entry is None:
            raise RuntimeError("the model is not ready. Call allocate_tensors() first.")
        inputs = [self._values[index] for index in self.graph.inputs]
        try:
            if self._preserves_all:
                traced = self._entry.trace(*inputs)
                results = {
                    i: traced[name] for i, name in enumerate(self.graph.unique_names()) if name in traced
                }
            else:
                results = dict(zip(self.graph.outputs, self._entry.run(*inputs), strict=True))
        except OnertError as error:
            raise RuntimeError(str(error)) from error
        for index, value in results.items():
            self._values[index], self._shapes[index] = value, value.shape

    def value(self, index: int) -> Array:
        tensor = self._tensor(index)
        if (value := self._values.get(tensor.index, tensor.data)) is not None:
            return value
        if self._entry is None:
            raise ValueError(f"tensor {index} has no memory yet. Call allocate_tensors() first.")
        if self._preserves_all:
            return np.zeros(self._shapes[tensor.index], tensor.dtype)
        raise ValueError(
            f"tensor {index} ({tensor.name}) is an inner one, whose memory is reused during a run. "
            "To read it, pass experimental_preserve_all_tensors=True."
        )

    def details(self, index: int) -> dict[str, Any]:
        tensor = self._tensor(index)
        shape, quantization = self._shapes[tensor.index], tensor.quantization
        signature = [-1 if axis in tensor.open_axes else size for axis, size in enumerate(tensor.shape)]
        has_one_scale = quantization and not quantization.is_per_channel
        return {
            "name": tensor.name,
            "index": tensor.index,
            "shape": np.array(shape, INT32),
            "shape_signature": np.array(signature if tensor.open_axes else shape, INT32),
            "dtype": scalar_type(tensor),
            "quantization": (tensor.scale, tensor.zero_point) if has_one_scale else (0.0, 0),
            "quantization_parameters": {
                "scales": np.array(quantization.scales if quantization else [], FLOAT32),
                "zero_points": np.array(quantization.zero_points if quantization else [], INT32),
                "quantized_dimension": quantization.axis if quantization else 0,
                "block_size": 0,
            },
            "sparsity_parameters": {},
        }

    def _tensor(self, index: SupportsIndex) -> Tensor:
        if not 0 <= operator.index(index) < len(self.graph.tensors):
            raise ValueError(f"there is no tensor {index}; the subgraph has {len(self.graph.tensors)}")
        return self.graph.tensors[index]


class Loan:
    """The base of an array that `tensor()` gave out: it lives as long as any view of that array."""

    def __init__(self, array: Array) -> None:
        self._array = array
        self.__array_interface__ = array.__array_interface__


def scalar_type(tensor: Tensor) -> type:
    others = {"STRING": np.bytes_, "RESOURCE": np.object_, "VARIANT": np.object_}
    return others.get(tensor.stored_type, tensor.dtype.type)


@contextmanager
def errors_as(kind: type[Exception]) -> Iterator[None]:
    try:
        yield
    except OnertError as error:
        raise kind(str(error)) from error
