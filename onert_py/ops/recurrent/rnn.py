"""RNN, UNIDIRECTIONAL_SEQUENCE_RNN, and Circle's GRU."""

from collections.abc import Callable

import numpy as np

from onert_py.base.arrays import FLOAT32, Array
from onert_py.base.records import record
from onert_py.graph.step import Step
from onert_py.graph.traits import Weights
from onert_py.ops.elementwise.real_functions import logistic
from onert_py.ops.layers.hybrid import ScaledMatrix
from onert_py.ops.node_view import NodeView, require
from onert_py.ops.recurrent import weights_and_state as recurrent
from onert_py.ops.recurrent.weights_and_state import (
    FLOAT_OR_HYBRID,
    for_all_steps,
    matrix_of,
    time_first,
    weights_at,
)
from onert_py.ops.registry import operator


@record(eq=True)
class RnnParams:
    from_input: ScaledMatrix
    from_state: ScaledMatrix
    activation: Callable[[Array], Array]
    time_major: bool


@record(eq=True)
class GruParams:
    from_input: ScaledMatrix
    from_state: ScaledMatrix
    time_major: bool


_RNN_WEIGHTS = Weights(1, bias=3), Weights(2, input=4)


@operator("RNN", (FLOAT32,), inputs=5, weights=_RNN_WEIGHTS)
def configure_rnn(node: NodeView) -> Step:
    return _configure_rnn(node, rank=2)


@operator("UNIDIRECTIONAL_SEQUENCE_RNN", (FLOAT32,), inputs=5, weights=_RNN_WEIGHTS)
def configure_sequence_rnn(node: NodeView) -> Step:
    return _configure_rnn(node, rank=3)


def _configure_rnn(node: NodeView, rank: int) -> Step:
    options, x = node.options, node.input(0, rank=rank)
    units, depth = node.input(1, rank=2).shape[0], x.shape[-1]
    bias = recurrent.optional_weights_at(node, 3, (units,), FLOAT32)
    params = RnnParams(
        matrix_of(options, weights_at(node, 1, (units, depth), *FLOAT_OR_HYBRID), bias),
        matrix_of(options, weights_at(node, 2, (units, units), *FLOAT_OR_HYBRID)),
        recurrent.activation_function(options.fused_activation_function),
        bool(options.time_major),
    )
    state = recurrent.state_at(node, 4, recurrent.batch_size(x, params.time_major) * units, FLOAT32)
    y = node.output(0, (*x.shape[:-1], units), FLOAT32)
    steps = recurrent.time_steps(x, params.time_major)
    return Step(rnn, params, (x, state), (y,), macs=y.size * (depth + units), time_steps=steps)


def rnn(params: RnnParams, x: Array, state: Array, out: Array) -> None:
    steps, outputs = time_first(x, params.time_major), time_first(out, params.time_major)
    hidden = state.reshape(outputs.shape[1:])
    for from_input, output in zip(for_all_steps(params.from_input.apply, steps), outputs, strict=True):
        output[...] = hidden[...] = params.activation(from_input + params.from_state.apply(hidden))


@operator("GRU", (FLOAT32,), inputs=6, weights=[Weights(1, bias=2), Weights(3, bias=4, input=5)])
def configure_gru(node: NodeView) -> Step:
    options, x, initial = node.options, node.input(0, rank=3), node.input(5, FLOAT32)
    units, depth = node.input(3, rank=2).shape[1], x.shape[2]
    from_input, from_state = (
        matrix_of(
            options,
            weights_at(node, position, (3 * units, width), *FLOAT_OR_HYBRID),
            recurrent.optional_weights_at(node, position + 1, (3 * units,), FLOAT32),
        )
        for position, width in ((1, depth), (3, units))
    )
    # Circle's own tools leave `time_major` unset on time-major inputs, so the state's size has a say.
    time_major = bool(options.time_major) or x.shape[0] * units != initial.size
    batch = recurrent.batch_size(x, time_major)
    require(initial.size == batch * units, f"its state, {initial}, does not suit {x} and {units} units")
    recurrent.check_gate_memory(node, x, 3 * units)
    last_step = (1, batch) if time_major else (batch, 1)
    y = node.output(0, (*(x.shape[:2] if options.return_sequences else last_step), units), FLOAT32)
    macs = x.size // depth * 3 * units * (depth + units)
    params = GruParams(from_input, from_state, time_major)
    return Step(gru, params, (x, initial), (y,), macs, time_steps=recurrent.time_steps(x, time_major))


def gru(params: GruParams, x: Array, initial: Array, out: Array) -> None:
    """The state is not written back: each run starts from `initial`."""
    steps, outputs = time_first(x, params.time_major), time_first(out, params.time_major)
    history = [initial.reshape(outputs.shape[1:])]
    for from_input in for_all_steps(params.from_input.apply, steps):
        input_z, input_r, input_n = np.hsplit(from_input, 3)
        state_z, state_r, state_n = np.hsplit(params.from_state.apply(history[-1]), 3)
        keep = logistic(input_z + state_z)
        candidate = np.tanh(input_n + logistic(input_r + state_r) * state_n)
        history.append(keep * history[-1] + (1 - keep) * candidate)
    outputs[...] = history[-max(len(outputs), 1) :]
