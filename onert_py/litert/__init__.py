"""onert-py behind the interface of `ai_edge_litert.interpreter` and `tflite_runtime.interpreter`.

As there, a bad argument is a ValueError, and a model that cannot be prepared or run is a RuntimeError.
"""

import enum
import operator
import os
import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from onert_py.base.arrays import INT32, Array
from onert_py.compiler.configurer import Configurer
from onert_py.compiler.loaded import LoadedModel
from onert_py.cores.host.core import host_target
from onert_py.executor.executor import Executor
from onert_py.executor.extension import choose_isa
from onert_py.graph import ABSENT, Signature
from onert_py.litert.tensors import Loan, Tensors, errors_as, scalar_type
from onert_py.ops.custom import CustomKernel, as_operators

__all__ = [
    "Delegate",
    "Interpreter",
    "InterpreterWithCustomOps",
    "OpResolverType",
    "SignatureRunner",
    "load_delegate",
]

_NO_DELEGATES = "onert-py has no delegates: it always runs its own kernels"


class OpResolverType(enum.Enum):
    """Each gives the same arithmetic here."""

    AUTO = 0
    BUILTIN = 1
    BUILTIN_REF = 2
    BUILTIN_WITHOUT_DEFAULT_DELEGATES = 3


class _NoDelegate(OSError, ValueError):
    """LiteRT raises the first if a delegate's library is missing, and the second if its hardware is."""


class Delegate:
    """None can be made, so a script takes the path that it has for a machine without one."""

    def __init__(self, library: str, options: Mapping[str, Any] | None = None) -> None:
        raise _NoDelegate(f"Failed to load delegate from {library}\n{_NO_DELEGATES}")


def load_delegate(library: str, options: Mapping[str, Any] | None = None) -> Delegate:
    return Delegate(library, options)


class Interpreter:
    _custom_operators: Mapping[str, CustomKernel] | None = None

    def __init__(
        self,
        model_path: str | os.PathLike[str] | None = None,
        model_content: bytes | None = None,
        experimental_delegates: Sequence[object] | None = None,
        num_threads: int | None = None,
        experimental_op_resolver_type: OpResolverType = OpResolverType.AUTO,
        experimental_preserve_all_tensors: bool = False,
        experimental_disable_delegate_clustering: bool = False,
        experimental_default_delegate_latest_features: bool = False,
        experimental_compress_quantization_zero_points: bool = False,
        experimental_disable_delegate_node_fusion: bool = False,
        experimental_force_delegate_node_profiling: bool = False,
    ) -> None:
        source = model_path or model_content
        if not source or (model_path and model_content):
            raise ValueError("pass either `model_path` or `model_content`")
        if num_threads is not None and (not isinstance(num_threads, int) or num_threads < 1):
            raise ValueError(f"num_threads must be an int from 1 up, not {num_threads!r}")
        # LiteRT, tflite_runtime and TensorFlow each have an enum of this name.
        if type(experimental_op_resolver_type).__name__ != OpResolverType.__name__:
            raise ValueError(f"{experimental_op_resolver_type!r} is not an OpResolverType")
        if experimental_delegates:
            raise ValueError(_NO_DELEGATES)
        self.experimental_compress_quantization_zero_points = experimental_compress_quantization_zero_points
        with errors_as(ValueError):
            self._operators = as_operators(self._custom_operators or {})
            loaded = LoadedModel(source, custom_operators=self._operators)
            self._model = loaded.model
            self._executor = Executor(loaded.configurer, host_target(choose_isa("auto")))
        self._subgraphs = [
            Tensors(graph, self._executor, experimental_preserve_all_tensors)
            for graph in self._model.subgraphs
        ]
        self._main = self._subgraphs[0]
        self._loans: weakref.WeakSet[Loan] = weakref.WeakSet()

    def allocate_tensors(self) -> None:
        self._require_no_loans()
        self._main.allocate()

    def resize_tensor_input(
        self, input_index: int, tensor_size: Sequence[int] | Array, strict: bool = False
    ) -> None:
        self._require_no_loans()
        self._main.resize(input_index, tensor_size, strict)

    def set_tensor(self, tensor_index: int, value: Any) -> None:
        if self._main.is_constant(tensor_index):
            self._set_constant(tensor_index, self._main.checked(tensor_index, value))
        else:
            self._main.set(tensor_index, value)

    def invoke(self) -> None:
        self._require_no_loans()
        self._main.invoke()

    def get_tensor(self, tensor_index: int, subgraph_index: int = 0) -> Array:
        return self._subgraph(subgraph_index).value(tensor_index).copy()

    def tensor(self, tensor_index: int) -> Callable[[], Array]:
        """A function that gives a view of the tensor. No view may be held during `invoke`."""

        def view() -> Array:
            self._loans.add(loan := Loan(self._main.value(tensor_index)))
            return np.asarray(loan)

        return view

    def reset_all_variables(self) -> None:
        """As in LiteRT, this leaves resource variables as they are."""
        self._main.reset_variables()

    def get_input_details(self) -> list[dict[str, Any]]:
        return list(map(self._main.details, self._main.graph.inputs))

    def get_output_details(self) -> list[dict[str, Any]]:
        return list(map(self._main.details, self._main.graph.outputs))

    def get_tensor_details(self, subgraph_index: int = 0) -> list[dict[str, Any]]:
        tensors = self._subgraph(subgraph_index)
        return [tensors.details(tensor.index) for tensor in tensors.graph.tensors]

    def num_subgraphs(self) -> int:
        return len(self._subgraphs)

    def get_signature_list(self) -> dict[str, dict[str, list[str]]]:
        return {
            entry.key: {"inputs": sorted(entry.inputs), "outputs": sorted(entry.outputs)}
            for entry in self._model.signatures
        }

    def get_signature_runner(self, signature_key: str | None = None) -> "SignatureRunner":
        found = [entry for entry in self._model.signatures if signature_key in (None, entry.key)]
        if len(found) != 1:
            keys = list(self.get_signature_list())
            raise ValueError(f"signature_key must be one of {keys}, not {signature_key!r}")
        return SignatureRunner(self._subgraphs[found[0].subgraph], found[0])

    def _get_ops_details(self) -> list[dict[str, Any]]:
        """Private in LiteRT too, but scripts that list a model's operators have nothing else."""
        graph = self._main.graph
        return [
            {
                "index": node.index,
                "op_name": node.op,
                "inputs": np.array(node.inputs, INT32),
                "outputs": np.array(node.outputs, INT32),
                "operand_types": [scalar_type(graph.tensors[i]) for i in node.inputs if i != ABSENT],
                "result_types": [scalar_type(graph.tensors[i]) for i in node.outputs],
            }
            for node in graph.nodes
        ]

    def _set_constant(self, index: int, value: Array) -> None:
        """Weights are folded and packed when a model is compiled, so it is compiled again. State is kept."""
        main, *others = self._model.subgraphs
        tensors, data = list(main.tensors), value.copy()
        data.setflags(write=False)
        tensors[index] = replace(tensors[index], data=data)
        model = replace(self._model, subgraphs=(replace(main, tensors=tuple(tensors)), *others))
        old = self._executor
        self._model, self._executor = (
            model,
            Executor(Configurer(model, old.limits, self._operators), old.target),
        )
        for subgraph, graph in zip(self._subgraphs, model.subgraphs, strict=True):
            subgraph.move_to(graph, self._executor)
        for state, held in old.states.values():
            self._executor.state(state)[...] = held

    def _subgraph(self, index: int) -> Tensors:
        if not 0 <= operator.index(index) < len(self._subgraphs):
            raise ValueError(f"there is no subgraph {index}; the model has {len(self._subgraphs)}")
        return self._subgraphs[index]

    def _require_no_loans(self) -> None:
        if self._loans:
            raise RuntimeError(
                "an array from tensor() is still held. Keep only the function, or use get_tensor()."
            )


