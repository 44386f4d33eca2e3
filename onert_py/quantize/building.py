"""Builds the integer model from the float one, its ranges and its rounded weights."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from operator import or_

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, INT16, INT32, INT64, DType
from onert_py.compiler.loaded import LoadedModel
from onert_py.compiler.model_builder import ModelBuilder, Variable
from onert_py.graph import Node, Options, Quantization, Tensor, real_values
from onert_py.graph.traits import FixedScale
from onert_py.ops.number_formats import FLOATS, INDICES, have_one_format, plain, quantized
from onert_py.ops.registry import operator_traits
from onert_py.quantize.layers import FloatLayer, layer_of
from onert_py.quantize.ranges import Calibration, keeps_scale
from onert_py.quantize.rounding import RoundedWeights
from onert_py.quantize.scales import NARROWEST_RANGE, encoded, encoded_bias, scales_to_hold, spanning
from onert_py.quantize.schemes import LSTM
from onert_py.quantize.statistics import UNLIMITED, ZERO, Range
from onert_py.quantize.variables import resource_variables
from onert_py.runtimes.stored_node import StoredNode

_HIDDEN, _CELL = 18, 19
# An LSTM's cell holds at least the range in which its tanh moves.
_CELL_POWERS = range(-12, -8)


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
        ends: DType = FLOAT32,
    ) -> None:
        super().__init__(loaded)
        self._ranges, self._limits, self._types = calibration.ranges, calibration.limits, calibration.types
        self._weights, self._tables = weights, calibration.tables
        self._conversions: dict[tuple[object, ...], Tensor] = {}
        self._layer_constants: dict[tuple[object, ...], Tensor] = {}
        self._handles: dict[int, Variable] = {}
        self.layer_inputs: dict[int, Tensor] = {}
        """What each layer reads, by node."""
        for position, index in enumerate(self.original.inputs):
            if index in self._ranges and ends != FLOAT32:
                dtype = INT16 if index in calibration.wide_inputs else ends
                self.replace_input(position, number_format(dtype, self._ranges[index]))
        self._declare_variables(loaded)
        for node in self.original.nodes:
            self._add(StoredNode(self.original, node))
        for index in self.original.outputs:
            if index in self._ranges:
                self._finish_output(index, ends)

    def _finish_output(self, index: int, ends: DType) -> None:
        y = self.current(index)
        writer = next((StoredNode(self.original, x) for x in self.original.nodes if index in x.outputs), None)
        # Joined parts of very unequal ranges are in a wider type on purpose. A detector's stay exact.
        is_meant = writer and (writer.node.is_custom or (keeps_scale(writer) and y.dtype.itemsize > 1))
        if ends == FLOAT32 or not is_meant:
            self.substitute(index, self._in_type(index, ends))

    def _declare_variables(self, loaded: LoadedModel) -> None:
        for initial, users in resource_variables(loaded):
            span = reduce(or_, (self._ranges.get(view.y.index, ZERO) for view in users))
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
            self._store(view)
        elif dtype is None:
            self.keep(node)
        elif dtype == FLOAT32:
            self._add_plain(view, dtype)
        elif layer := layer_of(view):
            self._add_layer(layer, dtype)
        elif node.index in self._tables:
            self._add_table(view)
        elif node.op == LSTM:
            self._add_lstm(view, dtype)
        elif keeps_scale(view):
            self._add_mover(view, dtype)
        else:
            self._add_plain(view, dtype)

    def _add_plain(self, view: StoredNode, dtype: DType) -> None:
        inputs = [self._operand(view, position, dtype) for position in range(len(view.node.inputs))]
        scale = operator_traits(view.op).scale
        fixed = scale.quantization(dtype) if isinstance(scale, FixedScale) else None
        formats = [
            replace(plain(dtype), quantization=fixed) if fixed else self._own(y, dtype) for y in view.outputs
        ]
        self.rebuild(view.node, inputs, formats)

    def _add_table(self, view: StoredNode) -> None:
        x, like = self._in_type(view.x.index, INT8), self._own(view.y, INT8)
        every = self.real(self.constant(np.arange(-128, 128), x))
        # Below zero, where a root or a logarithm has no value, an input is only a rounding away from it.
        every = self.add("RELU", every) if view.op in ("LOG", "SQRT") else every
        table = self.convert(self.copy(view.node, [every], [FLOATS])[0], like)
        places = self.add("ADD", self.add("CAST", x, like=INDICES), 128)
        results = self.add("GATHER", table, places)
        self.tensors[results.index] = replace(results, name=view.y.name)
        self.substitute(view.y.index, results)

    def _add_mover(self, view: StoredNode, dtype: DType) -> None:
        """All its real operands have one format: its inputs', if they agree and it holds the constants."""
        span = reduce(or_, (self._ranges.get(y.index, ZERO) for y in view.outputs))
        floats = [x for x in view.inputs if x.dtype == FLOAT32]
        computed = [self.current(x.index) for x in floats if x.data is None]
        constants = [_extremes(x).within(span) for x in floats if x.data is not None]
        like = number_format(dtype, span)
        if computed and all(x.dtype == dtype and have_one_format(x, computed[0]) for x in computed):
            held = _held_range(computed[0])
            like = computed[0] if all(each | held == held for each in constants) else like
        elif len(computed) == 1 and not constants:
            like = self._in_type(next(x.index for x in floats), dtype)
        inputs = [
            self._converted(self._state(x, dtype), like)
            if x.dtype == FLOAT32
            else self._operand(view, i, dtype)
            for i, x in enumerate(map(view.__getitem__, range(len(view.node.inputs))))
        ]
        self.rebuild(view.node, inputs, [like if y.dtype == FLOAT32 else y for y in view.outputs])

    def _add_layer(self, layer: FloatLayer, dtype: DType) -> None:
        view, rounded = layer.view, self._weights[layer.view.node.index]
        x = self.layer_inputs[view.node.index] = self._in_type(view.x.index, dtype)
        inputs: list[Tensor | None] = [view[position] for position in range(layer.bias_position)]
        inputs[view.node.inputs.index(view.x.index)] = x
        if (id(rounded),) not in self._layer_constants:
            like = quantized(INT8, rounded.scales, 0, layer.channel_axis)
            like = replace(like, stored_type=f"INT{rounded.bits}")
            self._layer_constants[id(rounded),] = self._renamed(
                layer.as_stored(rounded.values), like, f"w{view.node.index}"
            )
        weights = inputs[layer.weights_position] = self._layer_constants[id(rounded),]
        if (key := (id(rounded), x.scale, layer.bias.tobytes())) not in self._layer_constants:
            like = replace(
                plain(INT64 if dtype == INT16 else INT32), shape=(layer.channels,), name=f"b{view.node.index}"
            )
            self._layer_constants[key] = self.adopt(
                encoded_bias(like, layer.bias + rounded.bias_change, x, weights)
            )
        options = Options({**view.options.given, "quantized_bias_type": 0})
        node = replace(view.node, options=options)
        self.rebuild(node, [*inputs, self._layer_constants[key]], [self._own(view.y, dtype)])

    def _renamed(self, values: np.ndarray, like: Tensor, name: str) -> Tensor:
        return self.adopt(replace(like, name=name, shape=values.shape, data=values))

    def _add_lstm(self, view: StoredNode, dtype: DType) -> None:
        """The integer kernel takes one scale for each matrix, and a power of two for the cell."""
        x, y = self._in_type(view.x.index, dtype), self._own(view.y, dtype)
        inputs: list[Tensor | None] = [x, *(None for _ in range(23))]
        for each in operator_traits(view.op).weights:
            if (values := view[each.position].data) is None:
                continue
            bias = view[each.bias] if each.bias else None
            least = 0.0 if bias is None or bias.data is None else scales_to_hold(INT32, bias.data, x).max()
            like = replace(quantized(INT8, 1), shape=values.shape, name=view[each.position].name)
            weights = inputs[each.position] = self.adopt(encoded(like, values, least))
            if each.bias and bias and bias.data is not None:
                like = replace(plain(INT64 if dtype == INT16 else INT32), shape=bias.shape, name=bias.name)
                inputs[each.bias] = self.adopt(encoded_bias(like, bias.data, x, weights))
        # Only the cell's last value of each sample was seen.
        peak = 2 * max(map(abs, self._ranges[view[_CELL].index]))
        power = next((power for power in _CELL_POWERS if math.ldexp(32767, power) >= peak), _CELL_POWERS[-1])
        for position, like in ((_HIDDEN, y), (_CELL, quantized(INT16, 2.0**power))):
            inputs[position] = self._variable_tensor(view[position], like)
        gates = [self.tensor(like, (0,)).index for like in (*[quantized(INT16, 2**-12)] * 4, y)]
        self.rebuild(replace(view.node, intermediates=tuple(gates)), inputs, [y])

    def _store(self, view: StoredNode) -> None:
        """The last node of an unrolled recurrent layer writes its state to a variable tensor."""
        variable = self.current(view.y.index)
        inputs = self.rewired(view.node).inputs[1:]
        value = self.current(view[0].index)
        if view[0].dtype == FLOAT32:
            value = self._converted(value, variable)
        self.nodes.append(
            Node(
                index=0,
                op=view.op,
                inputs=(value.index, *inputs),
                outputs=(variable.index,),
                options=view.options,
            )
        )

    def _variable_tensor(self, old: Tensor, like: Tensor) -> Tensor:
        new = self.adopt(replace(self.tensor(like, old.shape, old.name), is_variable=True))
        self.substitute(old.index, new)
        return new

    def _state(self, x: Tensor, dtype: DType) -> Tensor:
        """What stands for a tensor. A variable one takes the type of its first reader."""
        current = self.current(x.index)
        if x.is_variable and current.index == x.index:
            return self._variable_tensor(x, self._own(x, dtype))
        return current

    def _operand(self, view: StoredNode, position: int, dtype: DType) -> Tensor | None:
        x = view[position]
        if not view.has(position) or x.dtype != FLOAT32:
            return self.current(x.index) if view.has(position) else None
        if x.data is None:
            return self._in_type(x.index, dtype)
        span = _extremes(x).within(self._limits.get((view.node.index, position), UNLIMITED) | ZERO)
        is_slope = view.op == "PRELU" and position == 1 and dtype != FLOAT32
        return self._converted(x, number_format(INT8 if is_slope else dtype, span))

    def _own(self, y: Tensor, dtype: DType) -> Tensor:
        return number_format(dtype, self._ranges.get(y.index, ZERO)) if y.dtype == FLOAT32 else y

    def _in_type(self, index: int, dtype: DType) -> Tensor:
        old = self.original.tensors[index]
        x = self._state(old, dtype)
        if x.dtype == dtype:
            return x
        if old.data is not None:
            return self._converted(x, number_format(dtype, _extremes(old)))
        return self._converted(x, self._own(old, dtype))

    def _converted(self, x: Tensor, like: Tensor) -> Tensor:
        key = (x.index, like.dtype, *((like.scale, like.zero_point) if like.quantization else ()))
        if key not in self._conversions:
            self._conversions[key] = self.convert(x, like)
        return self._conversions[key]


def _extremes(constant: Tensor) -> Range:
    assert constant.data is not None
    largest = np.finfo(FLOAT32).max / 2
    values = np.clip(np.nan_to_num(constant.data), -largest, largest)
    return Range(float(values.min(initial=0)), float(values.max(initial=0)))


def _held_range(x: Tensor) -> Range:
    quantization: Quantization | None = x.quantization
    ends = np.array([np.iinfo(x.dtype).min - 1, np.iinfo(x.dtype).max + 1])
    return Range(*real_values(ends, quantization).tolist())
