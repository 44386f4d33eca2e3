"""A front end and the model that it feeds, as one model that takes the signal itself.

A loop runs the front end on one frame after another, so its memory is that of one frame.
"""

import io
import math
import zipfile
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import BOOL, FLOAT32, INT16, INT32, OPAQUE, describe
from onert_py.data.fitting import is_regrouping, without_ones
from onert_py.data.front_ends.building import PCM, GraphBuilder, Operand
from onert_py.data.streams import FrontEnd, require_settings
from onert_py.errors import InputError, UnsupportedError
from onert_py.formats import read_model
from onert_py.formats.metadata import self_description
from onert_py.formats.writer import serialize
from onert_py.graph import Subgraph, Tensor
from onert_py.graph.specs import main_signature, tensor_spec
from onert_py.limits import Limits

_INPUT_NAME = "samples"


class Joined(NamedTuple):
    content: bytes
    """The model's file."""
    step: int
    """The steps of the signal from the start of one run's input to that of the next."""
    rate: int | None


def join(front_end: FrontEnd, content: bytes, hop: int | None, limits: Limits) -> Joined:
    """With a `hop`, a run makes only so many rows of features, and keeps the earlier ones as state."""
    model = read_model(content, limits)
    main, first_new = model.subgraphs[0], len(model.subgraphs)
    if len(main.inputs) != 1:
        raise InputError(f"a front end feeds a model with one input, but this has {len(main.inputs)}")
    features = replace(main.tensors[main.inputs[0]], open_axes=())
    spec = tensor_spec(features, {})
    require_settings(front_end, spec)
    front_end = front_end.suited_to(spec)
    rows, width = front_end.rows_for(spec), math.prod(front_end.output.shape)
    if not is_regrouping((rows, *front_end.output.shape), features.shape):
        takes = describe(features.dtype, features.shape)
        raise InputError(f"{features.name} takes {takes}, which rows of {width} features do not fill")
    if not 1 <= (new_rows := hop or rows) <= rows:
        raise InputError(f"the hop counts rows of features, from 1 to the {rows} that the model takes")
    if new_rows < rows and front_end.scales_by_peak:
        raise InputError(
            "features of clips that are scaled by their peak cannot be kept. Pass normalize=none."
        )

    graph = GraphBuilder(main)
    graph.tensors[features.index] = features
    loop = _Loop(front_end, features, new_rows, limits)
    samples = loop.samples(graph)
    row_values = loop.run(graph, samples, first_new)
    subgraphs = [*model.subgraphs[1:], loop.condition(first_new), loop.body(first_new + 1)]
    if new_rows < rows:
        row_values = _after_earlier_rows(graph, row_values, features, first_new + 2)
        subgraphs.append(_first_history(features, row_values.size - new_rows * width, first_new + 2))
    graph.add("RESHAPE", [row_values, np.array(features.shape, INT32)], [features])
    graph.take_nodes_of(main)

    names = main_signature(model)
    joined = replace(
        model,
        subgraphs=(graph.subgraph([samples], [main.tensors[index] for index in main.outputs]), *subgraphs),
        signatures=(replace(names, inputs={_INPUT_NAME: samples.index}),) if names.key else (),
        metadata={},
    )
    labels = next((about.labels for about in self_description(content, model)[1] if about.labels), ())
    return Joined(_with_labels(serialize(joined), labels), new_rows * front_end.hop, front_end.rate)


