"""Takes out of a rewritten model what nothing needs, and numbers the rest anew."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from onert_py.base.arrays import Array
from onert_py.graph import ABSENT, Model, Node, Options, Signature, Subgraph, Tensor

NEEDS_ITS_MODEL = (
    *("CALL_ONCE", "IF", "STABLEHLO_CASE", "STABLEHLO_COMPOSITE", "WHILE"),
    *("ASSIGN_VARIABLE", "READ_VARIABLE", "VAR_HANDLE"),
)
"""These call a subgraph or use a resource variable, so they cannot be configured alone."""

_CALLS = ("body", "cond", "decomposition", "else", "init", "then")
_CALLING_OPTIONS = (*(f"{call}_subgraph_index" for call in _CALLS), "branch_subgraph_indices")


def callees(node: Node) -> Iterator[int]:
    for name in _CALLING_OPTIONS if node.op in NEEDS_ITS_MODEL else ():
        value = node.options.given.get(name, ())
        yield from value if isinstance(value, tuple) else (value,)


def needed_nodes(nodes: Sequence[Node], tensors: Sequence[Tensor], outputs: Sequence[int]) -> list[Node]:
    wanted, kept = set(outputs), []
    for node in reversed(nodes):
        operands = [tensors[index] for index in (*node.inputs, *node.outputs) if index != ABSENT]
        has_effect = node.op in NEEDS_ITS_MODEL or not node.outputs or any(x.is_variable for x in operands)
        if has_effect or wanted.intersection(node.outputs):
            kept.append(node)
            wanted.update(node.inputs)
    return kept[::-1]


def reachable(model: Model) -> list[int]:
    """The subgraphs that a caller can reach, in order."""
    found, waiting = set(), [0, *(signature.subgraph for signature in model.signatures)]
    while waiting:
        if (index := waiting.pop()) not in found and index in range(len(model.subgraphs)):
            found.add(index)
            waiting += [callee for node in model.subgraphs[index].nodes for callee in callees(node)]
    return sorted(found)


def renumbered(model: Model, first_new: Sequence[int]) -> Model:
    """Without what nothing names. Each subgraph's new tensors start at its entry of `first_new`."""
    places = {old: new for new, old in enumerate(reachable(model))}
    numbers = {index: _tensor_numbers(model.subgraphs[index]) for index in places}
    constants: dict[tuple[object, ...], Array] = {}

    def tensor(graph: Subgraph, old: int) -> Tensor:
        x = graph.tensors[old]
        data = x.data
        # Each iteration of an unrolled loop may have made its own copy. The writer keeps shared memory
        # shared.
        if data is not None and old >= first_new[graph.index]:
            data = constants.setdefault((data.dtype, data.shape, data.tobytes()), data)
        return replace(x, index=numbers[graph.index][old], data=data, is_dynamic=False)

    def subgraph(graph: Subgraph) -> Subgraph:
        def moved(indices: Sequence[int]) -> tuple[int, ...]:
            return tuple(numbers[graph.index].get(index, ABSENT) for index in indices)

        nodes = tuple(
            replace(_calling(node, places).renumbered(numbers[graph.index]), index=position)
            for position, node in enumerate(graph.nodes)
        )
        tensors = tuple(tensor(graph, old) for old in numbers[graph.index])
        inputs, outputs = moved(graph.inputs), moved(graph.outputs)
        return replace(
            graph, index=places[graph.index], tensors=tensors, nodes=nodes, inputs=inputs, outputs=outputs
        )

    def signature(old: Signature) -> Signature:
        known = numbers[old.subgraph]
        sides = (
            {name: known[i] for name, i in side.items() if i in known} for side in (old.inputs, old.outputs)
        )
        return Signature(old.key, places[old.subgraph], *sides)

    subgraphs = tuple(subgraph(model.subgraphs[index]) for index in places)
    return replace(model, subgraphs=subgraphs, signatures=tuple(map(signature, model.signatures)))


def _tensor_numbers(graph: Subgraph) -> dict[int, int]:
    used = {index for node in graph.nodes for index in (*node.inputs, *node.outputs, *node.intermediates)}
    return {old: new for new, old in enumerate(sorted({*graph.inputs, *graph.outputs, *used} - {ABSENT}))}


def _calling(node: Node, places: dict[int, int]) -> Node:
    if node.op not in NEEDS_ITS_MODEL:
        return node
    given = dict(node.options.given)
    for name in given.keys() & _CALLING_OPTIONS:
        value = given[name]
        given[name] = tuple(map(places.get, value)) if isinstance(value, tuple) else places.get(value, value)
    return replace(node, options=Options(given))