class InterpreterWithCustomOps(Interpreter):
    """A registerer adds machine code to LiteRT's resolver, which is not here, so none is called.

    TFLM's and LiteRT's own custom operators are built in. `custom_operators` gives Python kernels for others.
    """

    def __init__(
        self,
        custom_op_registerers: Sequence[str | Callable[[int], object]] | None = None,
        *,
        custom_operators: Mapping[str, CustomKernel] | None = None,
        **arguments: Any,
    ) -> None:
        if not all(isinstance(each, str) or callable(each) for each in custom_op_registerers or ()):
            raise ValueError("each of `custom_op_registerers` must be a symbol's name or a function")
        self._custom_operators = custom_operators
        super().__init__(**arguments)


class SignatureRunner:
    def __init__(self, tensors: Tensors, signature: Signature) -> None:
        self._tensors = tensors
        self._inputs, self._outputs = (
            dict(sorted(side.items())) for side in (signature.inputs, signature.outputs)
        )

    def __call__(self, /, **inputs: Array) -> dict[str, Array]:
        if inputs.keys() != self._inputs.keys():
            raise ValueError(f"the signature takes {list(self._inputs)}, got {list(inputs)}")
        for name, value in inputs.items():
            self._tensors.resize(self._inputs[name], value.shape, strict=False)
        self._tensors.allocate()
        for name, value in inputs.items():
            self._tensors.set(self._inputs[name], value)
        self._tensors.invoke()
        return {name: self._tensors.value(index).copy() for name, index in self._outputs.items()}

    def get_input_details(self) -> dict[str, dict[str, Any]]:
        return {name: self._tensors.details(index) for name, index in self._inputs.items()}

    def get_output_details(self) -> dict[str, dict[str, Any]]:
        return {name: self._tensors.details(index) for name, index in self._outputs.items()}