class _Loop:
    """Its variables are the number of the frame, the features so far, the samples, and their peak."""

    def __init__(self, front_end: FrontEnd, features: Tensor, rows: int, limits: Limits) -> None:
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
        if self._takes_pcm:
            return graph.tensor(INT16, (size,), _INPUT_NAME, PCM)
        return graph.tensor(self._frame.dtype, (size,), _INPUT_NAME, self._frame.quantization)

    def _variables(self, graph: GraphBuilder) -> list[Tensor]:
        shape = (self._rows * self._width,)
        features = graph.tensor(self._features.dtype, shape, quantization=self._features.quantization)
        peak = [graph.tensor(FLOAT32, (1,))] if self._front_end.scales_by_peak else []
        return [graph.tensor(INT32, ()), features, self.samples(graph), *peak]

    def run(self, graph: GraphBuilder, samples: Tensor, condition: int) -> Tensor:
        results, peak = self._variables(graph), []
        if self._front_end.scales_by_peak:
            graph.add(
                "REDUCE_MAX",
                [samples, np.zeros(1, INT32)],
                [top := graph.like(samples, (1,))],
                keep_dims=True,
            )
            peak = [graph.op("MAXIMUM", graph.op("DEQUANTIZE", top, dtype=FLOAT32), PCM.scales)]
        start: list[Operand] = [np.int32(0), graph.zeros_like(results[1]), samples, *peak]
        graph.add("WHILE", start, results, cond_subgraph_index=condition, body_subgraph_index=condition + 1)
        return results[1]

    def condition(self, index: int) -> Subgraph:
        variables = self._variables(graph := GraphBuilder())
        goes_on = graph.op("LESS", variables[0], np.int32(self._rows), dtype=BOOL)
        return graph.subgraph(variables, [goes_on], index)

    def body(self, index: int) -> Subgraph:
        graph, frame = GraphBuilder(self._front), self._frame
        number, features, samples, *peak = variables = self._variables(graph)

        def offset(step: int) -> Tensor:
            return graph.op("MUL", number, np.array([step], INT32), shape=(1,))

        x = graph.like(samples, (frame.size,))
        begin = offset(self._front_end.hop * self._step_size)
        graph.add("SLICE", [samples, begin, np.array(x.shape, INT32)], [x])
        if self._takes_pcm:
            x = graph.op("DEQUANTIZE", x, dtype=FLOAT32)
        for divisor in peak:
            x = graph.op("DIV", x, divisor)
        graph.add("RESHAPE", [x, np.array(frame.shape, INT32)], [frame])
        graph.take_nodes_of(self._front)
        row = graph.reshaped(self._converted(graph, graph.tensors[self._front.outputs[0]]), (self._width,))
        graph.add(
            "DYNAMIC_UPDATE_SLICE", [features, row, offset(self._width)], [filled := graph.like(features)]
        )
        return graph.subgraph(
            variables, [graph.op("ADD", number, np.int32(1)), filled, samples, *peak], index
        )

    def _converted(self, graph: GraphBuilder, row: Tensor) -> Tensor:
        """As the reader does it: floats are real values, and integers with no scale are quantized values."""
        wanted = self._features
        if row.quantization:
            row = graph.op("DEQUANTIZE", row, dtype=FLOAT32)
        if row.dtype == wanted.dtype and not wanted.quantization:
            return row
        op = "QUANTIZE" if row.dtype == FLOAT32 and wanted.quantization else "CAST"
        graph.add(op, [row], [converted := graph.like(wanted, row.shape)])
        return converted


def _handle(graph: GraphBuilder) -> Tensor:
    handle = graph.tensor(OPAQUE, ())
    graph.tensors[handle.index] = replace(handle, stored_type="RESOURCE")
    graph.add("VAR_HANDLE", [], [handle], shared_name="front end/features")
    return handle


def _after_earlier_rows(graph: GraphBuilder, new: Tensor, features: Tensor, initializer: int) -> Tensor:
    earlier, kept = (graph.like(features, (features.size - new.size,)) for _ in range(2))
    graph.add("CALL_ONCE", [], [], init_subgraph_index=initializer)
    graph.add("READ_VARIABLE", [handle := _handle(graph)], [earlier])
    graph.add("CONCATENATION", [earlier, new], [every := graph.like(features, (features.size,))])
    graph.add("SLICE", [every, np.array(new.shape, INT32), np.array(kept.shape, INT32)], [kept])
    graph.add("ASSIGN_VARIABLE", [handle, kept], [])
    return every


def _first_history(features: Tensor, size: int, index: int) -> Subgraph:
    graph = GraphBuilder()
    graph.add("ASSIGN_VARIABLE", [_handle(graph), graph.zeros_like(replace(features, shape=(size,)))], [])
    return graph.subgraph([], [], index)


def _with_labels(content: bytes, labels: tuple[str, ...]) -> bytes:
    file = io.BytesIO(content)
    if labels:
        with zipfile.ZipFile(file, "a") as archive:
            archive.writestr(zipfile.ZipInfo("labels.txt"), "\n".join(labels))
    return file.getvalue()
