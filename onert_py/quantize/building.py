"""Builds the integer model from the float one, its ranges and its rounded weights."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, INT16, INT32, INT64, UINT8, Array, DType
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.model_builder import ModelBuilder, Variable
from onert_py.graph import Options, Tensor, real_values
from onert_py.graph.traits import FixedScale
from onert_py.ops.number_formats import FLOATS, INDICES, have_one_format, plain, quantized
from onert_py.ops.registry import operator_traits
from onert_py.quantize.layers import FloatLayer, layer_of
from onert_py.quantize.loops import FloatValue, OpenModel, float_values
from onert_py.quantize.lstm import GATES, LstmWeights
from onert_py.quantize.ranges import Calibration
from onert_py.quantize.rounding import RoundedWeights
from onert_py.quantize.scales import NARROWEST_RANGE, encoded, encoded_bias, scales_to_hold, spanning
from onert_py.quantize.schemes import LSTM, float_tensors, keeps_scale
from onert_py.quantize.statistics import UNLIMITED, ZERO, Range, extremes_of, union
from onert_py.quantize.tables import Function
from onert_py.quantize.variables import resource_variables
from onert_py.runtimes.stored_node import StoredNode, first_quantization

_HIDDEN, _CELL = 18, 19
# An LSTM's cell holds at least the range in which its tanh moves.
_CELL_POWERS = range(-12, -8)
_BIAS_TYPES = {INT8: INT32, INT16: INT64}
_INT16 = np.iinfo(INT16)


def number_format(dtype: DType, span: Range) -> Tensor:
    if dtype == FLOAT32:
        return FLOATS
    span = span | ZERO if span.width > NARROWEST_RANGE else Range(-1, 1)
    return replace(plain(dtype), quantization=spanning(dtype, *span))


class IntegerModel(ModelBuilder):
    """Each node computes in the type that the calibration gives it, with conversions between types.

    `weights` are by node.
    """

    def __init__(
        self,
        loaded: LoadedModel,
        calibration: Calibration,
        weights: Mapping[int, RoundedWeights],
        lstm_weights: LstmWeights,
        ends: DType = FLOAT32,
    ) -> None:
        super().__init__(loaded)
        self._ranges, self._limits, self._weights = calibration.ranges, calibration.limits, weights
        self._types, self._tables = calibration.types.by_node, calibration.types.tables
        self._lstm_weights, self._ends = lstm_weights, ends
        self._conversions: dict[tuple[int, DType, float, int], Tensor] = {}
        self._shared_weights: dict[RoundedWeights, Tensor] = {}
        self._shared_biases: dict[tuple[RoundedWeights, float, bytes], Tensor] = {}
        self._handles: dict[int, Variable] = {}
        self.layer_inputs: dict[int, Tensor] = {}
        """What each layer reads, by node."""
        own = OpenModel(loaded.model)
        for position, index in enumerate(own.inputs):
            if index in self._ranges and ends != FLOAT32:
                dtype = INT16 if index in calibration.types.wide_inputs else ends
                self.replace_input(position, number_format(dtype, self._ranges[index]))
        for value in float_values(loaded.model):
            self._declare_loop_value(value)
        self._declare_variables(loaded)
        for node in self.original.nodes:
            self._add(StoredNode(self.original, node))
        for index in own.outputs:
            if index in self._ranges:
                self._finish_output(index, ends)

    def _finish_output(self, index: int, ends: DType) -> None:
        y = self.current(index)
        writer = self._writer(index)
        # Joined parts of very unequal ranges are in a wider type on purpose. A detector's stay exact.
        keeps_its_type = writer and (writer.node.is_custom or (keeps_scale(writer) and y.dtype.itemsize > 1))
        if ends == FLOAT32 or not keeps_its_type:
            self.substitute(index, self._in_type(index, ends))

    def _writer(self, index: int) -> StoredNode | None:
        return next((StoredNode(self.original, x) for x in self.original.nodes if index in x.outputs), None)

    def _declare_loop_value(self, value: FloatValue) -> None:
        """A loop carries it as its body computes it, so that it is not rounded twice."""
        writer, span = self._writer(value.source), self._ranges.get(value.holders[0], ZERO)
        dtype = self._types.get(writer.node.index, FLOAT32) if writer else self._ends
        like = number_format(dtype, span)
        if writer and (fixed := _fixed_format(writer, dtype)):
            first = self._ranges.get(value.initial.index, ZERO) if value.initial else ZERO
            if value.initial and value.initial.data is not None:
                first = extremes_of(value.initial.data)
            like = fixed if first | _held_range(fixed) == _held_range(fixed) else like
        for index in value.holders:
            self.replace_input(self.original.inputs.index(index), like)

    def _declare_variables(self, loaded: LoadedModel) -> None:
        for initial, users in resource_variables(loaded):
            span = union(*(self._ranges.get(view.y.index, ZERO) for view in users))
            dtype = self._types.get(users[0].node.index)
            value = self.adopt(initial)
            variable = self.variable(
                initial.name, self.convert(value, number_format(dtype, span)) if dtype else value
            )
            self._handles |= dict.fromkeys((view.node.index for view in users), variable)

    def _add(self, view: StoredNode) -> None:
        node, dtype = view.node, self._types.get(view.node.index)
        if variable := self._handles.get(node.index):
            if view.outputs:
                self.substitute(view.y.index, self.read(variable))
            else:
                self.assign(variable, self._converted(self.current(view[1].index), variable.initial))
        elif self._handles and node.op in ("CALL_ONCE", "VAR_HANDLE"):
            return
        elif view.y.is_variable:
            self._store_state(view)
        elif dtype is None:
            self.keep(node)
        elif dtype == FLOAT32:
            self._add_plain(view, dtype)
        elif layer := layer_of(view):
            self._add_layer(layer, dtype)
        elif table := self._tables.get(node.index):
            self._add_table(table)
        elif node.op == LSTM:
            self._add_lstm(view, dtype)
        elif node.op == "SVDF":
            self._add_svdf(view)
        elif node.op == "CAST":
            self._add_cast(view, dtype)
        elif keeps_scale(view):
            self._add_with_kept_scale(view, dtype)
        else:
            self._add_plain(view, dtype)

    def _add_plain(self, view: StoredNode, dtype: DType) -> None:
        inputs = [self._operand(view, position, dtype) for position in range(len(view.node.inputs))]
        formats = [_fixed_format(view, dtype) or self._format_of(y, dtype) for y in view.outputs]
        self.rebuild(view.node, inputs, formats)

    def _add_table(self, function: Function) -> None:
        y = function.views[-1].y
        x, like = self._in_type(function.source.index, INT8), self._format_of(y, INT8)
        results = function.at(real_values(np.arange(-128, 128), x.quantization), _held_range(like))
        places = self.add("ADD", self.add("CAST", x, like=INDICES), 128)
        table = self.convert(self.constant(results.astype(FLOAT32)), like)
        self._replace(y, self.reshape(self.add("GATHER", table, places), y.shape))

    def _add_cast(self, view: StoredNode, dtype: DType) -> None:
        """Integers are the quantized values of a scale of one. Those that int16 cannot hold stay in float."""
        if view.x.dtype == INT32 and max(map(abs, self._ranges[view.y.index])) > _INT16.max:
            self._add_plain(view, FLOAT32)
            return
        x = self.current(view.x.index)
        if x.dtype == UINT8:
            if not x.quantization:
                x = self.replace_input(self.original.inputs.index(x.index), quantized(UINT8, 1))
            y = self.convert(x, quantized(INT8, 1, -128))
        else:
            if x.dtype == INT32:
                x = self.add("MINIMUM", self.add("MAXIMUM", x, _INT16.min), _INT16.max)
            y = self.add("CAST", x, like=quantized(INT16, 1))
        self._replace(
            view.y, y if y.dtype == dtype == INT8 else self.convert(y, self._format_of(view.y, dtype))
        )

    def _replace(self, old: Tensor, new: Tensor) -> None:
        self.tensors[new.index] = replace(new, name=old.name)
        self.substitute(old.index, new)

    def _add_with_kept_scale(self, view: StoredNode, dtype: DType) -> None:
        """All its real operands have one format: its inputs', if they agree and it holds the constants."""
        span = union(*(self._ranges.get(y.index, ZERO) for y in view.outputs))
        floats = float_tensors(view.inputs)
        computed = [self.current(x.index) for x in floats if x.data is None]
        constants = [extremes_of(x.data).within(span) for x in floats if x.data is not None]
        like = number_format(dtype, span)
        if computed and all(x.dtype == dtype and have_one_format(x, computed[0]) for x in computed):
            held = _held_range(computed[0])
            like = computed[0] if all(each | held == held for each in constants) else like
        elif len(computed) == 1 and not constants:
            like = self._in_type(floats[0].index, dtype)
        inputs = [
            self._converted(self._current_or_state(view[i], dtype), like)
            if view[i] in floats
            else self._operand(view, i, dtype)
            for i in range(len(view.node.inputs))
        ]
        self.rebuild(view.node, inputs, [like if y.dtype == FLOAT32 else y for y in view.outputs])

    def _add_layer(self, layer: FloatLayer, dtype: DType) -> None:
        view, rounded = layer.view, self._weights[layer.view.node.index]
        x = self.layer_inputs[view.node.index] = self._in_type(view.x.index, dtype)
        inputs: list[Tensor | None] = [view[position] for position in range(layer.bias_position)]
        inputs[view.node.inputs.index(view.x.index)] = x
        if rounded not in self._shared_weights:
            values = layer.as_stored(rounded.values)
            like = quantized(INT8, rounded.scales, 0, layer.channel_axis)
            like = replace(like, name=f"w{view.node.index}", stored_type=f"INT{rounded.bits}")
            self._shared_weights[rounded] = self.adopt(replace(like, shape=values.shape, data=values))
        weights = inputs[layer.weights_position] = self._shared_weights[rounded]
        if (key := (rounded, x.scale, layer.bias.tobytes())) not in self._shared_biases:
            bias = layer.bias + rounded.bias_change
            self._shared_biases[key] = self._bias(bias, f"b{view.node.index}", x, weights, _BIAS_TYPES[dtype])
        node = replace(view.node, options=Options({**view.options.given, "quantized_bias_type": 0}))
        self.rebuild(node, [*inputs, self._shared_biases[key]], [self._format_of(view.y, dtype)])

    def _matrix(
        self, old: Tensor, dtype: DType, least_scale: float = 0, rounded: RoundedWeights | None = None
    ) -> Tensor:
        """Weights with one scale. Each is rounded by itself, unless `rounded` has a scale that suits."""
        assert old.data is not None
        like = replace(quantized(dtype, rounded.scales[0] if rounded else 1), shape=old.shape, name=old.name)
        if rounded and like.scale >= least_scale:
            return self.adopt(replace(like, data=rounded.values))
        return self.adopt(encoded(like, old.data, least_scale))

    def _bias(self, values: Array, name: str, x: Tensor, weights: Tensor, dtype: DType) -> Tensor:
        return self.adopt(
            encoded_bias(replace(plain(dtype), shape=values.shape, name=name), values, x, weights)
        )

    def _add_svdf(self, view: StoredNode) -> None:
        """Its state and its time weights are int16, and their products must sum within int32."""
        x, time_weights = self._in_type(view.x.index, INT8), view[2].data
        assert time_weights is not None
        state = self._variable_tensor(view[4], self._format_of(view[4], INT16))
        by_unit = np.abs(time_weights).reshape(view.y.shape[-1], -1).sum(axis=1)
        bias = np.zeros_like(by_unit) if view[3].data is None else view[3].data
        least = scales_to_hold(INT32, np.abs(bias) + by_unit * _held_range(state).high, state).max()
        time = self._matrix(view[2], INT16, least)
        inputs = [
            x,
            self._matrix(view[1], INT8),
            time,
            self._bias(bias, view[3].name, state, time, INT32),
            state,
        ]
        self.rebuild(view.node, inputs, [self._format_of(view.y, INT8)])

    def _add_lstm(self, view: StoredNode, dtype: DType) -> None:
        """The integer kernel takes one scale for each matrix, and a power of two for the cell."""
        x, y = self._in_type(view.x.index, dtype), self._format_of(view.y, dtype)
        inputs: list[Tensor | None] = [x, *(None for _ in range(23))]
        for from_input, from_state, bias in GATES:
            values = view[bias].data
            assert values is not None
            first, second = (self._lstm_weights[view.node.index, i] for i in (from_input, from_state))
            values = values + first.bias_change + second.bias_change
            least = scales_to_hold(INT32, values, x).max()
            weights = inputs[from_input] = self._matrix(view[from_input], INT8, least, first)
            inputs[from_state] = self._matrix(view[from_state], INT8, rounded=second)
            inputs[bias] = self._bias(values, view[bias].name, x, weights, _BIAS_TYPES[dtype])
        # Only the cell's last value of each sample was seen.
        peak = 2 * max(map(abs, self._ranges[view[_CELL].index]))
        power = next((power for power in _CELL_POWERS if math.ldexp(32767, power) >= peak), _CELL_POWERS[-1])
        for position, like in ((_HIDDEN, y), (_CELL, quantized(INT16, 2.0**power))):
            inputs[position] = self._variable_tensor(view[position], like)
        gates = [self.tensor(like, (0,)).index for like in (*[quantized(INT16, 2**-12)] * 4, y)]
        self.rebuild(replace(view.node, intermediates=tuple(gates)), inputs, [y])

    def _store_state(self, view: StoredNode) -> None:
        """The last node of an unrolled recurrent layer writes its state to a variable tensor."""
        variable = self.current(view.y.index)
        inputs = self.rewired(view.node).inputs[1:]
        value = self.current(view[0].index)
        if view[0].dtype == FLOAT32:
            value = self._converted(value, variable)
        self.nodes.append(replace(view.node, inputs=(value.index, *inputs), outputs=(variable.index,)))

    def _variable_tensor(self, old: Tensor, like: Tensor) -> Tensor:
        new = self.adopt(replace(self.tensor(like, old.shape, old.name), is_variable=True))
        self.substitute(old.index, new)
        return new

    def _current_or_state(self, x: Tensor, dtype: DType) -> Tensor:
        """What stands for a tensor. A variable one takes the type of its first reader."""
        current = self.current(x.index)
        if x.is_variable and current.index == x.index:
            return self._variable_tensor(x, self._format_of(x, dtype))
        return current

    def _operand(self, view: StoredNode, position: int, dtype: DType) -> Tensor | None:
        x = view[position]
        if not view.has(position) or x.dtype != FLOAT32:
            return self.current(x.index) if view.has(position) else None
        if x.data is None:
            return self._in_type(x.index, dtype)
        span = extremes_of(x.data).within(self._limits.get((view.node.index, position), UNLIMITED) | ZERO)
        if view.op in ("EQUAL", "NOT_EQUAL") and dtype != FLOAT32 and view[1 - position].data is None:
            # A mask's value stays equal to the padding only if both are rounded alike.
            other = self._in_type(view[1 - position].index, dtype)
            if span | _held_range(other) == _held_range(other):
                return self._converted(x, other)
        is_slope = view.op == "PRELU" and position == 1 and dtype != FLOAT32
        return self._converted(x, number_format(INT8 if is_slope else dtype, span))

    def _format_of(self, y: Tensor, dtype: DType) -> Tensor:
        return number_format(dtype, self._ranges.get(y.index, ZERO)) if y.dtype == FLOAT32 else y

    def _in_type(self, index: int, dtype: DType) -> Tensor:
        old = self.original.tensors[index]
        x = self._current_or_state(old, dtype)
        if x.dtype == dtype:
            return x
        if old.data is not None:
            return self._converted(x, number_format(dtype, extremes_of(old.data)))
        return self._converted(x, self._format_of(old, dtype))

    def _converted(self, x: Tensor, like: Tensor) -> Tensor:
        key = (x.index, like.dtype, *first_quantization(like))
        if key not in self._conversions:
            self._conversions[key] = self.convert(x, like)
        return self._conversions[key]


def _fixed_format(view: StoredNode, dtype: DType) -> Tensor | None:
    """The one that the node's kernel gives its output, whatever the range."""
    scale = operator_traits(view.op).scale
    fixed = scale.quantization(dtype) if isinstance(scale, FixedScale) else None
    return replace(plain(dtype), quantization=fixed) if fixed else None


def _held_range(x: Tensor) -> Range:
    """With a step to spare at each end."""
    ends = np.array([np.iinfo(x.dtype).min - 1, np.iinfo(x.dtype).max + 1])
    return Range(*real_values(ends, x.quantization).tolist())
