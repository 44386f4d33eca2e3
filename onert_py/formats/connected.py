"""The models of an nnpackage, joined into one as its manifest connects them.

A place is `model:subgraph:slot`. Where the two ends of a connection differ, an operator is put between them.
"""

import graphlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from onert_py.base.arrays import FLOAT32, INT32
from onert_py.errors import ModelError, UnsupportedError
from onert_py.graph import ABSENT, Model, Node, Options, Subgraph, Tensor, invented


class _Place(NamedTuple):
    model: int
    subgraph: int
    slot: int

    def __str__(self) -> str:
        return f"{self.model}:{self.subgraph}:{self.slot}"


def connected(models: Sequence[Model], names: Sequence[str], manifest: Mapping[str, Any]) -> Model:
    """`names` has a word for each model, which starts the names of its inner tensors."""
    inputs = [_place(models, text, "inputs") for text in _listed(manifest, "pkg-inputs")]
    outputs = [_place(models, text, "outputs") for text in _listed(manifest, "pkg-outputs")]
    if not outputs:
        raise ModelError("it names no pkg-outputs")
    sources: dict[_Place, _Place | None] = {}
    for target, source in [*((place, None) for place in inputs), *_connections(models, manifest)]:
        if target in sources:
            raise ModelError(f"input {target} is fed twice")
        sources[target] = source
    joiner = _Joiner(models, names)
    fed = [joiner.add_input(place) for place in inputs]
    for part in _in_order(sources, outputs):
        joiner.add_part(*part, sources)
    given = [joiner.named_as_its_own(place) for place in outputs]
    main = Subgraph(
        index=0,
        name="main",
        tensors=tuple(joiner.tensors),
        nodes=tuple(joiner.nodes),
        inputs=tuple(fed),
        outputs=tuple(given),
    )
    is_tflite = all(model.format == "tflite" for model in models)
    if not is_tflite and any(node.options.quantizes_hybrid_input for node in main.nodes):
        raise UnsupportedError(
            "it joins a .circle model to a hybrid .tflite one, whose arithmetic Circle lacks"
        )
    return Model(
        format="tflite" if is_tflite else "circle",
        description=f"an nnpackage of {', '.join(names)}",
        subgraphs=(main, *joiner.callees),
        signatures=(),
        metadata={},
    )


def _listed(fields: Any, key: str) -> list[Any]:
    if not isinstance(fields, Mapping) or not isinstance(values := fields.get(key, []), list):
        raise ModelError(f"its {key!r} must be a list")
    return values


def _place(models: Sequence[Model], text: Any, side: str) -> _Place:
    if not isinstance(text, str) or not re.fullmatch(r"[0-9]{1,9}(:[0-9]{1,9}){2}", text):
        raise ModelError(f"{str(text)[:40]!r} is not a place of the form model:subgraph:slot")
    place = _Place(*map(int, text.split(":")))
    if place.model >= len(models):
        raise ModelError(f"{place} names model {place.model}, but there are {len(models)}")
    if place.subgraph >= len(graphs := models[place.model].subgraphs):
        raise ModelError(f"{place} names subgraph {place.subgraph}, but that model has {len(graphs)}")
    if place.slot >= (count := len(getattr(graphs[place.subgraph], side))):
        raise ModelError(f"{place} names {side[:-1]} {place.slot}, but that subgraph has {count}")
    return place


def _connections(models: Sequence[Model], manifest: Mapping[str, Any]) -> list[tuple[_Place, _Place]]:
    return [
        (_place(models, target, "inputs"), _place(models, edge.get("from"), "outputs"))
        for edge in _listed(manifest, "model-connect")
        for target in _listed(edge, "to")
    ]


def _in_order(sources: Mapping[_Place, _Place | None], outputs: Sequence[_Place]) -> list[tuple[int, int]]:
    """The subgraphs that the manifest mentions, each after those that feed it."""
    sorter = graphlib.TopologicalSorter[tuple[int, int]]()
    for target, source in sources.items():
        sorter.add(target[:2], *([source[:2]] if source else []))
    for output in outputs:
        sorter.add(output[:2])
    try:
        return list(sorter.static_order())
    except graphlib.CycleError:
        raise ModelError("its connections form a circle") from None


