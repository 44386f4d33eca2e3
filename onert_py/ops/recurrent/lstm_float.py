"""An LSTM layer with float activations, and float or integer weights."""

from collections.abc import Callable

import numpy as np

from onert_py.base.arrays import Array
from onert_py.base.records import record
from onert_py.graph import Options
from onert_py.ops.elementwise.real_functions import logistic
from onert_py.ops.layers.hybrid import ScaledMatrix
from onert_py.ops.recurrent.lstm_operands import (
    CELL_GATE,
    FORGET_GATE,
    INPUT_GATE,
    OUTPUT_GATE,
    LstmOperands,
    PerGate,
)
from onert_py.ops.recurrent.weights_and_state import (
    activation_function,
    float_weights,
    for_all_steps,
    matrix_of,
    side_by_side,
    time_first,
)

_VARIANCE_FLOOR = 1e-8


@record(eq=True, kw_only=True)
class FloatLstm:
    """The matrices give all four gates side by side. The vectors are [gate, cell]."""

    from_input: ScaledMatrix
    from_auxiliary: ScaledMatrix | None
    from_hidden: ScaledMatrix | Array
    """An array holds the diagonals of diagonal matrices."""
    biases: Array
    peepholes: Array | None
    layer_norm: Array | None
    projection: ScaledMatrix | None
    activation: Callable[[Array], Array]
    cell_clip: float
    projection_clip: float
    output_size: int
    is_coupled: bool
    time_major: bool


def float_lstm(options: Options, operands: LstmOperands, time_major: bool) -> FloatLstm:
    def matrix(weights: PerGate) -> ScaledMatrix:
        return side_by_side([matrix_of(options, gate) for gate in weights])

    def vectors(weights: PerGate) -> Array:
        return np.stack([float_weights(options, gate) for gate in weights])

    recurrent, projection = operands.recurrent_weights, operands.projection
    return FloatLstm(
        from_input=matrix(operands.input_weights),
        from_auxiliary=matrix(operands.auxiliary_weights) if operands.auxiliary_weights else None,
        from_hidden=vectors(recurrent) if options.diagonal_recurrent_tensors else matrix(recurrent),
        biases=vectors(operands.biases),
        peepholes=vectors(operands.peephole_weights) if operands.peephole_weights else None,
        layer_norm=vectors(operands.layer_norm_weights) if operands.layer_norm_weights else None,
        projection=matrix_of(options, projection, operands.projection_bias) if projection else None,
        activation=activation_function(options.fused_activation_function),
        cell_clip=options.cell_clip if options.cell_clip > 0 else np.inf,
        projection_clip=options.proj_clip if options.proj_clip > 0 else np.inf,
        output_size=operands.output_size,
        is_coupled=operands.is_coupled,
        time_major=time_major,
    )


def lstm_float(params: FloatLstm, x: Array, hidden: Array, cell: Array, out: Array) -> None:
    run_steps(params, input_terms(params, x), hidden, cell, time_first(out, params.time_major))


def input_terms(params: FloatLstm, x: Array, auxiliary: Array | None = None) -> Array:
    """What the inputs add to the gates, as [time, batch, gate * cell]."""
    terms = for_all_steps(params.from_input.apply, time_first(x, params.time_major))
    if params.from_auxiliary and auxiliary is not None:
        terms += for_all_steps(params.from_auxiliary.apply, time_first(auxiliary, params.time_major))
    return terms


def run_steps(params: FloatLstm, terms: Array, hidden: Array, cell: Array, outputs: Array) -> None:
    hidden, cell = hidden.reshape(outputs.shape[1:]), cell.reshape(-1, params.biases.shape[1])
    for from_input, output in zip(terms, outputs, strict=True):
        gates = (from_input + _hidden_terms(params, hidden)).reshape(-1, *params.biases.shape)
        input_gate = logistic(_gate(params, gates, INPUT_GATE, cell))
        forget_gate = logistic(_gate(params, gates, FORGET_GATE, cell))
        candidate = params.activation(_gate(params, gates, CELL_GATE, cell))
        mixed = forget_gate * cell + (1 - input_gate if params.is_coupled else input_gate) * candidate
        np.clip(mixed, -params.cell_clip, params.cell_clip, out=cell)
        result = logistic(_gate(params, gates, OUTPUT_GATE, cell)) * params.activation(cell)
        if params.projection:
            result = np.clip(params.projection.apply(result), -params.projection_clip, params.projection_clip)
        output[...] = hidden[...] = result


def _hidden_terms(params: FloatLstm, hidden: Array) -> Array:
    if isinstance(params.from_hidden, ScaledMatrix):
        return params.from_hidden.apply(hidden)
    return np.asarray(np.tile(hidden, 4) * params.from_hidden.ravel())


def _gate(params: FloatLstm, gates: Array, gate: int, cell: Array) -> Array:
    """One gate's value before its activation."""
    total = gates[:, gate]
    if params.peepholes is not None and gate != CELL_GATE:
        total = total + params.peepholes[min(gate, CELL_GATE)] * cell
    if params.layer_norm is not None:
        deviation = np.sqrt(total.var(axis=1, keepdims=True) + _VARIANCE_FLOOR)
        total = (total - total.mean(axis=1, keepdims=True)) / deviation * params.layer_norm[gate]
    return np.asarray(total + params.biases[gate])
