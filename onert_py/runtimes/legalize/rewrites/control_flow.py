"""Subgraphs written out in their caller: loops of a fixed count, fixed branches, and composites."""

from collections.abc import Sequence
from dataclasses import replace

from onert_py.graph import ABSENT, Node, Tensor
from onert_py.runtimes.legalize.catalog import Phase, rewrites
from onert_py.runtimes.legalize.replacement import Declined, Replacement, need
from onert_py.runtimes.stored_node import NOTHING, StoredNode
from onert_py.runtimes.tflm import TFLM_TARGETS

_UNROLLED = "Unrolled the loop."
# Each operator takes some 100 bytes of the arena, so a longer loop stays one if it can.
_FEW_ITERATIONS = 32
_MOST_ITERATIONS, _MOST_NODES = 4096, 20_000


@rewrites("WHILE", _UNROLLED, phase=Phase.PATTERNS)
@rewrites("IF", "Kept only the branch that is taken.", phase=Phase.PATTERNS)
@rewrites("STABLEHLO_COMPOSITE", "Wrote out the operators that it stands for.", phase=Phase.PATTERNS)
def _write_out(r: Replacement) -> Sequence[Tensor]:
    return _Inliner(r, _FEW_ITERATIONS).results()


@rewrites("WHILE", _UNROLLED, phase=Phase.LAST_RESORT)
def _write_out_at_length(r: Replacement) -> Sequence[Tensor]:
    return _Inliner(r, _MOST_ITERATIONS).results()


@rewrites("CONCATENATION", "Made it and its two slices a DYNAMIC_UPDATE_SLICE.", phase=Phase.WITHIN_LOOPS)
def _update_in_place(r: Replacement) -> Tensor:
    """Keras collects a sequence as `concat(rows[:i], row, rows[i + 1:])`."""
    need(r.draft.target in TFLM_TARGETS and len(r.inputs) == 3 and r.options.axis == 0)
    head, tail = _written_by(r, r[0], "SLICE"), _written_by(r, r[2], "SLICE")
    rows, rank = replace(head.x, is_dynamic=False), head.x.rank
    need(tail.x.index == rows.index and r[1].shape == (1, *rows.shape[1:]))
    need(head.values(1) == [0] * rank and tail.values(2) == [-1] * rank)
    count, after = _first_entry(r, head[2], [-1] * (rank - 1)), _first_entry(r, tail[1], [0] * (rank - 1))
    step = _written_by(r, after, "ADD")
    need(step[0].index == count.index and step.values(1) == [1])
    return r.add("DYNAMIC_UPDATE_SLICE", rows, r[1], r.add("MAXIMUM", head[2], [0]))


def _written_by(r: Replacement, x: Tensor, op: str) -> StoredNode:
    if (writer := r.draft.writer(x)) is None or writer.op != op:
        raise Declined
    return writer


def _first_entry(r: Replacement, vector: Tensor, others: list[int]) -> Tensor:
    """The scalar that a vector is made of, before these constants."""
    parts = _written_by(r, vector, "CONCATENATION")
    need(len(parts.inputs) == 2 and parts.values(1) == others)
    return _written_by(r, parts[0], "RESHAPE").x


class _Inliner:
    """Counters are constants once a body is written out, so what depends only on them folds away."""

    def __init__(self, replacement: Replacement, most_iterations: int) -> None:
        self.replacement = replacement
        self.iterations_left = most_iterations
        self.own: dict[Tensor, Tensor] = {}
        """The subgraphs' constants and variables, which all iterations share."""

    def results(self) -> Sequence[Tensor]:
        if (results := self.expand(self.replacement.node, self.replacement.inputs)) is None:
            raise Declined
        return results

    def expand(self, node: Node, inputs: Sequence[Tensor]) -> Sequence[Tensor] | None:
        """None for a node that stays one."""
        options = node.options
        if node.op == "STABLEHLO_COMPOSITE":
            return self.call(options.decomposition_subgraph_index, inputs)
        if node.op == "IF" and inputs[0].data is not None:
            branch = options.then_subgraph_index if inputs[0].data else options.else_subgraph_index
            return self.call(branch, inputs[1:])
        if node.op != "WHILE":
            return None
        count = len(self.replacement.nodes)
        while (goes_on := self.call(options.cond_subgraph_index, inputs)[0].data) is not None:
            if not goes_on:
                return inputs
            self.iterations_left -= 1
            need(self.iterations_left >= 0 and len(self.replacement.nodes) <= _MOST_NODES)
            inputs = self.call(options.body_subgraph_index, inputs)
        del self.replacement.nodes[count:]
        return None

    def call(self, subgraph: int, arguments: Sequence[Tensor]) -> list[Tensor]:
        graph = self.replacement.draft.loaded.model.subgraphs[subgraph]
        values = {ABSENT: NOTHING, **dict(zip(graph.inputs, arguments, strict=True))}

        def read(index: int) -> Tensor:
            return values.get(index) or self.adopted(graph.tensors[index])

        for node in graph.nodes:
            inputs, outputs = list(map(read, node.inputs)), [graph.tensors[i] for i in node.outputs]
            need(not any(y.is_variable for y in outputs))
            if (results := self.expand(node, inputs)) is None:
                node = replace(node, intermediates=tuple(read(index).index for index in node.intermediates))
                results = self.replacement.copy(node, inputs, outputs)
            values.update(zip(node.outputs, results, strict=True))
        return list(map(read, graph.outputs))

    def adopted(self, tensor: Tensor) -> Tensor:
        if tensor not in self.own:
            self.own[tensor] = self.replacement.draft.adopt(tensor)
        return self.own[tensor]
