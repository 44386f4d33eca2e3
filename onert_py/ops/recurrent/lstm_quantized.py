"""An LSTM layer with integer activations and a 16-bit cell.

The arithmetic is TFLM's. Coupled gates, peepholes, layer norm and projection, which only LiteRT has,
are LiteRT's steps added to it.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import FLOAT32, INT16, INT32, INT64, Array, DType
from onert_py.base.fixedpoint import (
    Multiplier,
    inverse_sqrt,
    requantize,
    rounding_shift_right,
    saturate,
    wrap_int32,
)
from onert_py.base.records import record
from onert_py.errors import UnsupportedError
from onert_py.graph import Activation, Quantization, Tensor
from onert_py.kernel_data import FullyConnectedParams
from onert_py.ops.elementwise.sigmoid_int16 import logistic_int16, tanh_int16
from onert_py.ops.layers.fully_connected import dense_quant, fully_connected_quantized
from onert_py.ops.layers.weighted_sums import WeightMatrix, integer_matrix
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.recurrent.lstm_operands import CELL_GATE, FORGET_GATE, INPUT_GATE, OUTPUT_GATE, LstmOperands
from onert_py.ops.recurrent.weights_and_state import for_all_steps, time_first, value_of

# A gate is in Q3.12 before its activation, and in Q0.15 after.
_GATE_BITS, _UNIT_BITS = 12, 15
_HIDDEN_INTERMEDIATE = 4


class Dense(NamedTuple):
    """A quantized dense layer inside the LSTM."""

    params: FullyConnectedParams
    rows: Array
    bias: Array | None
    matrix: WeightMatrix
    output_type: DType
    stored_type: str
    """That of its weights in the file."""

    def apply(self, x: Array) -> Array:
        out = np.empty((len(x), len(self.rows)), self.output_type)
        fully_connected_quantized(self.params, x, self.matrix, out)
        return out


class CellUpdate(NamedTuple):
    """How the gates, in Q0.15, change the cell and give the output."""

    to_cell: Multiplier
    clip: tuple[int, int]
    tanh_multiplier: int
    tanh_shift: int
    to_output: Multiplier
    output_zero_point: int

    def next_cell(self, cell: Array, input_gate: Array, forget_gate: Array, candidate: Array) -> Array:
        kept = saturate(requantize(forget_gate * cell, 1 << 30, 1 - _UNIT_BITS), INT16)
        added = saturate(self.to_cell(input_gate * candidate), INT16)
        return np.asarray(np.clip(kept.astype(INT32) + added, *self.clip))

    def output(self, cell: Array, output_gate: Array, dtype: DType) -> Array:
        squashed = tanh_int16(cell, self.tanh_multiplier, self.tanh_shift)
        return saturate(self.to_output(squashed * output_gate) + self.output_zero_point, dtype)


class Peephole(NamedTuple):
    weights: Array
    to_gate: Multiplier


class LayerNorm(NamedTuple):
    weights: Array
    bias: Array
    to_gate: Multiplier
    least_variance: int


@record(eq=True, kw_only=True)
class QuantizedLstm:
    """The dense layers give all four gates side by side."""

    from_input: Dense
    from_hidden: Dense
    peepholes: dict[int, Peephole]
    layer_norms: dict[int, LayerNorm]
    update: CellUpdate
    projection: Dense | None
    is_coupled: bool
    time_major: bool


def quantized_lstm(node: NodeView, operands: LstmOperands, time_major: bool) -> QuantizedLstm:
    options, hidden, cell = node.options, operands.hidden, operands.cell
    if options.fused_activation_function != Activation.TANH:
        raise UnsupportedError("a quantized LSTM needs the activation TANH")
    gates = [_gate_format(node, operands, gate) for gate in range(4)]
    # Layer norm adds the biases itself.
    biases = () if operands.layer_norm_weights else operands.biases
    unprojected = _unprojected_format(node, hidden) if operands.projection else hidden
    return QuantizedLstm(
        from_input=stacked_dense(
            operands.x, operands.input_weights, biases, gates, node.has_float32_products
        ),
        from_hidden=stacked_dense(hidden, operands.recurrent_weights, (), gates, node.has_float32_products),
        peepholes={
            gate: Peephole(
                value_of(weights), Multiplier.from_real(cell.scale * weights.scale / gates[gate].scale)
            )
            for gate, weights in zip(
                (INPUT_GATE, FORGET_GATE, OUTPUT_GATE), operands.peephole_weights, strict=False
            )
        },
        layer_norms={
            gate: _layer_norm(weights, operands.biases[gate])
            for gate, weights in enumerate(operands.layer_norm_weights)
        },
        update=cell_update(cell, unprojected, options.cell_clip),
        projection=_projection(operands, unprojected, options.proj_clip),
        is_coupled=operands.is_coupled,
        time_major=time_major,
    )


def stacked_dense(
    x: Tensor,
    weights: Sequence[Tensor],
    biases: Sequence[Tensor],
    outputs: Sequence[Tensor],
    float32_products: bool = False,
) -> Dense:
    """One layer that gives the outputs of several, which differ only in their weights and scales."""
    parts = [
        dense_quant(x, part, y, wide=x.dtype == INT16, float32_product=float32_products, bias=bias)
        for part, y, bias in zip_longest(weights, outputs, biases)
    ]
    params = replace(
        parts[0],
        is_channel_wise_quant=True,
        saturates=any(part.saturates for part in parts),
        weights_scales=np.hstack([part.weights_scales for part in parts]),
        per_channel_output_multiplier=np.hstack([part.per_channel_output_multiplier for part in parts]),
        per_channel_output_shift=np.hstack([part.per_channel_output_shift for part in parts]),
        per_channel_weights_offset=np.hstack([part.per_channel_weights_offset for part in parts]),
    )
    rows = np.vstack([value_of(part) for part in weights])
    bias = np.hstack([value_of(part) for part in biases]) if biases else None
    matrix = integer_matrix(params, rows, bias, x.dtype)
    return Dense(params, rows, bias, matrix, outputs[0].dtype, weights[0].stored_type)


def cell_update(cell: Tensor, output: Tensor, cell_clip: float) -> CellUpdate:
    require(2.0**-30 <= cell.scale <= 1, f"its cell state cannot have the scale {cell.scale:g}")
    # Like TFLM's, the tanh takes the cell's scale for the nearest power of two.
    excess_bits = round(math.log2(cell.scale)) + _GATE_BITS
    limit = int(min(cell_clip / cell.scale, 32767)) if cell_clip > 0 else None
    return CellUpdate(
        to_cell=Multiplier.from_real(2.0 ** (-2 * _UNIT_BITS) / cell.scale),
        clip=(-32768, 32767) if limit is None else (-limit, limit),
        tanh_multiplier=3 << max(excess_bits, 0),
        tanh_shift=max(-excess_bits, 0),
        to_output=Multiplier.from_real(2.0 ** (-2 * _UNIT_BITS) / output.scale),
        output_zero_point=output.zero_point,
    )


def in_gate_format(tensor: Tensor, scale: float = 2.0**-_GATE_BITS) -> Tensor:
    return replace(tensor, quantization=Quantization(np.array([scale], FLOAT32), np.zeros(1, INT64)))


def _gate_format(node: NodeView, operands: LstmOperands, gate: int) -> Tensor:
    """The type and scale that a gate is summed in. Before a layer norm, the file chooses the scale."""
    if not operands.layer_norm_weights:
        return in_gate_format(operands.cell)
    substitute = FORGET_GATE if operands.is_coupled and gate == INPUT_GATE else gate
    return in_gate_format(operands.cell, node.intermediate(substitute).scale)


def _unprojected_format(node: NodeView, hidden: Tensor) -> Tensor:
    intermediate = node.intermediate(_HIDDEN_INTERMEDIATE)
    bounds = np.iinfo(hidden.dtype)
    require(bounds.min <= intermediate.zero_point <= bounds.max, "its hidden zero point is out of range")
    return replace(hidden, quantization=intermediate.quantization)


def _layer_norm(weights: Tensor, bias: Tensor) -> LayerNorm:
    to_gate = Multiplier.from_real(weights.scale * 2**_GATE_BITS)
    return LayerNorm(value_of(weights), value_of(bias), to_gate, max(1, int(10_000 * weights.scale)))


def _projection(operands: LstmOperands, unprojected: Tensor, clip: float) -> Dense | None:
    hidden, weights, bias = operands.hidden, operands.projection, operands.projection_bias
    if weights is None:
        return None
    dense = stacked_dense(unprojected, [weights], [bias] if bias else [], [hidden])
    if not clip > 0:
        return dense
    # LiteRT clips the raw values, whatever their zero point.
    limit = int(min(clip / hidden.scale, np.iinfo(hidden.dtype).max))
    clipped = replace(dense.params, quantized_activation_min=-limit, quantized_activation_max=limit)
    return dense._replace(params=clipped)


def lstm_quantized(params: QuantizedLstm, x: Array, hidden: Array, cell: Array, out: Array) -> None:
    steps, outputs = time_first(x, params.time_major), time_first(out, params.time_major)
    cells = len(params.from_input.rows) // 4
    hidden, cell = hidden.reshape(outputs.shape[1:]), cell.reshape(-1, cells)
    for from_input, output in zip(for_all_steps(params.from_input.apply, steps), outputs, strict=True):
        gates = saturate(from_input.astype(INT32) + params.from_hidden.apply(hidden), INT16).reshape(
            -1, 4, cells
        )
        input_gate = logistic_int16(_gate(params, gates, INPUT_GATE, cell))
        forget_gate = logistic_int16(_gate(params, gates, FORGET_GATE, cell))
        candidate = tanh_int16(_gate(params, gates, CELL_GATE, cell))
        admitted = 32767 - input_gate if params.is_coupled else input_gate
        cell[...] = params.update.next_cell(cell, admitted, forget_gate, candidate)
        result = params.update.output(cell, logistic_int16(_gate(params, gates, OUTPUT_GATE, cell)), x.dtype)
        output[...] = hidden[...] = params.projection.apply(result) if params.projection else result


def _gate(params: QuantizedLstm, gates: Array, gate: int, cell: Array) -> Array:
    """One gate's value before its activation."""
    total = gates[:, gate]
    if peephole := params.peepholes.get(gate):
        total = saturate(total + peephole.to_gate(peephole.weights.astype(INT32) * cell), INT16)
    return _normalize(params.layer_norms[gate], total) if params.layer_norms else total


def _normalize(norm: LayerNorm, gate: Array) -> Array:
    """Layer norm, with ten extra bits of precision in the mean and in the normalized values."""
    values, count = gate.astype(INT64), gate.shape[1]
    mean = np.trunc(values.sum(axis=1, keepdims=True) * 1024 / count).astype(INT64)
    variance = ((values**2).sum(axis=1, keepdims=True) * ((1 << 20) // count) - mean**2) >> 20
    multiplier, shift = inverse_sqrt(np.where(variance < 1, norm.least_variance, variance))
    scaled = wrap_int32(requantize(1024 * values - mean, multiplier, shift) * norm.weights + norm.bias)
    return saturate(norm.to_gate(rounding_shift_right(scaled, 10)), INT16)
