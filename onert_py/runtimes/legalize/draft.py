"""A subgraph while it is legalized. Tensors are only added, so an attempt is undone by dropping nodes."""

from dataclasses import replace
from typing import cast

from onert_py.base.arrays import OPAQUE
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.model_builder import ModelBuilder
from onert_py.graph import Node, Subgraph, Tensor
from onert_py.runtimes.stored_node import StoredNode


class Draft(ModelBuilder):
    def __init__(self, loaded: LoadedModel, graph: Subgraph, target: str) -> None:
        super().__init__(loaded, graph.index)
        self.loaded, self.target = loaded, target
        self.tensors[:] = [_with_inferred_shape(loaded, graph, tensor) for tensor in graph.tensors]
        self.graph = replace(graph, tensors=cast(tuple[Tensor, ...], self.tensors))
        """The nodes as they were, over every tensor so far."""
        self._writers: dict[int, Node] = {}

    def keep(self, node: Node) -> None:
        super().keep(node)
        self._writers.update(dict.fromkeys(node.outputs, self.nodes[-1]))

    def undo(self, count: int) -> None:
        """Go back to when there were `count` nodes."""
        del self.nodes[count:]

    def writer(self, tensor: Tensor) -> StoredNode | None:
        """The node kept so far that computes a tensor."""
        node = self._writers.get(tensor.index)
        return StoredNode(self.graph, node) if node else None


def _with_inferred_shape(loaded: LoadedModel, graph: Subgraph, stored: Tensor) -> Tensor:
    """Open axes stay open, and a tensor list becomes a plain tensor."""
    inferred = loaded.inferred(graph, stored.index)
    if inferred.is_dynamic:
        return replace(stored, is_dynamic=True)
    if stored.is_list and stored.dtype != OPAQUE:
        return replace(stored, shape=inferred.shape, stored_type=stored.dtype.name.upper())
    # A model's outputs keep the file's shapes, unless those have the wrong size.
    keeps_its_shape = stored.index in graph.outputs and stored.size == inferred.size
    return stored if keeps_its_shape else replace(stored, shape=inferred.shape)
