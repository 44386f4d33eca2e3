"""Rewrites a loaded model into a new file, or builds one from nothing.

The builder starts with the model's tensors and none of its nodes. Keep, rebuild or replace each in turn:

    builder = ModelBuilder(loaded)
    for node in builder.original.nodes:
        if node.op == "SQUARE":
            (x,) = builder.inputs_of(node)
            builder.substitute(node.outputs[0], builder.add("MUL", x, x))
        else:
            builder.keep(node)
    content = builder.to_bytes()
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from onert_py.base.arrays import INT32, Array
from onert_py.compiler.configurer import Configurer
from onert_py.compiler.loaded import LoadedModel
from onert_py.formats.constants import with_zipped_files_of
from onert_py.formats.metadata import OFFLINE_PLAN, without_descriptions
from onert_py.formats.writer import serialize
from onert_py.graph import ABSENT, Model, Node, Signature, Subgraph, Tensor, invented
from onert_py.graph.pruning import needed_nodes, renumbered
from onert_py.ops.graph_builder import GraphBuilder, Operand

_NO_GRAPH = Subgraph(index=0, name="", tensors=(), nodes=(), inputs=(), outputs=())
_NO_MODEL = Model(format="tflite", description="", subgraphs=(_NO_GRAPH,), signatures=(), metadata={})
_HANDLE = replace(invented(INT32, ()), stored_type="RESOURCE")


class Variable(NamedTuple):
    """A resource variable, which keeps its value from one run to the next."""

    name: str
    handle: Tensor
    initial: Tensor


class ModelBuilder(GraphBuilder):
    """Builds one subgraph anew, for the input sizes that the model was loaded with. The others stay."""

    def __init__(self, loaded: LoadedModel | None = None, subgraph: int = 0) -> None:
        model = loaded.model if loaded else _NO_MODEL
        self.original = model.subgraphs[subgraph]
        tensors = [_as_inferred(loaded, self.original, x) for x in self.original.tensors] if loaded else []
        super().__init__((loaded.configurer.copy() if loaded else Configurer(model)).step, tensors)
        self.known = _known_values(loaded, self.original) if loaded else {}
        """The values that follow from constants and shapes alone, by tensor."""
        self.metadata = dict(model.metadata)
        self._model, self._content = model, loaded.content if loaded else b""
        self._subgraphs = list(model.subgraphs)
        self._inputs = list(self.original.inputs)
        self._named_inputs: Mapping[str, Tensor] | None = None
        self._named_outputs: Mapping[str, Tensor] | None = None
        self._substitutes: dict[int, int] = {}
        self._variables: list[Variable] = []

    def substitute(self, old: int, new: Tensor) -> None:
        """From now on, `new` stands for the tensor with this index: in nodes, and as an output."""
        if new.index != old:
            self._substitutes[old] = new.index

    def current(self, index: int) -> Tensor:
        """What stands for a tensor now."""
        while index in self._substitutes:
            index = self._substitutes[index]
        return self.tensors[index]

    def inputs_of(self, node: Node) -> list[Tensor | None]:
        """What stands for an original node's inputs now. One whose value is known comes as a constant."""
        inputs = [None if index == ABSENT else self.current(index) for index in node.inputs]
        return [self.constant(self.known[x.index], x) if x and x.index in self.known else x for x in inputs]

    def rewired(self, node: Node) -> Node:
        inputs = tuple(index if index == ABSENT else self.current(index).index for index in node.inputs)
        return replace(node, inputs=inputs)

    def keep(self, node: Node) -> None:
        """An original node with its own outputs, so its inputs must have kept their shapes."""
        self.nodes.append(self.rewired(node))

    def rebuild(
        self, node: Node, inputs: Sequence[Operand] | None = None, outputs: Sequence[Tensor] | None = None
    ) -> list[Tensor]:
        """An original node with new outputs, which stand for the old and have their names.

        Their shapes are inferred anew. It may be given other inputs, or other formats for its outputs.
        """
        olds = [self.tensors[index] for index in node.outputs]
        formats = [replace(like, shape=old.shape) for like, old in zip(outputs or olds, olds, strict=True)]
        results = self.copy(node, self.inputs_of(node) if inputs is None else inputs, formats)
        for old, new in zip(olds, results, strict=True):
            self.tensors[new.index] = replace(new, name=old.name)
            self.substitute(old.index, new)
        return [self.tensors[new.index] for new in results]

    def replace_input(self, position: int, like: Tensor, shape: Sequence[int] | None = None) -> Tensor:
        """An input in another format or shape, which keeps the old one's names and metadata.

        It stands for the old one until `substitute` is given something that is computed from it.
        """
        old = self.tensors[self._inputs[position]]
        new = self.tensor(like, old.shape if shape is None else shape, old.name)
        self._inputs[position] = new.index
        self.substitute(old.index, new)
        return new

    def set_inputs(self, inputs: Mapping[str, Tensor]) -> None:
        """Other inputs altogether, by name. What the metadata said of the old ones is dropped."""
        self._named_inputs = inputs
        self.metadata = without_descriptions(self.metadata, "inputs")

    def set_outputs(self, outputs: Mapping[str, Tensor]) -> None:
        """Other outputs altogether, by name. What the metadata said of the old ones is dropped."""
        self._named_outputs = outputs
        self.metadata = without_descriptions(self.metadata, "outputs")

    def variable(self, name: str, initial: Tensor) -> Variable:
        """New state, with the shape and format of the constant that it holds after a reset."""
        handles = (node for graph in self._subgraphs for node in graph.nodes if node.op == "VAR_HANDLE")
        taken = {*(node.options.shared_name for node in handles), *(x.name for x in self._variables)}
        while name in taken:
            name += "'"
        self._variables.append(Variable(name, _handle(self, name), initial))
        return self._variables[-1]

    def read(self, variable: Variable) -> Tensor:
        return self.add("READ_VARIABLE", variable.handle, like=variable.initial)

    def assign(self, variable: Variable, value: Tensor) -> None:
        self.add_node("ASSIGN_VARIABLE", [variable.handle, value], [])

    def add_subgraph(self, graph: GraphBuilder, inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> int:
        """One for a WHILE or an IF to call, built with a `GraphBuilder(self.configure)`. Gives its index."""
        self._subgraphs.append(graph.to_subgraph(inputs, outputs, len(self._subgraphs)))
        return len(self._subgraphs) - 1

    def to_model(self) -> Model:
        """Without what nothing needs, and without an embedded plan of the arena, which no longer fits."""
        old = self.original
        if self._named_inputs is None:
            inputs = [self.tensors[index] for index in self._inputs]
        else:
            inputs = [self._named(x, name) for name, x in self._named_inputs.items()]
        if self._named_outputs is None:
            ends = [(old.tensors[index].name, self.current(index)) for index in old.outputs]
        else:
            ends = list(self._named_outputs.items())
        outputs: list[Tensor] = []
        for name, y in ends:
            is_another_end = any(x.index == y.index and x.name != name for x in (*inputs, *outputs))
            outputs.append(self._named(self.add("RESHAPE", y, y.shape) if is_another_end else y, name))
        graph, subgraphs = self.to_subgraph(inputs, outputs, old.index), list(self._subgraphs)
        nodes = self._with_initializer(needed_nodes(graph.nodes, graph.tensors, graph.outputs), subgraphs)
        subgraphs[old.index] = replace(graph, name=old.name, nodes=tuple(nodes))
        model = replace(
            self._model,
            subgraphs=tuple(subgraphs),
            signatures=tuple(self._signature(each, graph) for each in self._model.signatures),
            metadata={name: data for name, data in self.metadata.items() if name != OFFLINE_PLAN},
        )
        # Constants do not share a buffer for being equal, since training may part them.
        return renumbered(model, [len(each.tensors) for each in subgraphs])

    def to_bytes(self) -> bytes:
        """The file, with whatever was zipped on the end of the original, such as its labels."""
        return with_zipped_files_of(self._content, serialize(self.to_model()))

    def _named(self, tensor: Tensor, name: str) -> Tensor:
        self.tensors[tensor.index] = replace(self.tensors[tensor.index], name=name)
        return self.tensors[tensor.index]

    def _signature(self, signature: Signature, graph: Subgraph) -> Signature:
        def side(
            names: Mapping[str, int],
            old: Sequence[int],
            new: Sequence[int],
            given: Mapping[str, Tensor] | None,
        ) -> dict[str, int]:
            if given is not None:
                return dict(zip(given, new, strict=True))
            moved = dict(zip(old, new, strict=True))
            return {name: moved.get(index, index) for name, index in names.items()}

        if signature.subgraph != graph.index:
            return signature
        return replace(
            signature,
            inputs=side(signature.inputs, self.original.inputs, graph.inputs, self._named_inputs),
            outputs=side(signature.outputs, self.original.outputs, graph.outputs, self._named_outputs),
        )

    def _with_initializer(self, nodes: list[Node], subgraphs: list[Subgraph]) -> list[Node]:
        """The nodes after one CALL_ONCE, whose subgraph gives old and new variables their first values."""
        if not self._variables:
            return nodes
        initializer, caller = GraphBuilder(self.configure), GraphBuilder(self.configure)
        for node in nodes:
            if node.op == "CALL_ONCE":
                initializer.include(subgraphs[node.options.init_subgraph_index], [])
        for name, _, initial in self._variables:
            initializer.add_node(
                "ASSIGN_VARIABLE", [_handle(initializer, name), initializer.adopt(initial)], []
            )
        # Other signatures may call the old initializer, which must still run only once.
        index = next((x.options.init_subgraph_index for x in nodes if x.op == "CALL_ONCE"), len(subgraphs))
        subgraphs[index : index + 1] = [initializer.to_subgraph([], [], index)]
        caller.add_node("CALL_ONCE", [], [], init_subgraph_index=index)
        return [*caller.nodes, *(node for node in nodes if node.op != "CALL_ONCE")]


def _handle(graph: GraphBuilder, name: str) -> Tensor:
    return graph.add("VAR_HANDLE", like=_HANDLE, shared_name=name)


def _as_inferred(loaded: LoadedModel, graph: Subgraph, stored: Tensor) -> Tensor:
    inferred = loaded.inferred(graph, stored.index)
    if inferred.is_dynamic or stored.is_list:
        return replace(stored, is_dynamic=inferred.is_dynamic)
    return replace(stored, shape=inferred.shape, open_axes=())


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
