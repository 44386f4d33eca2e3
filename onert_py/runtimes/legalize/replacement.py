"""What a rewrite works with: the node to replace, and the means to build what replaces it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from onert_py.base.arrays import FLOAT32, INT32, INT64, Array
from onert_py.base.fixedpoint import quantize
from onert_py.graph import ABSENT, Node, Options, Tensor, invented, real_values
from onert_py.graph.program import evaluate
from onert_py.graph.step import Step
from onert_py.runtimes.legalize.draft import Draft
from onert_py.runtimes.legalize.formats import FLOATS, INDICES, have_one_format, holds_the_same, is_real
from onert_py.runtimes.node_view import NOTHING, NodeView

Operand: TypeAlias = Tensor | npt.ArrayLike | None
"""Anything but a tensor becomes a constant: float32 or int32, unless it is an array."""

NEEDS_ITS_MODEL = (
    *("CALL_ONCE", "IF", "STABLEHLO_CASE", "STABLEHLO_COMPOSITE", "WHILE"),
    *("ASSIGN_VARIABLE", "READ_VARIABLE", "VAR_HANDLE"),
)
"""These cannot be configured alone."""
# These have their variables from the configurer. A rewrite leaves the shapes of their outputs as they are.
_OWNS_STATE = (
    *("BIDIRECTIONAL_SEQUENCE_LSTM", "BIDIRECTIONAL_SEQUENCE_RNN", "LSTM", "RNN", "SVDF"),
    *("UNIDIRECTIONAL_SEQUENCE_LSTM", "UNIDIRECTIONAL_SEQUENCE_RNN"),
)

# Folding must not turn a small file into a large one, as FILL or TILE could.
_FOLDING_GROWTH, _FOLDING_ALLOWANCE = 32, 1 << 16
_LARGEST_TABLE = 1 << 22


class Declined(Exception):
    """The rewrite does not suit this node."""


def need(condition: object) -> None:
    if not condition:
        raise Declined


class Patch(NodeView):
    """An input whose value is known shows as a constant. Each node is configured as it is added."""

    def __init__(self, draft: Draft, node: Node, is_exact: bool) -> None:
        self.draft, self.is_exact = draft, is_exact
        self.nodes: list[Node] = []
        self.seams: set[Node] = set()
        """The changes of format. Most meet their inverse in a neighbour's patch, so they are judged later."""
        self._name = draft.tensors[node.outputs[0]].name if node.outputs else node.op
        inputs = [
            self.constant(draft.known[index], draft.tensors[index]).index if index in draft.known else index
            for index in node.inputs
        ]
        self.has_known_inputs = tuple(inputs) != node.inputs
        super().__init__(draft.graph, replace(node, inputs=tuple(inputs)))

    def data(self, position: int) -> Array:
        """An input that must be a constant."""
        if (data := self[position].data) is None:
            raise Declined
        return data

    def constant(self, values: npt.ArrayLike, like: Tensor | None = None) -> Tensor:
        """These very quantized values, in the format of `like`."""
        data = np.asarray(values)
        if like is None:
            is_plain = not isinstance(values, np.ndarray | np.generic) and data.dtype.kind != "b"
            dtype = FLOAT32 if data.dtype.kind == "f" and data.size else INT32
            like = invented(dtype if is_plain else data.dtype, ())
        return _sound(self._new(like, "constant", shape=data.shape, data=data.astype(like.dtype, copy=False)))

    def filled(self, shape: Sequence[int], real: float, like: Tensor) -> Tensor:
        return self.convert(self.constant(np.full(shape, real, FLOAT32)), like)

    def add(self, op: str, *inputs: Operand, like: Tensor | None = None, **options: Any) -> Tensor:
        """A node with one output, which has the format of `like`, or else of the first input."""
        operands = list(map(self._tensor, inputs))
        node = Node(index=self.node.index, op=op, inputs=(), outputs=(), options=Options(options))
        return self.copy(node, operands, [like or operands[0]])[0]

    def again(
        self,
        inputs: Mapping[int, Operand] | None = None,
        outputs: Sequence[Tensor] | None = None,
        op: str | None = None,
        **options: Any,
    ) -> list[Tensor]:
        """The node itself, with other inputs at some positions, other output formats, or other options."""
        changed = {position: self._tensor(x) for position, x in (inputs or {}).items()}
        count = max([len(self.node.inputs), *(position + 1 for position in changed)])
        operands = [changed.get(position, self[position]) for position in range(count)]
        node = replace(self.node, options=Options({**self.options.given, **options}))
        formats = [
            replace(like, shape=y.shape)
            for like, y in zip(outputs or self.outputs, self.outputs, strict=True)
        ]
        return self.copy(replace(node, op=op, version=1) if op else node, operands, formats)

    def copy(self, node: Node, inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> list[Tensor]:
        """A node of any subgraph, on these inputs. If it can be folded, its outputs are constants."""
        results = [self._new(y, node.op.lower(), shape=y.shape, data=None) for y in outputs]
        node = replace(node, inputs=tuple(x.index for x in inputs), outputs=tuple(y.index for y in results))
        if node.op not in (*NEEDS_ITS_MODEL, *_OWNS_STATE):
            step = self._step(node, inputs)
            values = _folded(step)
            for position, y in enumerate(step.outputs):
                data = values[position] if values else None
                results[position] = replace(
                    results[position], shape=y.shape, is_dynamic=y.is_dynamic, data=data
                )
                self.draft.tensors[y.index] = _sound(results[position])
            if values:
                return results
        self.nodes.append(node)
        return results

    def store(self, value: Tensor, variable: Tensor) -> None:
        """A variable tensor keeps its value between runs."""
        inputs = (value.index, self.constant(list(variable.shape)).index)
        self.nodes.append(Node(index=self.node.index, op="RESHAPE", inputs=inputs, outputs=(variable.index,)))

    def result_for(self, inputs: Mapping[int, Array]) -> list[Array]:
        """What the node gives for plain values of one type, with its other inputs, which are constants."""
        operands = [
            self.constant(inputs[position]) if position in inputs else self[position]
            for position in range(len(self.node.inputs))
        ]
        need(all(x is NOTHING or x.data is not None for x in operands))
        outputs = [self._new(operands[min(inputs)], "probe", data=None).index for _ in self.outputs]
        step = self._step(replace(self.node, outputs=tuple(outputs)), operands)
        need(not step.returns_outputs)
        return evaluate(step, [x.data if x else None for x in step.inputs])

    def reshape(self, x: Tensor, shape: Sequence[int]) -> Tensor:
        if x.data is not None:
            return self.constant(x.data.reshape(shape), x)
        return x if tuple(shape) == x.shape else self.add("RESHAPE", x, list(shape))

    def convert(self, x: Tensor, like: Tensor) -> Tensor:
        """The same values in another format."""
        if have_one_format(x, like):
            return x
        if x.data is not None and (is_real(x) or x.quantization) and is_real(like):
            reals = real_values(x.data, x.quantization)
            if like.quantization:
                return self.constant(quantize(reals, *like.quantization.for_rank(x.rank), like.dtype), like)
            return self.constant(reals, like)
        writer = self.draft.writer(x)
        if writer and writer.op == ("QUANTIZE" if is_real(x) else "CAST") and holds_the_same(writer.x, x):
            return self.convert(writer.x, like)
        if is_real(x) and is_real(like):
            op = "QUANTIZE" if like.dtype.kind != "f" else "DEQUANTIZE"
        else:
            op = "CAST"
        count = len(self.nodes)
        converted = self.add(op, x, like=like)
        self.seams.update(self.nodes[count:])
        return converted

    def narrowed(self, x: Tensor) -> Tensor:
        """Integers as int32. No runtime casts from int64, so those must be constants, or have been int32."""
        if x.dtype == INT64:
            writer = self.draft.writer(x)
            fits = x.data is not None and np.array_equal(x.data.astype(INT32), x.data)
            need(fits or (writer and writer.op == "CAST" and writer.takes("INT32")))
        return self.convert(x, INDICES)

    def check_size(self, shape: Sequence[int]) -> None:
        """For a constant that is about to be made."""
        need(math.prod(shape) <= _LARGEST_TABLE)

    def real(self, x: Tensor) -> Tensor:
        return self.convert(x, FLOATS)

    def _tensor(self, operand: Operand) -> Tensor:
        if operand is None:
            return NOTHING
        return operand if isinstance(operand, Tensor) else self.constant(operand)

    def _new(self, like: Tensor, role: str, **changes: Any) -> Tensor:
        plain: dict[str, Any] = {"open_axes": (), "is_variable": False, "is_dynamic": False, "encoding": ""}
        return self.draft.add(replace(like, name=f"{self._name}/{role}", **plain | changes))

    def _step(self, node: Node, inputs: Sequence[Tensor]) -> Step:
        operands = [None if x.index == ABSENT else x for x in inputs]
        return self.draft.loaded.configurer.step(self.draft.graph, node, operands)


def _sound(tensor: Tensor) -> Tensor:
    """Scales per channel do not follow their axis through a change of shape."""
    if (quantization := tensor.quantization) and quantization.is_per_channel:
        need(tensor.shape[quantization.axis :][:1] == quantization.scales.shape)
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
