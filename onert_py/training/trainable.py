"""Parts a program into what is frozen, which runs as it is, and the trainable layers, which run in float.

"Trainable layers" are those that learn, and all that depends on them. They read their weights from state.
"""

from collections.abc import Mapping
from dataclasses import replace

from onert_py.base.arrays import FLOAT32, INT8, INT16, UINT8, Array
from onert_py.compiler.loaded import LoadedModel
from onert_py.errors import OnertError, UnsupportedError
from onert_py.formats.training_files import Rank
from onert_py.graph import ABSENT, Node, Options, Tensor, invented, real_values
from onert_py.graph.program import Problem, Stage
from onert_py.graph.step import State, Step
from onert_py.graph.windows import Window
from onert_py.kernels.step_builder import StageBuilder
from onert_py.ops.copies import view, view_step
from onert_py.ops.elementwise.lookup import unary
from onert_py.ops.elementwise.quantize import dequantize
from onert_py.ops.elementwise.real_functions import quantization_of
from onert_py.ops.fused_activation import UNCLAMPED, FloatClamp, float_range
from onert_py.ops.layers.convolution import convolution_axes
from onert_py.ops.recurrent.weights_and_state import batch_size
from onert_py.ops.registry import operator_traits
from onert_py.ops.training.layers import TrainedLayer, depthwise, layer
from onert_py.ops.training.recurrence import KEPT_PER_UNIT, Recurrence, gru_loop
from onert_py.training.implied_clamps import (
    fuses_clamp,
    gives_final_scores,
    implied_activation,
    with_activation,
)
from onert_py.training.weights import (
    LEARNING_LAYERS,
    Parameter,
    channel_axis,
    learning_channels,
    operand,
    real_constant,
)

NO_GRADIENT = "no gradient passes through it"


def _convolution_window(options: Options, x: Tensor, weights: Tensor, y: Tensor) -> Window:
    """From the options, since a layer with odd scales is configured as several steps."""
    return Window.along(x.shape[0], *convolution_axes(options, x, weights), x.shape[3], y.shape[3])


def dense_layer(rows: int, weights: Tensor, clamp: FloatClamp = UNCLAMPED) -> TrainedLayer:
    channels, depth = weights.shape
    return TrainedLayer(window=Window.dense(rows, depth, channels), channel_count=channels, clamp=clamp)


def _in_float(tensor: Tensor) -> Tensor:
    if tensor.quantization is None or tensor.data is not None:
        return tensor
    return replace(tensor, dtype=FLOAT32, stored_type="FLOAT32", quantization=None)


