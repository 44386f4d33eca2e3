"""The LSTM operator's BASIC form: one step, one weight matrix, and the state as inputs and outputs."""

import numpy as np

from onert_py.base.arrays import FLOAT32, INT16, INT32, UINT8, Array
from onert_py.base.records import record
from onert_py.graph.step import Step
from onert_py.ops.elementwise.real_functions import logistic
from onert_py.ops.elementwise.sigmoid_int16 import logistic_int16, tanh_int16
from onert_py.ops.layers.hybrid import ScaledMatrix
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.recurrent.lstm_quantized import (
    CellUpdate,
    Dense,
    cell_update,
    in_gate_format,
    stacked_dense,
)
from onert_py.ops.recurrent.weights_and_state import matrix_of, weights_at


@record(eq=True)
class BasicLstm:
    dense: ScaledMatrix | Dense
    """Gives the input gate, the candidate, the forget gate and the output gate, side by side."""
    update: CellUpdate | None
    """None for floats."""
    keeps_state: bool


def configure_basic_lstm(node: NodeView) -> Step:
    require((node.input_count, node.output_count) == (5, 4), "its basic form has 5 inputs and 4 outputs")
    x = node.input(0, FLOAT32, UINT8, rank=2)
    is_float = x.dtype == FLOAT32
    hidden, cell = node.input(1, x.dtype, rank=2), node.input(4, FLOAT32 if is_float else INT16)
    (batch, depth), cells = x.shape, hidden.shape[1]
    require(hidden.shape == cell.shape == (batch, cells), f"its states {hidden} and {cell} do not suit {x}")
    weights = weights_at(node, 2, (4 * cells, depth + cells), x.dtype)
    bias = weights_at(node, 3, (4 * cells,), FLOAT32 if is_float else INT32)
    outputs = (
        node.output(0, hidden.shape, x.dtype),
        node.output(1, cell.shape, cell.dtype),
        node.output(2, (batch, depth + cells), x.dtype),
        node.output(3, (batch, 4 * cells), cell.dtype),
    )
    keeps_state = hidden.is_variable and cell.is_variable
    if is_float:
        params = BasicLstm(matrix_of(node.options, weights, bias), None, keeps_state)
    else:
        dense = stacked_dense(x, [weights], [bias], [in_gate_format(cell)])
        params = BasicLstm(dense, cell_update(outputs[1], x, cell_clip=0), keeps_state)
    return Step(basic_lstm, params, (x, hidden, cell), outputs, macs=batch * weights.size)


def basic_lstm(params: BasicLstm, x: Array, hidden: Array, cell: Array, *outs: Array) -> None:
    next_hidden, next_cell, joined, gates = outs
    joined[...] = np.hstack([x, hidden])
    gates[...] = params.dense.apply(joined)
    admit, candidate, forget, emit = np.hsplit(gates, 4)
    if update := params.update:
        next_cell[...] = update.next_cell(
            cell, logistic_int16(admit), logistic_int16(forget), tanh_int16(candidate)
        )
        next_hidden[...] = update.output(next_cell, logistic_int16(emit), x.dtype)
    else:
        next_cell[...] = logistic(forget) * cell + logistic(admit) * np.tanh(candidate)
        next_hidden[...] = logistic(emit) * np.tanh(next_cell)
    if params.keeps_state:
        hidden[...], cell[...] = next_hidden, next_cell
