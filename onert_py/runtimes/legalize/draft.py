"""A subgraph while it is rewritten. Tensors are only added, so an attempt is undone by dropping nodes."""

from dataclasses import replace
from typing import cast

from onert_py.base.arrays import OPAQUE, Array
from onert_py.compiler.loaded import LoadedModel
from onert_py.graph import ABSENT, Node, Subgraph, Tensor
from onert_py.runtimes.node_view import NodeView


class Draft:
    def __init__(self, loaded: LoadedModel, graph: Subgraph, target: str) -> None:
        self.loaded, self.target = loaded, target
        self.tensors = [_with_inferred_shape(loaded, graph, tensor) for tensor in graph.tensors]
        self.graph = replace(graph, tensors=cast(tuple[Tensor, ...], self.tensors))
        """The nodes as they were, over every tensor so far."""
        self.known = _known_values(loaded, graph)
        """Of the tensors that are computed from constants and shapes alone."""
        self.nodes: list[Node] = []
        self._substitutes: dict[int, int] = {}
        self._writers: dict[int, Node] = {}

    def add(self, tensor: Tensor) -> Tensor:
        self.tensors.append(replace(tensor, index=len(self.tensors)))
        return self.tensors[-1]

    def keep(self, node: Node) -> None:
        self.nodes.append(node)
        self._writers.update(dict.fromkeys(node.outputs, node))

    def undo(self, count: int) -> None:
        """Go back to when there were `count` nodes."""
        del self.nodes[count:]

    def substitute(self, old: int, new: Tensor) -> None:
        """Whatever is kept from now on reads `new` in place of `old`."""
        self._substitutes[old] = new.index

    def current(self, index: int) -> int:
        while index in self._substitutes:
            index = self._substitutes[index]
        return index

    def rewired(self, node: Node) -> Node:
        return replace(node, inputs=tuple(map(self.current, node.inputs)))

    def writer(self, tensor: Tensor) -> NodeView | None:
        """The node kept so far that computes a tensor."""
        node = self._writers.get(tensor.index)
        return NodeView(self.graph, node) if node else None


def _with_inferred_shape(loaded: LoadedModel, graph: Subgraph, stored: Tensor) -> Tensor:
    inferred = loaded.inferred(graph, stored.index)
    if inferred.is_dynamic:
        return replace(stored, is_dynamic=True)
    if stored.is_list and stored.dtype != OPAQUE:
        return replace(stored, shape=inferred.shape, stored_type=stored.dtype.name.upper())
    # A model's outputs keep the file's shapes, unless those have the wrong size.
    keeps_its_shape = stored.index in graph.outputs and stored.size == inferred.size
    return stored if keeps_its_shape else replace(stored, shape=inferred.shape)


def _known_values(loaded: LoadedModel, graph: Subgraph) -> dict[int, Array]:
    """A constant that a caller passes in does not count, as another caller may pass another."""
    known: dict[int, Array] = {}
    fixed = {ABSENT, *(tensor.index for tensor in graph.tensors if tensor.data is not None)}
    for node in graph.nodes:
        if graph.index in loaded.entries or fixed.issuperset(node.inputs) or node.op == "SHAPE":
            for tensor in (loaded.inferred(graph, index) for index in node.outputs):
                if tensor.data is not None and tensor.stored_type != "RESOURCE":
                    known[tensor.index] = tensor.data
                    fixed.add(tensor.index)
    return known
