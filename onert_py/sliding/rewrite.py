"""Builds the model that a schedule describes."""

from collections import defaultdict
from dataclasses import replace
from itertools import groupby

import numpy as np

from onert_py.base.arrays import FLOAT32, FLOAT64, INT64, Array
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.model_builder import ModelBuilder
from onert_py.graph import ABSENT, Node, Quantization, Tensor
from onert_py.graph.program import evaluate
from onert_py.graph.step import Step
from onert_py.graph.traits import Computes, traits_of
from onert_py.ops.building_blocks import joined
from onert_py.sliding.history import Piece, in_queue, in_ring, suits_a_ring
from onert_py.sliding.layers import Layer
from onert_py.sliding.schedule import Schedule
from onert_py.sliding.timeline import RowNumbers


def rewritten(loaded: LoadedModel, schedule: Schedule, *, rings: bool) -> bytes:
    """Without `rings`, every variable is a queue, which needs only slices and joins."""
    return _Rewriter(loaded, schedule, rings).content()


class _Rewriter:
    def __init__(self, loaded: LoadedModel, schedule: Schedule, rings: bool) -> None:
        self._graph, self._schedule, self._rings = ModelBuilder(loaded), schedule, rings
        self._at_rest = _values_for_zeros(schedule)
        self._timelines = {index: layer.timeline for index, layer in schedule.layers.items()}
        self._timelines[schedule.program.inputs[0].index] = schedule.start
        biases = {index: _bias_as_added(layer.stage.step) for index, layer in schedule.layers.items()}
        self._biases = {index: self._graph.adopt(bias) for index, bias in biases.items() if bias}
        self._pieces = defaultdict[int, list[Piece]](list)
        self._taken: dict[tuple[int, RowNumbers], Tensor] = {}

    def content(self) -> bytes:
        graph, start, (x,) = self._graph, self._schedule.start, self._schedule.program.inputs
        shape = (*x.shape[: start.axis], start.shift, *x.shape[start.axis + 1 :])
        new_rows = range(start.rows - start.shift, start.rows)
        self._pieces[x.index].append(Piece.of(graph.replace_input(0, x, shape), start.axis, new_rows))
        self._keep_rows(x.index)
        for node in graph.original.nodes:
            self._add_node(node)
        self._make_whole(graph.original.outputs)
        return graph.to_bytes()

    def _add_node(self, node: Node) -> None:
        graph, layers = self._graph, self._schedule.layers
        if node.outputs and all(index in layers for index in node.outputs):
            for index in node.outputs:
                for part in self._schedule.parts[index]:
                    values = self._computed(layers[index], part)
                    self._pieces[index].append(Piece.of(values, self._timelines[index].axis, part))
                self._keep_rows(index)
        elif self._timelines.keys() & node.inputs and graph.known.keys() & node.outputs:
            # It reads only the shape, which is to be that of the whole window.
            for index in node.outputs:
                graph.substitute(index, graph.constant(graph.known[index], graph.tensors[index]))
        else:
            self._make_whole(node.inputs)
            graph.keep(node)

    def _computed(self, layer: Layer, part: RowNumbers) -> Tensor:
        graph, node, needed = self._graph, layer.stage.node, layer.needs(part)
        sources = {x.index: self._rows(x.index, needed) for x in layer.sources}
        inputs = [None if k == ABSENT else sources.get(k) or self._constant(k) for k in node.inputs]
        if bias := self._biases.get(layer.output.index):
            inputs[2] = bias
        x, graph.prefix = sources[layer.sources[0].index], f"{layer.output.name}/"
        is_whole = len(part) == layer.timeline.rows and x.shape == layer.sources[0].shape
        if is_whole and not layer.only_selects:
            return graph.copy(node, inputs, [layer.output])[0]
        return layer.add(graph, part, x, inputs)

    def _constant(self, index: int) -> Tensor:
        """One that nodes compute, as from float16 weights, stays so in the file."""
        return replace(self._graph.current(index), data=self._schedule.program.tensors[index].data)

    def _keep_rows(self, index: int) -> None:
        if kept := self._schedule.kept.get(index):
            keep = in_ring if self._rings and suits_a_ring(kept) else in_queue
            at_rest = self._at_rest[index].take([kept.rows[0]], kept.timeline.axis)
            self._pieces[index].append(keep(self._graph, kept, self._rows(index, tuple(kept.new)), at_rest))

    def _make_whole(self, indices: tuple[int, ...]) -> None:
        for index in indices:
            if index in self._timelines:
                self._graph.substitute(index, self._rows(index, self._timelines[index].every_row))

    def _rows(self, index: int, rows: RowNumbers) -> Tensor:
        """These rows of an original tensor, from as few pieces as will do."""
        if (index, rows) not in self._taken:
            pieces = self._pieces[index]
            pieces = [x for x in pieces if x.places.keys() >= set(rows)][:1] or pieces[::-1]
            groups = groupby(rows, lambda row: next(k for k, x in enumerate(pieces) if row in x.places))
            parts = [x for k, group in groups for x in pieces[k].take(self._graph, list(group))]
            self._taken[index, rows] = joined(self._graph, parts, self._timelines[index].axis)
        return self._taken[index, rows]


def _bias_as_added(step: Step) -> Tensor | None:
    """On its products' scale. How one with another scale is read depends on how many nodes share it."""
    if traits_of(step).computes is not Computes.WEIGHTED_SUM:
        return None
    x, weights, bias = step.inputs
    if not (x and x.quantization and weights and weights.quantization and bias) or bias.data is None:
        return None
    scales = (x.scale * weights.quantization.scales.astype(FLOAT64)).astype(FLOAT32)
    quantization = Quantization(scales, np.zeros(scales.size, INT64))
    return replace(bias, shape=(bias.size,), data=np.ravel(bias.data), quantization=quantization)


def _values_for_zeros(schedule: Schedule) -> dict[int, Array]:
    """Each layer's output for a window of real zeros. All its interior rows are then alike."""
    (x,) = schedule.program.inputs
    values = {x.index: np.full(x.shape, x.zero_point if x.quantization else 0, x.dtype)}
    for step in (stage.step for stage in dict.fromkeys(layer.stage for layer in schedule.layers.values())):
        inputs = [values.get(each.index, each.data) if each else None for each in step.inputs]
        values |= zip((y.index for y in step.outputs), evaluate(step, inputs), strict=True)
    return values
