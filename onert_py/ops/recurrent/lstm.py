"""LSTM, UNIDIRECTIONAL_SEQUENCE_LSTM and BIDIRECTIONAL_SEQUENCE_LSTM."""

import numpy as np

from onert_py.base.arrays import FLOAT32, INT8, INT16, UINT8, Array
from onert_py.base.records import record
from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.graph.traits import Weights
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.recurrent.lstm_8_bit_gates import lstm_narrow, narrow_lstm
from onert_py.ops.recurrent.lstm_basic import configure_basic_lstm
from onert_py.ops.recurrent.lstm_float import FloatLstm, float_lstm, input_terms, lstm_float, run_steps
from onert_py.ops.recurrent.lstm_operands import Layout, lstm_operands
from onert_py.ops.recurrent.lstm_quantized import lstm_quantized, quantized_lstm
from onert_py.ops.recurrent.weights_and_state import time_first, time_steps
from onert_py.ops.registry import operator

_ONE_WAY = Layout(weights=1, states=18, layer_norm=20)
_FORWARD = Layout(weights=1, states=35, auxiliary=40)
_BACKWARD = Layout(weights=18, states=37, auxiliary=44)
_AUXILIARY_INPUT = 39
_BASIC_KERNEL = 1
_INTERMEDIATES_OF_8_BIT_GATES = 12


@record(eq=True)
class BidirectionalLstm:
    forward: FloatLstm
    backward: FloatLstm


# Each gate's matrices for the input and for the state, then the projection.
_WEIGHTS = (
    *(Weights(1 + gate, bias=12 + gate) for gate in range(4)),
    *(Weights(5 + gate, input=18) for gate in range(4)),
    Weights(16, bias=17, input=None),
)


@operator("LSTM", (FLOAT32, INT8, UINT8), inputs=(5, 24), outputs=(1, 4))
def configure_lstm(node: NodeView) -> Step:
    if node.options.kernel_type == _BASIC_KERNEL:
        return configure_basic_lstm(node)
    require(node.output_count == 1, f"it cannot have {node.output_count} outputs")
    x = node.input(0, FLOAT32, INT8, rank=2)
    if x.dtype == FLOAT32 or len(node.node.intermediates) != _INTERMEDIATES_OF_8_BIT_GATES:
        return _one_way(node, x)
    operands = lstm_operands(node, _ONE_WAY, x, time_major=False)
    inputs, y = (x, operands.hidden, operands.cell), node.output(0, (x.shape[0], operands.output_size), INT8)
    return Step(lstm_narrow, narrow_lstm(node, operands), inputs, (y,), operands.macs, time_steps=1)


@operator("UNIDIRECTIONAL_SEQUENCE_LSTM", (FLOAT32, INT8, INT16), inputs=(20, 24), weights=_WEIGHTS)
def configure_sequence_lstm(node: NodeView) -> Step:
    return _one_way(node, node.input(0, rank=3))


def _one_way(node: NodeView, x: Tensor) -> Step:
    time_major = bool(node.options.time_major)
    operands = lstm_operands(node, _ONE_WAY, x, time_major)
    y = node.output(0, (*x.shape[:-1], operands.output_size), x.dtype)
    inputs = (x, operands.hidden, operands.cell)
    macs, steps = operands.macs, time_steps(x, time_major)
    if x.dtype == FLOAT32:
        return Step(
            lstm_float, float_lstm(node.options, operands, time_major), inputs, (y,), macs, time_steps=steps
        )
    return Step(
        lstm_quantized, quantized_lstm(node, operands, time_major), inputs, (y,), macs, time_steps=steps
    )


@operator("BIDIRECTIONAL_SEQUENCE_LSTM", (FLOAT32,), inputs=48, outputs=(1, 2))
def configure_bidirectional_lstm(node: NodeView) -> Step:
    options, x = node.options, node.input(0, rank=3)
    require(node.output_count == (1 if options.merge_outputs else 2), "its outputs do not suit merge_outputs")
    time_major = bool(options.time_major)
    auxiliary = node.optional_input(_AUXILIARY_INPUT, FLOAT32, rank=3)
    require(not auxiliary or auxiliary.shape[:2] == x.shape[:2], f"its inputs {x} and {auxiliary} disagree")
    forward = lstm_operands(node, _FORWARD, x, time_major, auxiliary)
    # An auxiliary input with no weights of its own is the backward layer's input.
    backward_x = auxiliary if auxiliary and not forward.auxiliary_weights else x
    backward = lstm_operands(node, _BACKWARD, backward_x, time_major, auxiliary)
    widths = [forward.output_size, backward.output_size]
    outputs = tuple(
        node.output(position, (*x.shape[:2], width), FLOAT32)
        for position, width in enumerate([sum(widths)] if options.merge_outputs else widths)
    )
    params = BidirectionalLstm(*(float_lstm(options, layer, time_major) for layer in (forward, backward)))
    inputs = (x, backward_x, auxiliary, forward.hidden, forward.cell, backward.hidden, backward.cell)
    macs, steps = forward.macs + backward.macs, 2 * time_steps(x, time_major)
    return Step(bidirectional_lstm, params, inputs, outputs, macs, time_steps=steps)


def bidirectional_lstm(
    params: BidirectionalLstm,
    forward_x: Array,
    backward_x: Array,
    auxiliary: Array | None,
    forward_hidden: Array,
    forward_cell: Array,
    backward_hidden: Array,
    backward_cell: Array,
    *outs: Array,
) -> None:
    forward, backward = params.forward, params.backward
    outputs = [time_first(out, forward.time_major) for out in outs]
    if len(outputs) == 1:
        outputs = np.split(outputs[0], [forward.output_size], axis=2)
    run_steps(forward, input_terms(forward, forward_x, auxiliary), forward_hidden, forward_cell, outputs[0])
    reversed_terms = input_terms(backward, backward_x, auxiliary)[::-1]
    run_steps(backward, reversed_terms, backward_hidden, backward_cell, outputs[1][::-1])