class TrainableLayers:
    """`ranks` names the layers that learn. `moments` names the states that the optimizer keeps for each."""

    def __init__(self, loaded: LoadedModel, ranks: Mapping[Node, Rank], moments: tuple[str, ...]) -> None:
        self.loaded, self.ranks, self._moments = loaded, ranks, moments
        self.source = source = loaded.main()
        self.ids = source.fresh_ids()
        self._graph = replace(source.subgraph, tensors=tuple(map(_in_float, source.subgraph.tensors)))
        self._before, self._steps = (StageBuilder(self.ids, next(iter(ranks))) for _ in range(2))
        self.frozen, self.stages = self._before.stages, self._steps.stages
        self.features: list[Tensor] = []
        """What the trainable layers read of the frozen part."""
        self.parameters: dict[int, Parameter] = {}
        """By the file's index."""
        self.written: dict[int, Tensor] = {}
        """The trainable layers' float form of each of the file's tensors that it writes."""
        self._read: dict[int, Tensor] = {}
        self.nodes: list[Node] = []
        self.problems: list[Problem] = []
        for stage in source.stages:
            if stage.node in ranks or not self.written.keys().isdisjoint(stage.node.inputs):
                self._take(stage)
            else:
                self.frozen.append(stage)
        self.outputs = [self._real(y) for y in source.outputs]

    @property
    def is_quantized(self) -> bool:
        return any(self.source.tensors[index].quantization for index in self.written)

    def _take(self, stage: Stage) -> None:
        node = self._steps.node = self._before.node = stage.node
        self.nodes.append(node)
        try:
            if any(tensor.is_dynamic for tensor in stage.step.operands):
                raise UnsupportedError("a size depends on data")
            if stage.callees or any(self.source.subgraph.tensors[i].is_variable for i in node.outputs):
                raise UnsupportedError(NO_GRADIENT)
            operands = (self.source.tensors[i] for i in (*node.inputs, *node.outputs) if i != ABSENT)
            if dead := next((x for x in operands if x.has_zero_scale), None):
                raise UnsupportedError(f"tensor {dead.index} has a scale of zero")
            outputs, clamped = tuple(map(_in_float, stage.step.outputs)), self._with_implied_clamp(node)
            if node.op in LEARNING_LAYERS:
                self._layer(stage, clamped.options.fused_activation_function, outputs[0])
            elif operator_traits(clamped.op).converts:
                self._steps.append(view_step(self._real(self.source.tensors[node.inputs[0]]), outputs[0]))
            else:
                inputs = [None if i == ABSENT else self._real(self.source.tensors[i]) for i in node.inputs]
                step = self.loaded.configurer.step(self._graph, clamped, inputs)
                self._steps.append(step)
                outputs = step.outputs
        except OnertError as error:
            reason = str(error) if isinstance(error, UnsupportedError) else NO_GRADIENT
            self.problems.append(Problem(self.source.subgraph, node, reason))
            outputs = tuple(map(_in_float, stage.step.outputs))
        self.written |= {y.index: y for y in outputs}

    def _real(self, tensor: Tensor) -> Tensor:
        if tensor.index in self.written:
            return self.written[tensor.index]
        if tensor.data is not None:
            holds_quantized = tensor.quantization is not None and tensor.dtype in (INT8, UINT8, INT16)
            return (
                self._steps.constant(real_values(tensor.data, tensor.quantization))
                if holds_quantized
                else tensor
            )
        if tensor.index not in self._read:
            self._read[tensor.index] = self._feature(tensor)
        return self._read[tensor.index]

    def _feature(self, tensor: Tensor) -> Tensor:
        if isinstance(tensor, State):
            # The frozen part's results are kept apart from its state.
            copy = invented(tensor.dtype, tensor.shape, index=next(self.ids))
            copy = replace(copy, quantization=tensor.quantization)
            self._before.append(Step(view, None, (tensor,), (copy,)))
            tensor = copy
        self.features.append(tensor)
        if tensor.quantization is None:
            return tensor
        self._steps.append(
            unary(dequantize, quantization_of(tensor), tensor, y := self._steps.tensor(tensor.shape))
        )
        return y

    def _layer(self, stage: Stage, activation: int, y: Tensor) -> None:
        node = stage.node
        x = self._real(self.source.tensors[node.inputs[0]])
        if not (x.size and y.size):
            raise UnsupportedError("it has an empty tensor")
        weights, bias = self._weights_and_bias(node, 1)
        if node.op == "GRU":
            self._gru(stage, x, weights, bias, y)
            return
        clamp = FloatClamp(*float_range(activation))
        if node.op == "FULLY_CONNECTED":
            trained = dense_layer(x.size // weights.shape[1], weights, clamp)
        else:
            groups = 1 if channel_axis(node) else x.shape[3] // weights.shape[3]
            trained = TrainedLayer(
                window=_convolution_window(node.options, x, weights, y),
                groups=groups,
                channel_count=y.shape[3],
                clamp=clamp,
            )
        kernel = depthwise if channel_axis(node) else layer
        self._steps.append(Step(kernel, trained, (x, weights, bias), (y,), stage.step.macs))

    def _with_implied_clamp(self, node: Node) -> Node:
        graph = self.source.subgraph
        if (activation := implied_activation(graph, node)) is None or gives_final_scores(graph, node):
            return node
        return with_activation(node, activation) if fuses_clamp(node) else replace(node, op=activation.name)

    def _gru(self, stage: Stage, x: Tensor, weights: Tensor, bias: Tensor | None, y: Tensor) -> None:
        steps, time_major = self._steps, bool(stage.node.options.time_major)
        rows, units, batch = x.size // x.shape[2], y.shape[2], batch_size(x, time_major)
        from_input = dense_layer(rows, weights)
        terms = steps.run(layer, from_input, (x, weights, bias), (rows, 3 * units), macs=rows * weights.size)
        params = Recurrence(
            batch=batch,
            steps=rows // batch,
            units=units,
            time_major=time_major,
            returns_sequences=y.shape[:2] == x.shape[:2],
        )
        initial = self._real(self.source.tensors[stage.node.inputs[5]])
        inputs = (terms, initial, *self._weights_and_bias(stage.node, 3))
        kept = steps.tensor((rows, units)), steps.tensor((rows, KEPT_PER_UNIT * units))
        steps.append(Step(gru_loop, params, inputs, (y, *kept), macs=3 * rows * units * units))

    def _weights_and_bias(self, node: Node, position: int) -> tuple[Tensor, Tensor | None]:
        weights, bias = self.source.tensors[node.inputs[position]], operand(self.source, node, position + 1)
        if weights.data is None or (bias and bias.data is None):
            raise UnsupportedError("its weights are not constant")
        axis, rank = channel_axis(node), self.ranks.get(node)
        channels = range(0) if rank is None else learning_channels(rank, weights.shape[axis])
        held = self._held(node, position, real_constant(self.source, node, position), axis, channels)
        if bias is None:
            return held, None
        values = real_constant(self.source, node, position + 1).ravel()
        return held, self._held(node, position + 1, values, 0, range(0 if rank is None else bias.size))

    def _held(self, node: Node, position: int, values: Array, axis: int, channels: range) -> Tensor:
        """A constant, or the state of a parameter. Layers that share a tensor train it together."""
        steps, index = self._steps, node.inputs[position]
        if not channels:
            return steps.constant(values)
        if index not in self.parameters:
            part = (*values.shape[:axis], len(channels), *values.shape[axis + 1 :])
            self.parameters[index] = Parameter(
                index=index,
                value=steps.state(f"weights {index}", values.shape, values),
                total=steps.state(f"gradient {index}", part),
                moments=tuple(steps.state(f"{name} {index}", part) for name in self._moments),
                axis=axis,
                channels=channels,
            )
        if (self.parameters[index].axis, self.parameters[index].channels) != (axis, channels):
            raise UnsupportedError("it shares its weights with a layer of another rank")
        return self.parameters[index].value
