"""The LSTM whose products are each rounded to 8 bits before a gate sums them. Only LiteRT runs it.

It has coupled gates, layer norm and a projection, and works out its nonlinear functions in float.
"""

from typing import NamedTuple

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, INT16, INT64, Array
from onert_py.base.fixedpoint import Multiplier, round_half_away, rounding_shift_right, saturate
from onert_py.base.records import record
from onert_py.errors import UnsupportedError
from onert_py.graph import Tensor
from onert_py.ops.decompositions import reformatted
from onert_py.ops.elementwise.real_functions import logistic, tanh
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.recurrent.lstm_operands import CELL_GATE, FORGET_GATE, OUTPUT_GATE, LstmOperands
from onert_py.ops.recurrent.lstm_quantized import Dense, in_gate_format, stacked_dense
from onert_py.ops.recurrent.weights_and_state import value_of

_GATE_UNITS, _UNITS = 1 << 12, 1 << 15
_BIAS_STEP = 2.0**-10
_VARIANCE_FLOOR = 1e-8


class Term(NamedTuple):
    product: Dense
    to_sum: Multiplier

    def apply(self, x: Array) -> Array:
        return self.to_sum(self.product.apply(x).astype(INT64) - self.product.params.output_offset)


class Gate(NamedTuple):
    from_input: Term
    from_hidden: Term
    norm_weights: Array
    bias: Array

    def apply(self, x: Array, hidden: Array) -> Array:
        """Its real value before the activation, in steps of Q3.12."""
        total = saturate(self.from_input.apply(x) + self.from_hidden.apply(hidden), INT16).astype(FLOAT32)
        deviation = np.sqrt(np.maximum(total.var(axis=1, keepdims=True), _VARIANCE_FLOOR))
        real = (total - total.mean(axis=1, keepdims=True)) / deviation * self.norm_weights + self.bias
        return np.asarray(saturate(round_half_away(real * _GATE_UNITS), INT16) / _GATE_UNITS, FLOAT32)


@record(eq=True, kw_only=True)
class NarrowLstm:
    gates: dict[int, Gate]
    cell_range: tuple[int, int]
    projection: Dense
    output_limit: int


def narrow_lstm(node: NodeView, operands: LstmOperands) -> NarrowLstm:
    hidden, cell, weights, options = operands.hidden, operands.cell, operands.projection, node.options
    if not (operands.is_coupled and operands.layer_norm_weights and weights) or operands.peephole_weights:
        raise UnsupportedError(
            "8-bit gates need coupling, layer norm and a projection, and have no peepholes"
        )
    require(cell.scale == 1 / _UNITS, f"its cell state cannot have the scale {cell.scale:g}")
    biases = [operands.projection_bias] if operands.projection_bias else []
    limit = int(options.cell_clip * _UNITS) if 0 < options.cell_clip < 1 else 0
    return NarrowLstm(
        gates={gate: _gate(node, operands, gate) for gate in (FORGET_GATE, CELL_GATE, OUTPUT_GATE)},
        cell_range=(-limit, limit) if limit else (-_UNITS, _UNITS - 1),
        projection=stacked_dense(in_gate_format(cell, 1 / _UNITS), [weights], biases, [hidden]),
        output_limit=int(min(options.proj_clip / hidden.scale, 127)) if options.proj_clip > 0 else 0,
    )


def _gate(node: NodeView, operands: LstmOperands, gate: int) -> Gate:
    """Three intermediates give the scales of its sum and of its two terms."""
    total, norm = node.intermediate(3 * gate), operands.layer_norm_weights[gate]

    def term(position: int, x: Tensor, weights: Tensor) -> Term:
        stored = node.intermediate(3 * gate + position)
        require(-128 <= stored.zero_point < 128, "the zero point of a gate is out of range")
        product = stacked_dense(x, [weights], [], [reformatted(stored, INT8, stored.quantization)])
        return Term(product, Multiplier.from_real(stored.scale / total.scale))

    return Gate(
        term(1, operands.x, operands.input_weights[gate]),
        term(2, operands.hidden, operands.recurrent_weights[gate]),
        (value_of(norm) * norm.scale).astype(FLOAT32),
        (value_of(operands.biases[gate]) * norm.scale * _BIAS_STEP).astype(FLOAT32),
    )


def lstm_narrow(params: NarrowLstm, x: Array, hidden: Array, cell: Array, out: Array) -> None:
    hidden, cell = hidden.reshape(out.shape), cell.reshape(len(x), -1)
    forget, candidate, emit = (
        _units(function(params.gates[gate].apply(x, hidden)))
        for gate, function in ((FORGET_GATE, logistic), (CELL_GATE, tanh), (OUTPUT_GATE, logistic))
    )
    cell[...] = np.clip(_product(forget, cell) + _product(_UNITS - 1 - forget, candidate), *params.cell_range)
    result = params.projection.apply(_product(emit, _units(tanh(cell.astype(FLOAT32) / _UNITS))))
    limit = params.output_limit
    out[...] = hidden[...] = np.clip(result, -limit, limit) if limit else result


def _units(real: Array) -> Array:
    return saturate(np.trunc(np.nan_to_num(real) * _UNITS), INT16).astype(INT64)


def _product(a: Array, b: Array) -> Array:
    return rounding_shift_right(a * b, 15)
