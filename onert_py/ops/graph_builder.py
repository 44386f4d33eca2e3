"""Puts a subgraph together, a node at a time. `ModelBuilder` in compiler/ does so for a whole file."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias, cast

import numpy as np
import numpy.typing as npt

from onert_py.base.arrays import FLOAT32, INT32, Array
from onert_py.base.fixedpoint import quantize
from onert_py.errors import UnsupportedError
from onert_py.graph import ABSENT, UNNUMBERED, Node, Options, Subgraph, Tensor, invented, real_values
from onert_py.graph.program import evaluate
from onert_py.graph.pruning import NEEDS_ITS_MODEL
from onert_py.graph.step import Step
from onert_py.ops.number_formats import FLOATS, have_one_format, is_real
from onert_py.ops.registry import OPERATORS

Operand: TypeAlias = Tensor | npt.ArrayLike | None
"""Anything but a tensor becomes a constant: float32 or int32, unless it is an array. None is left out."""

ConfigureNode: TypeAlias = Callable[[Subgraph, Node, Sequence[Tensor | None]], Step]

# These get their variable tensors from the configurer, so they cannot be configured alone either.
_OWNS_STATE = (
    *("BIDIRECTIONAL_SEQUENCE_LSTM", "BIDIRECTIONAL_SEQUENCE_RNN", "LSTM", "RNN", "SVDF"),
    *("UNIDIRECTIONAL_SEQUENCE_LSTM", "UNIDIRECTIONAL_SEQUENCE_RNN"),
)
# Folding must not turn a small file into a large one, as FILL or TILE could.
_FOLDING_GROWTH, _FOLDING_ALLOWANCE = 32, 1 << 16


class GraphBuilder:
    """Each node is configured as it is added, which checks it, infers its shapes and folds it if it can.

    A tensor also serves as a number format: of one passed as `like`, only the type and quantization count.
    """

    def __init__(self, configure: ConfigureNode, tensors: list[Tensor] | None = None) -> None:
        self.configure = configure
        self.tensors = [] if tensors is None else tensors
        self.nodes: list[Node] = []
        self.prefix = ""
        """It starts the name of each new tensor."""

    def tensor(self, like: Tensor, shape: Sequence[int] | None = None, name: str = "") -> Tensor:
        """A tensor that no node writes yet, such as an input. Its shape is that of `like` unless told."""
        sizes = like.shape if shape is None else tuple(shape)
        return self.adopt(replace(_plain(like), name=name, shape=sizes))

    def adopt(self, tensor: Tensor) -> Tensor:
        """A tensor from elsewhere, as it is but for its index."""
        self.tensors.append(replace(tensor, index=len(self.tensors)))
        return self.tensors[-1]

    def constant(self, values: npt.ArrayLike, like: Tensor | None = None) -> Tensor:
        """These very values, in the format of `like`. To quantize real ones, `convert` a float constant."""
        data = np.asarray(values)
        if like is None:
            is_plain = not isinstance(values, np.ndarray | np.generic) and data.dtype.kind != "b"
            dtype = FLOAT32 if data.dtype.kind == "f" and data.size else INT32
            like = invented(dtype if is_plain else data.dtype, ())
        data = data.astype(like.dtype, copy=False)
        tensor = replace(_plain(like), name=f"{self.prefix}constant", shape=data.shape, data=data)
        return self.adopt(_with_its_channels(tensor))

    def filled(self, shape: Sequence[int], real: float, like: Tensor) -> Tensor:
        """A constant that holds one real value throughout."""
        return self.convert(self.constant(np.full(shape, real, FLOAT32)), like)

    def operand(self, value: Operand) -> Tensor | None:
        if not isinstance(value, Tensor):
            return None if value is None else self.constant(value)
        return None if value.index == ABSENT else self.adopt(value) if value.index == UNNUMBERED else value

    def add(self, op: str, /, *inputs: Operand, like: Tensor | None = None, **options: Any) -> Tensor:
        """A node with one output, which has the format of `like`, or else of the first input."""
        operands = list(map(self.operand, inputs))
        return self.add_node(op, operands, [like or next(filter(None, operands))], **options)[0]

    def add_node(
        self, op: str, inputs: Sequence[Operand], outputs: Sequence[Tensor], /, **options: Any
    ) -> list[Tensor]:
        """A node with any number of outputs, which have these formats."""
        is_custom = op not in OPERATORS or OPERATORS[op].is_custom
        node = Node(index=0, op=op, inputs=(), outputs=(), options=Options(options), is_custom=is_custom)
        return self.copy(node, inputs, outputs)

    def copy(self, node: Node, inputs: Sequence[Operand], outputs: Sequence[Tensor]) -> list[Tensor]:
        """A node of any subgraph, on these inputs and with new outputs in these formats.

        If it can be folded, its outputs are constants. Control flow, resource variables and recurrent layers
        are not configured: their outputs have the shapes of `outputs`.
        """
        operands = list(map(self.operand, inputs))
        results = [self.tensor(y, name=f"{self.prefix}{node.op.lower()}") for y in outputs]
        node = replace(
            node,
            index=len(self.nodes),
            inputs=tuple(x.index if x else ABSENT for x in operands),
            outputs=tuple(y.index for y in results),
        )
        values = []
        if node.op not in (*NEEDS_ITS_MODEL, *_OWNS_STATE):
            step = self.step(node, operands)
            values = _folded(step)
            for position, y in enumerate(step.outputs):
                data = values[position] if values else None
                result = replace(results[position], shape=y.shape, is_dynamic=y.is_dynamic, data=data)
                results[position] = self.tensors[result.index] = _with_its_channels(result)
        if not values:
            self.nodes.append(node)
        return results

    def step(self, node: Node, inputs: Sequence[Tensor | None]) -> Step:
        """Configure a node whose outputs are among the tensors, without adding it."""
        # The list stands in for a tuple, since a copy for each node would take quadratic time.
        tensors = cast(tuple[Tensor, ...], self.tensors)
        graph = Subgraph(index=0, name="", tensors=tensors, nodes=(), inputs=(), outputs=())
        return self.configure(graph, node, inputs)

    def include(self, graph: Subgraph, inputs: Sequence[Tensor]) -> list[Tensor]:
        """Every node of another subgraph, unchanged, on inputs like its own. Gives its outputs."""
        given = dict(zip(graph.inputs, inputs, strict=True))
        numbers = {x.index: (given.get(x.index) or self.adopt(x)).index for x in graph.tensors}
        self.nodes += [node.renumbered(numbers) for node in graph.nodes]
        return [self.tensors[numbers[index]] for index in graph.outputs]

    def reshape(self, x: Tensor, shape: Sequence[int]) -> Tensor:
        if x.data is not None:
            return self.constant(x.data.reshape(shape), x)
        return x if tuple(shape) == x.shape else self.add("RESHAPE", x, list(shape))

    def convert(self, x: Tensor, like: Tensor) -> Tensor:
        """The same real values in another format."""
        if have_one_format(x, like):
            return x
        if x.data is not None and (is_real(x) or x.quantization) and is_real(like):
            reals = real_values(x.data, x.quantization)
            if like.quantization:
                return self.constant(quantize(reals, *like.quantization.for_rank(x.rank), like.dtype), like)
            return self.constant(reals, like)
        if is_real(x) and is_real(like):
            return self.add("DEQUANTIZE" if like.dtype.kind == "f" else "QUANTIZE", x, like=like)
        return self.add("CAST", x, like=like)

    def real(self, x: Tensor) -> Tensor:
        return self.convert(x, FLOATS)

    def to_subgraph(self, inputs: Sequence[Tensor], outputs: Sequence[Tensor], index: int = 0) -> Subgraph:
        return Subgraph(
            index=index,
            name="",
            tensors=tuple(self.tensors),
            nodes=tuple(self.nodes),
            inputs=tuple(x.index for x in inputs),
            outputs=tuple(y.index for y in outputs),
        )


def _plain(like: Tensor) -> Tensor:
    """Only its shape and its format."""
    return Tensor(
        index=UNNUMBERED,
        name="",
        shape=like.shape,
        dtype=like.dtype,
        stored_type=like.stored_type,
        quantization=like.quantization,
        has_zero_scale=like.has_zero_scale,
    )


def _with_its_channels(tensor: Tensor) -> Tensor:
    """Scales per channel do not follow their axis through a change of shape."""
    quantization = tensor.quantization
    if quantization and quantization.is_per_channel:
        axis, count = quantization.axis, quantization.scales.size
        if tensor.shape[axis:][:1] != (count,):
            raise UnsupportedError(f"{tensor} cannot have {count} scales along axis {axis}")
    return tensor


def _folded(step: Step) -> list[Array]:
    """The outputs' values, if they follow from constants and are not too large."""
    inputs = [x for x in step.inputs if x is not None]
    if step.returns_outputs or (any(x.data is None for x in inputs) and not step.is_empty):
        return []
    budget = _FOLDING_GROWTH * sum(x.nbytes for x in inputs) + _FOLDING_ALLOWANCE
    if sum(y.nbytes for y in step.outputs) > budget:
        return []
    return evaluate(step, [x.data if x else None for x in step.inputs])
