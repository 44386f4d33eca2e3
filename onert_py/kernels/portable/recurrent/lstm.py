"""LSTM layers. Only a float or hybrid one may have peepholes, a projection or layer norm."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from onert_py.base.arrays import FLOAT32
from onert_py.graph import Tensor
from onert_py.graph.step import Step
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import in_sequence, lowers
from onert_py.kernels.portable.recurrent.sequences import Recurrence, RecurrentCell, activated, through_time
from onert_py.kernels.step_builder import dense_step, matrix_step
from onert_py.kernels.target import Target
from onert_py.ops.recurrent.lstm import BidirectionalLstm, bidirectional_lstm
from onert_py.ops.recurrent.lstm_float import FloatLstm, lstm_float
from onert_py.ops.recurrent.lstm_quantized import Dense, QuantizedLstm, lstm_quantized


@lowers(lstm_float)
def lower_float_lstm(step: Step[FloatLstm], target: Target) -> Lowered | None:
    return _lower(_float_layer(step.params), *step.operands, target=target)


@lowers(bidirectional_lstm)
def lower_bidirectional_lstm(step: Step[BidirectionalLstm], target: Target) -> Lowered | None:
    forward, backward = _float_layer(step.params.forward), _float_layer(step.params.backward)
    if backward is None:
        return None
    (x, backward_x), states = step.operands[:2], step.operands[: -len(step.outputs)][-4:]
    first_column = step.params.forward.output_size if len(step.outputs) == 1 else 0
    backward = replace(backward, is_backwards=True, first_column=first_column)
    parts = [
        _lower(forward, x, *states[:2], step.outputs[0], target=target),
        _lower(backward, backward_x, *states[2:], step.outputs[-1], target=target),
    ]
    return in_sequence(parts, [], target)


def _float_layer(params: FloatLstm) -> Recurrence | None:
    from_input, from_hidden, projection = params.from_input, params.from_hidden, params.projection
    largest, cells = float(np.finfo(np.float32).max), params.biases.shape[1]
    plain = RecurrentCell(
        cells=cells, gates=4, is_coupled=params.is_coupled, float_clip=min(params.cell_clip, largest)
    )
    cell = activated(plain, params.activation)
    if cell is None or params.from_auxiliary or isinstance(from_hidden, np.ndarray):
        return None
    extras = {"peepholes": params.peepholes, "layer_norm": params.layer_norm}
    given: dict[str, Any] = {name: values for name, values in extras.items() if values is not None}
    if is_usual := cell.is_tanh and not given:
        from_input = from_input._replace(bias=params.biases.ravel())
    return Recurrence(
        kernel="om_lstm_step_f32" if is_usual else "om_general_lstm_step_f32",
        cell=cell if is_usual else replace(cell, biases=params.biases, **given),
        from_input=lambda x, y: matrix_step(x, from_input, y),
        from_hidden=lambda x, y: matrix_step(x, from_hidden, y),
        term_type=FLOAT32,
        time_major=params.time_major,
        projection=(lambda x, y: matrix_step(x, projection, y), params.projection_clip)
        if projection
        else None,
    )


@lowers(lstm_quantized)
def lower_quantized_lstm(step: Step[QuantizedLstm], target: Target) -> Lowered | None:
    params = step.params
    if params.peepholes or params.layer_norms or params.projection:
        return None
    update = params.update
    cell = RecurrentCell(
        gates=4,
        cells=step.outputs[0].shape[-1],
        is_coupled=params.is_coupled,
        to_cell_multiplier=update.to_cell.multiplier,
        to_cell_shift=update.to_cell.shift,
        cell_min=update.clip[0],
        cell_max=update.clip[1],
        tanh_multiplier=update.tanh_multiplier,
        tanh_shift=update.tanh_shift,
        output_multiplier=update.to_output.multiplier,
        output_shift=update.to_output.shift,
        output_zero_point=update.output_zero_point,
    )
    x, _, state, _ = step.operands
    layer = Recurrence(
        kernel=f"om_lstm_step_s{8 * x.dtype.itemsize}",
        cell=cell,
        from_input=partial(_quantized_dense, params.from_input),
        from_hidden=partial(_quantized_dense, params.from_hidden),
        term_type=state.dtype,
        time_major=params.time_major,
    )
    return _lower(layer, *step.operands, target=target)


def _quantized_dense(dense: Dense, x: Tensor, y: Tensor) -> Step:
    return dense_step(dense.params, x, dense.rows, dense.bias, y, dense.stored_type)


def _lower(layer: Recurrence | None, *operands: Tensor, target: Target) -> Lowered | None:
    x, hidden, state, y = operands
    return None if layer is None or hidden is state else through_time(layer, x, hidden, state, y, target)
