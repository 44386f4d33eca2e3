"""What a rewrite works with: the node to replace, and the builder of what replaces it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from onert_py.base.arrays import INT32, INT64, Array
from onert_py.graph import Node, Options, Tensor
from onert_py.graph.program import evaluate
from onert_py.ops.graph_builder import GraphBuilder, Operand
from onert_py.ops.number_formats import INDICES, have_one_format, holds_the_same, is_real
from onert_py.runtimes.legalize.draft import Draft
from onert_py.runtimes.stored_node import NOTHING, StoredNode

_LARGEST_TABLE = 1 << 22


class Declined(Exception):
    """The rewrite does not suit this node."""


def need(condition: object) -> None:
    if not condition:
        raise Declined


class Replacement(StoredNode, GraphBuilder):
    """The nodes that may take one node's place. An input whose value is known shows as a constant."""

    def __init__(self, draft: Draft, node: Node, is_exact: bool) -> None:
        GraphBuilder.__init__(self, draft.configure, draft.tensors)
        self.draft, self.is_exact = draft, is_exact
        self.conversions: set[Node] = set()
        """The changes of format. Most meet their inverse at a neighbour, so they are judged later."""
        self.prefix = f"{draft.tensors[node.outputs[0]].name if node.outputs else node.op}/"
        inputs = [
            self.constant(draft.known[index], draft.tensors[index]).index if index in draft.known else index
            for index in node.inputs
        ]
        self.has_known_inputs = tuple(inputs) != node.inputs
        StoredNode.__init__(self, draft.graph, replace(node, inputs=tuple(inputs)))

    def data(self, position: int) -> Array:
        """An input that must be a constant."""
        if (data := self[position].data) is None:
            raise Declined
        return data

    def again(
        self,
        inputs: Mapping[int, Operand] | None = None,
        outputs: Sequence[Tensor] | None = None,
        op: str | None = None,
        **options: Any,
    ) -> list[Tensor]:
        """The node itself, with other inputs at some positions, other output formats, or other options."""
        changed = {position: self.operand(x) for position, x in (inputs or {}).items()}
        count = max([len(self.node.inputs), *(position + 1 for position in changed)])
        operands = [changed.get(position, self[position]) for position in range(count)]
        node = replace(self.node, options=Options({**self.options.given, **options}))
        formats = [
            replace(like, shape=y.shape)
            for like, y in zip(outputs or self.outputs, self.outputs, strict=True)
        ]
        return self.copy(replace(node, op=op, version=1) if op else node, operands, formats)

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
        outputs = [self.tensor(operands[min(inputs)]).index for _ in self.outputs]
        step = self.step(replace(self.node, outputs=tuple(outputs)), list(map(self.operand, operands)))
        need(not step.returns_outputs)
        return evaluate(step, [x.data if x else None for x in step.inputs])

    def convert(self, x: Tensor, like: Tensor) -> Tensor:
        """It goes back past an earlier conversion that lost nothing."""
        writer = None if have_one_format(x, like) else self.draft.writer(x)
        if writer and writer.op == ("QUANTIZE" if is_real(x) else "CAST") and holds_the_same(writer.x, x):
            return self.convert(writer.x, like)
        count = len(self.nodes)
        converted = super().convert(x, like)
        self.conversions.update(self.nodes[count:])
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


def in_float32(r: Replacement) -> Tensor:
    """The input of a rewrite that is for floats. Quantized values get there by another rewrite."""
    need(all(x.stored_type == "FLOAT32" for x in (r.x, r.y)))
    return r.x
