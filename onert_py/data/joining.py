"""A front end and the model that it feeds, as one model that takes the signal itself.

A loop runs the front end on one frame after another, so its memory is that of one frame.
"""

import math
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np

from onert_py.base.arrays import FLOAT32, describe
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.model_builder import ModelBuilder
from onert_py.data.fitting import is_regrouping, without_ones
from onert_py.errors import InputError, UnsupportedError
from onert_py.formats import read_model
from onert_py.graph import Tensor
from onert_py.graph.specs import TensorSpec, tensor_spec
from onert_py.limits import Limits
from onert_py.ops.graph_builder import GraphBuilder
from onert_py.ops.number_formats import FLOATS, INDICES, MASK, PCM
from onert_py.sliding.fitting import streaming
from onert_py.sliding.hop import Hop


class Joined(NamedTuple):
    content: bytes
    """The model's file."""
    step: int
    """The steps of the signal from the start of one run's input to that of the next."""
    rate: int | None


class FrameModel(Protocol):
    """What is needed of a `FrontEnd`."""

    content: bytes
    input: TensorSpec
    output: TensorSpec
    hop: int
    rate: int | None
    scales_by_peak: bool

    def rows_for(self, spec: TensorSpec) -> int: ...


def features_of(loaded: LoadedModel) -> Tensor:
    """The input that a front end feeds."""
    main = loaded.model.subgraphs[0]
    if len(main.inputs) != 1:
        raise InputError(f"a front end feeds a model with one input, but this has {len(main.inputs)}")
    return replace(main.tensors[main.inputs[0]], open_axes=())


def join(front_end: FrameModel, loaded: LoadedModel, hop: Hop | None) -> tuple[Joined, tuple[str, ...]]:
    """With a `hop`, a run makes only so many rows of features. The notes say what that saves."""
    features = features_of(loaded)
    spec = tensor_spec(features, {})
    rows, width = front_end.rows_for(spec), math.prod(front_end.output.shape)
    if not is_regrouping((rows, *front_end.output.shape), features.shape):
        takes = describe(features.dtype, features.shape)
        raise InputError(f"{features.name} takes {takes}, which rows of {width} features do not fill")
    if not 1 <= (new_rows := hop.rows if hop else rows) <= rows:
        raise InputError(f"the hop counts rows of features, from 1 to the {rows} that the model takes")
    if new_rows < rows and front_end.scales_by_peak:
        raise InputError(
            "features of clips that are scaled by their peak cannot be kept. normalize=none allows it, but "
            "changes the features of a model that was trained on such clips: they then depend on loudness. "
            "Measure it with eval first, or leave out --hop."
        )
    if hop and hop.time_axis is not None:
        raise InputError("a front end gives its rows in order, so it takes no time axis")

    def behind_the_front_end(content: bytes) -> bytes:
        return _fed(front_end, LoadedModel(content, loaded.limits), new_rows)

    if hop and new_rows < rows:
        by_rows = LoadedModel(_taking_rows(loaded, rows), loaded.limits, roundings=hop.roundings)
        content, _, notes = streaming(by_rows, hop._replace(time_axis=0), behind_the_front_end)
    else:
        content, notes = _fed(front_end, loaded, rows), ()
    return Joined(content, new_rows * front_end.hop, front_end.rate), notes


