"""An operator decomposed into simpler steps. A pass splits them up, so that each is lowered."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from onert_py.base.arrays import FLOAT32, Array, DType
from onert_py.base.records import record
from onert_py.graph import Node, Options, Quantization, Tensor, invented
from onert_py.graph.program import evaluate
from onert_py.graph.step import Step
from onert_py.ops.copies import view_step
from onert_py.ops.graph_builder import GraphBuilder, Operand
from onert_py.ops.node_view import NodeView
from onert_py.ops.registry import given_inputs
from onert_py.ops.through_float import is_quantized


class Link(NamedTuple):
    """A step, and the places of its operands among the decomposition's inputs, outputs and own tensors."""

    step: Step
    inputs: tuple[int | None, ...]
    outputs: tuple[int, ...]


@record()
class Decomposition:
    links: tuple[Link, ...]
    own: tuple[Tensor, ...]
    """The constants that only the links read, and the values that they pass to each other."""
    stays_whole: bool
    """It quantizes floats whose last bits C may round otherwise, so only NumPy runs it."""


def run_decomposition(params: Decomposition, *operands: Array | None) -> None:
    values = [*operands, *(tensor.data for tensor in params.own)]
    for step, inputs, outputs in params.links:
        results = evaluate(step, [None if place is None else values[place] for place in inputs])
        for place, result in zip(outputs, results, strict=True):
            if (out := values[place]) is None:
                values[place] = result
            else:
                out[...] = result


def decomposed(
    steps: Sequence[Step],
    inputs: Sequence[Tensor | None],
    results: Sequence[Tensor],
    stays_whole: bool = False,
) -> Step[Decomposition]:
    """The steps, which read `inputs` and give `results`, as one."""
    steps, written, outputs = list(steps), {y for step in steps for y in step.outputs}, []
    for result in results:
        if result not in written or result in outputs:
            steps.append(view_step(result, replace(result, data=None)))
        outputs.append(result if result in written and result not in outputs else steps[-1].outputs[0])
    places = {tensor: place for place, tensor in enumerate((*inputs, *outputs))}
    own = tuple(dict.fromkeys(x for step in steps for x in step.operands if x not in places))
    places.update({tensor: place for place, tensor in enumerate(own, len(inputs) + len(outputs))})
    links = tuple(
        Link(
            step,
            tuple(None if x is None else places[x] for x in step.inputs),
            tuple(places[y] for y in step.outputs),
        )
        for step in steps
    )
    params, macs = Decomposition(links, own, stays_whole), sum(step.macs for step in steps)
    inner_work = sum(step.work for step in steps) - macs
    return Step(run_decomposition, params, tuple(inputs), tuple(outputs), macs, other_work=inner_work)


def reformatted(tensor: Tensor, dtype: DType, quantization: Quantization | None = None) -> Tensor:
    """A tensor of the same shape, in another number format."""
    return replace(invented(dtype, tensor.shape), name=tensor.name, quantization=quantization)


class Variant(NodeView):
    """A node with other operands or options, or another operator in its place."""

    def __init__(
        self,
        node: NodeView,
        inputs: Sequence[Tensor | None],
        outputs: Sequence[Tensor],
        op: str | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        given = {**({} if op else node.options.given), **(options or {})}
        # Its outputs stand first in a subgraph of its own, and then the node's intermediates.
        tensors = (*outputs, *(node.subgraph.tensors[index] for index in node.node.intermediates))
        places = tuple(range(len(tensors)))
        other = replace(
            node.node,
            op=op or node.node.op,
            outputs=places[: len(outputs)],
            intermediates=places[len(outputs) :],
            options=Options(given),
        )
        super().__init__(other, inputs, replace(node.subgraph, tensors=tensors), node.context)


class Decomposer(GraphBuilder):
    """The graph that stands for one node. It keeps each node's step, and may be given steps of its own."""

    def __init__(self, node: NodeView) -> None:
        super().__init__(node.context.step)
        self.node = node
        self.steps: list[Step] = []

    def append(self, step: Step) -> tuple[Tensor, ...]:
        self.steps.append(step)
        return step.outputs

    def adopt(self, tensor: Tensor) -> Tensor:
        """A decomposition knows its tensors by identity, so they need no index."""
        return tensor

    def copy(self, node: Node, inputs: Sequence[Operand], outputs: Sequence[Tensor]) -> list[Tensor]:
        operands, results = list(map(self.operand, inputs)), [self.tensor(y, name=y.name) for y in outputs]
        variant = Variant(self.node, operands, results, node.op, node.options.given)
        return list(self.append(self.node.context.configure(variant)))

    def convert(self, x: Tensor, like: Tensor) -> Tensor:
        """A constant is converted at once, by the very kernel that would convert it on each run."""
        if (x.dtype, x.quantization) == (like.dtype, like.quantization) or (
            x.dtype == like.dtype and not is_quantized(like)
        ):
            return x
        if FLOAT32 not in (x.dtype, like.dtype) and is_quantized(x) != is_quantized(like):
            x = self.convert(x, reformatted(x, FLOAT32))
        op = (
            "QUANTIZE"
            if is_quantized(like)
            else "DEQUANTIZE"
            if x.quantization and like.dtype == FLOAT32
            else "CAST"
        )
        y = self.add(op, x, like=like)
        if x.data is None:
            return y
        self.node.context.limits.check("unpacked_bytes", y.nbytes, "the size of a converted constant")
        return replace(y, data=evaluate(self.steps.pop(), [x.data])[0])

    def finish(self, results: Sequence[Tensor], stays_whole: bool = False) -> Step[Decomposition]:
        """One step that gives `results`, each converted to the format of the node's own output."""
        node = self.node
        converted = [self.convert(y, node.declared_output(position)) for position, y in enumerate(results)]
        step = decomposed(self.steps, given_inputs(node), converted, stays_whole)
        return replace(step, outputs=tuple(node.output(i, y.shape) for i, y in enumerate(converted)))
