"""TensorFlow's tensor lists. A file types them only as variants; here each gets the type of its items."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from onert_py.base.arrays import FLOAT32, DType
from onert_py.graph import ABSENT, Node, Subgraph

Place = tuple[int, int]
"""A subgraph's index and a tensor's."""

# Where each operator has an item, or several, among its inputs and then its outputs.
_ITEM_POSITIONS = {
    "FlexTensorListFromTensor": 0,
    "FlexTensorListPushBack": 1,
    "FlexTensorListSetItem": 2,
    "FlexTensorListGather": -1,
    "FlexTensorListGetItem": -1,
    "FlexTensorListStack": -1,
}
_MAKERS = ("FlexEmptyTensorList", "FlexTensorListFromTensor", "FlexTensorListReserve")


def with_typed_lists(subgraphs: tuple[Subgraph, ...]) -> tuple[Subgraph, ...]:
    """A variant that no operator here has made stays opaque."""
    nodes = [(graph, node) for graph in subgraphs for node in graph.nodes]
    made = [(graph.index, y) for graph, node in nodes if node.op in _MAKERS for y in node.outputs]
    if not made:
        return subgraphs
    variants = {(graph.index, x.index) for graph in subgraphs for x in graph.tensors if x.is_list}
    neighbours: defaultdict[Place, list[Place]] = defaultdict(list)
    item_types: dict[Place, DType] = {}
    for graph, node in nodes:
        for places in _same_lists(subgraphs, graph, node):
            lists = [place for place in places if place in variants]
            for place in lists[1:]:
                neighbours[lists[0]].append(place)
                neighbours[place].append(lists[0])
        operands, position = (*node.inputs, *node.outputs), _ITEM_POSITIONS.get(node.op)
        if position is not None and len(operands) > max(position, 0) and operands[position] != ABSENT:
            item_types |= {(graph.index, x): graph.tensors[operands[position]].dtype for x in operands}
    types: dict[Place, DType] = {}
    for start in made:
        if start in variants and start not in types:
            group = _connected(start, neighbours)
            types |= dict.fromkeys(group, next((item_types[x] for x in group if x in item_types), FLOAT32))
    return tuple(
        replace(
            graph,
            tensors=tuple(
                replace(x, dtype=types.get((graph.index, x.index), x.dtype)) for x in graph.tensors
            ),
        )
        for graph in subgraphs
    )


def _same_lists(subgraphs: Sequence[Subgraph], graph: Subgraph, node: Node) -> Iterator[Sequence[Place]]:
    """Groups of tensors in which the lists all hold items of one type."""

    def own(indices: Sequence[int]) -> list[Place]:
        return [(graph.index, index) for index in indices]

    def called(index: int, side: str) -> list[Place]:
        return [(index, x) for x in getattr(subgraphs[index], side)] if 0 <= index < len(subgraphs) else []

    options = node.options
    if node.op == "WHILE":
        body = options.body_subgraph_index
        inner = called(options.cond_subgraph_index, "inputs"), called(body, "inputs"), called(body, "outputs")
        yield from zip(own(node.inputs), own(node.outputs), *inner, strict=False)
    elif node.op == "IF":
        for branch in (options.then_subgraph_index, options.else_subgraph_index):
            yield from zip(own(node.inputs[1:]), called(branch, "inputs"), strict=False)
            yield from zip(own(node.outputs), called(branch, "outputs"), strict=False)
    elif node.op in _ITEM_POSITIONS:
        yield own((*node.inputs, *node.outputs))


def _connected(start: Place, neighbours: defaultdict[Place, list[Place]]) -> list[Place]:
    group, seen = [start], {start}
    for place in group:
        fresh = [other for other in dict.fromkeys(neighbours[place]) if other not in seen]
        group += fresh
        seen.update(fresh)
    return group
