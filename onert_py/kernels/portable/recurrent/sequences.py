"""A recurrent layer as a loop over time: the target's own dense layers, and a cell that joins their terms."""

from collections.abc import Callable
from dataclasses import field, replace
from functools import partial
from typing import TypeAlias

import numpy as np

from onert_py.base.arrays import FLOAT32, DType
from onert_py.base.c_fields import F32, I32, Bool, F32Array
from onert_py.base.records import record
from onert_py.graph import Tensor, invented
from onert_py.graph.step import Step
from onert_py.kernels.form import Call, Lowered, Operand, Part, part_of
from onert_py.kernels.lowerings import in_sequence, lower, repeated, within
from onert_py.kernels.target import Target
from onert_py.ops.copies import constant
from onert_py.ops.recurrent.weights_and_state import Clamp, batch_size

DenseStep: TypeAlias = Callable[[Tensor, Tensor], Step]
_none = partial(np.zeros, 0, FLOAT32)


@record(eq=True, kw_only=True)
class RecurrentCell:
    cells: I32
    gates: I32
    is_coupled: Bool = False
    is_tanh: Bool = True
    """Otherwise its activation clamps to the next two."""
    float_min: F32 = 0.0
    float_max: F32 = 0.0
    float_clip: F32 = 0.0
    biases: F32Array = field(default_factory=_none)
    peepholes: F32Array = field(default_factory=_none)
    layer_norm: F32Array = field(default_factory=_none)
    """Each is [gate][cell], for the float LSTM that has more than the usual cell."""
    to_cell_multiplier: I32 = 0
    to_cell_shift: I32 = 0
    cell_min: I32 = 0
    cell_max: I32 = 0
    tanh_multiplier: I32 = 0
    tanh_shift: I32 = 0
    output_multiplier: I32 = 0
    output_shift: I32 = 0
    output_zero_point: I32 = 0


@record(eq=True, kw_only=True)
class TimeStepParams:
    cell: RecurrentCell
    batch: I32
    term_rows: I32
    """How many rows of the input's terms lie between one sample's and the next's."""
    output_values: I32
    """And how many values of the output."""


@record(eq=True, kw_only=True)
class Recurrence:
    kernel: str
    cell: RecurrentCell
    from_input: DenseStep
    from_hidden: DenseStep
    term_type: DType
    time_major: bool
    projection: tuple[DenseStep, float] | None = None
    """A last dense layer, and the bound of its outputs."""
    is_backwards: bool = False
    first_column: int = 0
    """Where in each row of the output its own values go."""


def through_time(
    layer: Recurrence, x: Tensor, hidden: Tensor, state: Tensor, y: Tensor, target: Target
) -> Lowered | None:
    """`state` is the cell's own, or else `hidden`. A `y` with one row for each sample gets the last."""
    batch, cells = batch_size(x, layer.time_major), layer.cell.cells
    steps, width = x.size // (batch * x.shape[-1]), layer.cell.gates * cells
    keeps_all = y.size == batch * steps * y.shape[-1]
    per_sample, per_step = (1, batch) if layer.time_major else (steps, 1)
    first_row, per_iteration = ((steps - 1) * per_step, -per_step) if layer.is_backwards else (0, per_step)

    def in_turn(whole: Tensor, row_bytes: int, sample: int) -> Part:
        return Part(whole, (first_row + sample * per_sample) * row_bytes, per_iteration * row_bytes)

    # The host takes all of the input's terms in one product. A device has no room for them.
    samples = 1 if target.is_device else batch
    input_terms = invented(layer.term_type, (width if target.is_device else batch * steps * width,))
    hidden_terms = invented(layer.term_type, (samples * width,))
    rows = invented(x.dtype, x.shape[-1:]) if target.is_device else x
    previous = invented(hidden.dtype, (samples * hidden.size // batch,))
    from_input = lower(layer.from_input(rows, input_terms), target)
    from_hidden = lower(layer.from_hidden(previous, hidden_terms), target)
    output_values, output_bytes = (
        y.shape[-1] * (per_sample if keeps_all else 1),
        y.shape[-1] * y.dtype.itemsize,
    )
    params = TimeStepParams(cell=layer.cell, batch=samples, term_rows=per_sample, output_values=output_values)
    parts, temporaries = [] if target.is_device else [from_input], [input_terms, hidden_terms]
    if layer.projection:
        temporaries += (
            invented(FLOAT32, (size,)) for size in (samples * cells, samples * cells, previous.size)
        )
    for sample in range(0, batch, samples):
        own_hidden, own_state = (Part(each, sample * each.nbytes // batch) for each in (hidden, state))
        terms = input_terms if target.is_device else in_turn(input_terms, width * layer.term_type.itemsize, 0)
        out = in_turn(y, output_bytes, sample) if keeps_all else Part(y, sample * output_bytes)
        operands = (
            terms,
            hidden_terms,
            own_hidden,
            own_state,
            part_of(out, layer.first_column * y.dtype.itemsize),
        )
        iteration = [
            *([within(from_input, {rows: in_turn(x, rows.nbytes, sample)})] if target.is_device else []),
            within(from_hidden, {previous: own_hidden}),
            *_cell(layer, params, operands, temporaries[2:], target),
        ]
        parts.append(repeated(steps, iteration))
    return in_sequence(parts, temporaries, target)


def activated(cell: RecurrentCell, activation: object) -> RecurrentCell | None:
    if isinstance(activation, Clamp):
        return replace(cell, is_tanh=False, float_min=activation.low, float_max=activation.high)
    return cell if activation is np.tanh else None


def _cell(
    layer: Recurrence,
    params: TimeStepParams,
    operands: tuple[Operand, ...],
    spare: list[Tensor],
    target: Target,
) -> list[Lowered | None]:
    if layer.projection is None:
        return [Lowered((Call(layer.kernel, params, operands),))]
    (dense, clip), (gated, unused, projected), (*terms, hidden, state, out) = (
        layer.projection,
        spare,
        operands,
    )
    cell = Call(layer.kernel, replace(params, output_values=layer.cell.cells), (*terms, gated, state, unused))
    # A plain RNN's cell is what clips the projection, and hands it on.
    clipping = RecurrentCell(
        cells=projected.size // params.batch, gates=1, is_tanh=False, float_min=-clip, float_max=clip
    )
    zeros = constant(np.zeros(projected.shape, FLOAT32))
    last = Call(
        "om_rnn_step_f32",
        replace(params, cell=clipping, term_rows=1),
        (projected, zeros, hidden, hidden, out),
    )
    return [Lowered((cell,)), lower(dense(gated, projected), target), Lowered((last,))]