class _Joiner:
    def __init__(self, models: Sequence[Model], names: Sequence[str]) -> None:
        self._models, self._names = models, names
        self.tensors: list[Tensor] = []
        self.nodes: list[Node] = []
        self.callees: list[Subgraph] = []
        self._inputs: dict[_Place, int] = {}
        self._outputs: dict[_Place, int] = {}
        self._first_callee: list[int] = []
        for number, model in enumerate(models):
            self._first_callee.append(1 + len(self.callees))
            for graph in model.subgraphs[1:]:
                nodes = tuple(self._moved(number, node) for node in graph.nodes)
                self.callees.append(replace(graph, index=1 + len(self.callees), nodes=nodes))

    def add_input(self, place: _Place) -> int:
        graph = self._graph(*place[:2])
        tensor = graph.tensors[graph.inputs[place.slot]]
        self._inputs[place] = self._add(replace(tensor, name=self._free_name(place, tensor)))
        return self._inputs[place]

    def named_as_its_own(self, place: _Place) -> int:
        graph, index = self._graph(*place[:2]), self._outputs[place]
        if index not in self._inputs.values():
            name = self._free_name(place, graph.tensors[graph.outputs[place.slot]])
            self.tensors[index] = replace(self.tensors[index], name=name)
        return index

    def add_part(self, model: int, subgraph: int, sources: Mapping[_Place, _Place | None]) -> None:
        graph, numbers = self._graph(model, subgraph), {ABSENT: ABSENT}
        for slot, index in enumerate(graph.inputs):
            if (place := _Place(model, subgraph, slot)) not in sources:
                raise ModelError(f"input {place} is in neither pkg-inputs nor model-connect")
            source = sources[place]
            numbers[index] = (
                self._fitted(source, place, graph.tensors[index]) if source else self._inputs[place]
            )
        for tensor in graph.tensors:
            if tensor.index not in numbers:
                numbers[tensor.index] = self._add(replace(tensor, name=f"{self._names[model]}/{tensor.name}"))
        for node in graph.nodes:
            self.nodes.append(replace(self._moved(model, node).renumbered(numbers), index=len(self.nodes)))
        self._outputs |= {
            _Place(model, subgraph, slot): numbers[index] for slot, index in enumerate(graph.outputs)
        }

    def _graph(self, model: int, subgraph: int) -> Subgraph:
        return self._models[model].subgraphs[subgraph]

    def _free_name(self, place: _Place, tensor: Tensor) -> str:
        is_taken = any(other.name == tensor.name for other in self.tensors)
        return f"{self._names[place.model]}/{tensor.name}" if is_taken else tensor.name

    def _add(self, tensor: Tensor) -> int:
        self.tensors.append(replace(tensor, index=len(self.tensors)))
        return len(self.tensors) - 1

    def _apply(self, op: str, inputs: tuple[int, ...], result: Tensor) -> int:
        output = self._add(
            replace(result, name=f"{self.tensors[inputs[0]].name}/{op.lower()}", data=None, is_variable=False)
        )
        self.nodes.append(Node(index=len(self.nodes), op=op, inputs=inputs, outputs=(output,)))
        return output

    def _fitted(self, source: _Place, target: _Place, wanted: Tensor) -> int:
        """The source's tensor, in the shape and the quantized values that the target takes."""
        index = self._outputs[source]
        given = self.tensors[index]
        are_real = all(x.quantization or x.dtype == FLOAT32 for x in (given, wanted))
        if given.size != wanted.size or not (are_real or given.dtype == wanted.dtype):
            raise ModelError(f"it connects {source}, which gives {given}, to {target}, which takes {wanted}")
        if given.shape != wanted.shape:
            shape = self._add(invented(INT32, (wanted.rank,), np.array(wanted.shape, INT32)))
            index = self._apply("RESHAPE", (index, shape), replace(given, shape=wanted.shape, open_axes=()))
        if are_real and _quantization(given) != _quantization(wanted):
            return self._apply("QUANTIZE" if wanted.quantization else "DEQUANTIZE", (index,), wanted)
        return index

    def _callee(self, model: int, subgraph: int) -> int:
        if not 0 < subgraph < len(self._models[model].subgraphs):
            raise ModelError(f"{self._names[model]} calls subgraph {subgraph}, which it cannot")
        return self._first_callee[model] + subgraph - 1

    def _moved(self, model: int, node: Node) -> Node:
        """It calls its own model's subgraphs, and uses its own model's variables."""
        options = dict(node.options.given)
        for name, value in options.items():
            if "subgraph" in name and not node.is_custom:
                moved = [self._callee(model, index) for index in np.ravel(value).tolist()]
                options[name] = tuple(moved) if np.ndim(value) else moved[0]
        if node.op == "VAR_HANDLE":
            options["container"] = f"{model}/{options.get('container') or ''}"
        return replace(node, options=Options(options))


def _quantization(tensor: Tensor) -> tuple[object, ...]:
    quantization = tensor.quantization
    return tensor.dtype, quantization and (quantization.scales.tolist(), quantization.zero_points.tolist())