def _taking_rows(loaded: LoadedModel, rows: int) -> bytes:
    """The model with an input of [rows, features], however its own groups them."""
    graph, features = ModelBuilder(loaded), features_of(loaded)
    by_rows = graph.replace_input(0, features, (rows, features.size // rows))
    graph.substitute(features.index, graph.reshape(by_rows, features.shape))
    for node in graph.original.nodes:
        graph.keep(node)
    return graph.to_bytes()


def _fed(front_end: FrameModel, loaded: LoadedModel, rows: int) -> bytes:
    features = features_of(loaded)
    graph, loop = ModelBuilder(loaded), _Loop(front_end, features, rows, loaded.limits)
    samples = loop.samples(graph)
    graph.substitute(features.index, graph.reshape(loop.run(graph, samples), features.shape))
    for node in graph.original.nodes:
        graph.keep(node)
    graph.set_inputs({"samples": samples})
    return graph.to_bytes()


class _Loop:
    """Its variables are the number of the frame, the features so far, the samples, and their peak."""

    def __init__(self, front_end: FrameModel, features: Tensor, rows: int, limits: Limits) -> None:
        front = read_model(front_end.content, limits)
        if len(front.subgraphs) > 1:
            raise UnsupportedError("a front end with several subgraphs cannot be joined to a model")
        self._front_end, self._front, self._rows = front_end, front.subgraphs[0], rows
        self._features, self._width = features, math.prod(front_end.output.shape)
        self._frame = self._front.tensors[self._front.inputs[0]]
        self._step_size = math.prod(without_ones(self._frame.shape)[1:])
        self._takes_pcm = front_end.input.about.content == "sound" and self._frame.dtype == FLOAT32

    def samples(self, graph: GraphBuilder) -> Tensor:
        size = self._frame.size + (self._rows - 1) * self._front_end.hop * self._step_size
        return graph.tensor(PCM if self._takes_pcm else self._frame, (size,))

    def _variables(self, graph: GraphBuilder) -> list[Tensor]:
        features = graph.tensor(self._features, (self._rows * self._width,))
        peak = [graph.tensor(FLOATS, (1,))] if self._front_end.scales_by_peak else []
        return [graph.tensor(INDICES), features, self.samples(graph), *peak]

    def run(self, graph: ModelBuilder, samples: Tensor) -> Tensor:
        start = [graph.constant(0), _zeros(graph, self._rows * self._width, self._features), samples]
        if self._front_end.scales_by_peak:
            top = graph.add("REDUCE_MAX", samples, [0], keep_dims=True)
            start.append(graph.add("MAXIMUM", graph.real(top), [PCM.scale]))
        condition, body = self._condition(graph), self._body(graph)
        return graph.add_node("WHILE", start, start, cond_subgraph_index=condition, body_subgraph_index=body)[
            1
        ]

    def _condition(self, model: ModelBuilder) -> int:
        variables = self._variables(graph := GraphBuilder(model.configure))
        return model.add_subgraph(graph, variables, [graph.add("LESS", variables[0], self._rows, like=MASK)])

    def _body(self, model: ModelBuilder) -> int:
        graph, frame = GraphBuilder(model.configure), self._frame
        number, features, samples, *peak = variables = self._variables(graph)
        begin = graph.add("MUL", number, [self._front_end.hop * self._step_size])
        x = graph.add("SLICE", samples, begin, [frame.size])
        if self._takes_pcm:
            x = graph.real(x)
        for divisor in peak:
            x = graph.add("DIV", x, divisor)
        row = graph.include(self._front, [graph.reshape(x, frame.shape)])[0]
        row = graph.reshape(self._converted(graph, row), (self._width,))
        filled = graph.add("DYNAMIC_UPDATE_SLICE", features, row, graph.add("MUL", number, [self._width]))
        return model.add_subgraph(graph, variables, [graph.add("ADD", number, 1), filled, samples, *peak])

    def _converted(self, graph: GraphBuilder, row: Tensor) -> Tensor:
        """As the reader does it: floats are real values, and integers with no scale are quantized values."""
        wanted = self._features
        if row.quantization:
            row = graph.add("DEQUANTIZE", row, like=FLOATS)
        if row.dtype == wanted.dtype and not wanted.quantization:
            return row
        return graph.add(
            "QUANTIZE" if row.dtype == FLOAT32 and wanted.quantization else "CAST", row, like=wanted
        )


def _zeros(graph: GraphBuilder, size: int, like: Tensor) -> Tensor:
    return graph.constant(np.full(size, like.zero_point if like.quantization else 0), like)
