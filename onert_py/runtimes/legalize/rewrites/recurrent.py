"""Recurrent layers, unrolled into dense layers and gates. A last node writes each state to its variable."""

from collections.abc import Callable
from typing import TypeAlias

from onert_py.base.arrays import FLOAT32, INT16
from onert_py.graph import Activation, Tensor
from onert_py.ops.building_blocks import activated, clamped, joined, sliced
from onert_py.ops.number_formats import quantized
from onert_py.runtimes.legalize.catalog import Cost, rewrites
from onert_py.runtimes.legalize.replacement import Replacement, need
from onert_py.runtimes.tflm import TFLM_TARGETS

Cell: TypeAlias = Callable[[Tensor, list[Tensor]], list[Tensor]]
"""From one step's input and the states to the next states. The first is the step's output."""

_UNROLLED = "Unrolled it into dense layers and gates."
_MOST_STEPS, _MOST_INTEGER_STEPS = 512, 8
_PLAIN_LSTM_INPUTS = [*range(9), *range(12, 16), 18, 19]
# Where each run of an LSTM's inputs starts, counted from its first weights.
_RECURRENT, _PEEPHOLES, _BIASES, _PROJECTION = 4, 8, 11, 15
_LAYER_NORM, _AUXILIARY_INPUT = 20, 39
_VARIANCE_FLOOR = 1e-8


def _unrolled(
    r: Replacement, cell: Cell, states: list[Tensor], time_axis: int, backwards: bool = False
) -> list[Tensor]:
    """Each step's output, in the order of the input."""
    need(r.x.size and (r.x.dtype != FLOAT32 or all(x.dtype == FLOAT32 for x in r.inputs)))
    count, batch = (r.x.shape[time_axis], r.x.shape[1 - time_axis]) if r.x.rank == 3 else (1, r.x.shape[0])
    need(count <= _MOST_STEPS)
    values, history = [r.reshape(state, (batch, state.size // batch)) for state in states], []
    for step in reversed(range(count)) if backwards else range(count):
        values = cell(sliced(r, r.x, {time_axis: range(step, step + 1)}) if count > 1 else r.x, values)
        history.append(values[0])
    for state, value in zip(states, values, strict=True):
        if state.is_variable and r.op != "GRU":
            r.store(value, state)
    return history[::-1] if backwards else history


def _dense(r: Replacement, x: Tensor, weights: int, bias: int | None = None) -> Tensor:
    need(x.dtype == FLOAT32)
    return r.add("FULLY_CONNECTED", x, r[weights], None if bias is None else r[bias])


def _time_axis(r: Replacement) -> int:
    return 0 if r.options.time_major else 1


@rewrites("GRU", _UNROLLED, Cost.NEAR)
def _gru(r: Replacement) -> Tensor:
    units = r[3].shape[1]

    def gates(x: Tensor, position: int) -> list[Tensor]:
        sums = _dense(r, x, position, position + 1)
        return [sliced(r, sums, {1: range(gate * units, (gate + 1) * units)}) for gate in range(3)]

    def cell(x: Tensor, states: list[Tensor]) -> list[Tensor]:
        (x_keep, x_reset, x_new), (keep, reset, new) = gates(x, 1), gates(states[0], 3)
        keep, reset = (r.add("LOGISTIC", r.add("ADD", *pair)) for pair in ((x_keep, keep), (x_reset, reset)))
        new = r.add("TANH", r.add("ADD", x_new, r.add("MUL", reset, new)))
        return [r.add("ADD", new, r.add("MUL", keep, r.add("SUB", states[0], new)))]

    time_axis = _time_axis(r) if r.x.shape[0] * units == r[5].size else 0
    history = _unrolled(r, cell, [r[5]], time_axis)
    return joined(r, history, time_axis) if r.options.return_sequences else history[-1]


def _rnn_cell(r: Replacement, first: int) -> Cell:
    def cell(x: Tensor, states: list[Tensor]) -> list[Tensor]:
        total = r.add("ADD", _dense(r, x, first, first + 2), _dense(r, states[0], first + 1))
        return [activated(r, total, r.options.fused_activation_function)]

    return cell


def _lstm_cell(r: Replacement, first: int, normalizes: bool = False) -> Cell:
    options = r.options
    need(not options.diagonal_recurrent_tensors)

    def bounded(x: Tensor, limit: float) -> Tensor:
        return clamped(r, x, -limit, limit) if limit > 0 else x

    def before_activation(gate: int, x: Tensor, hidden: Tensor, memory: Tensor) -> Tensor:
        bias, peephole = first + _BIASES + gate, first + _PEEPHOLES + min(gate, 2)
        from_input = _dense(r, x, first + gate, None if normalizes else bias)
        total = r.add("ADD", from_input, _dense(r, hidden, first + _RECURRENT + gate))
        if gate != 2 and r.has(peephole):
            total = r.add("ADD", total, r.add("MUL", memory, r[peephole]))
        if not normalizes:
            return total
        centred = r.add("SUB", total, r.add("MEAN", total, [1], keep_dims=True))
        variance = r.add("ADD", r.add("MEAN", r.add("SQUARE", centred), [1], keep_dims=True), _VARIANCE_FLOOR)
        unit = r.add("MUL", centred, r.add("RSQRT", variance))
        return r.add("ADD", r.add("MUL", unit, r[_LAYER_NORM + gate]), r[bias])

    def cell(x: Tensor, states: list[Tensor]) -> list[Tensor]:
        hidden, memory = states
        forget = r.add("LOGISTIC", before_activation(1, x, *states))
        admit = (
            r.add("LOGISTIC", before_activation(0, x, *states)) if r.has(first) else r.add("SUB", 1.0, forget)
        )
        new = activated(r, before_activation(2, x, *states), options.fused_activation_function)
        memory = bounded(
            r.add("ADD", r.add("MUL", forget, memory), r.add("MUL", admit, new)), options.cell_clip
        )
        show = r.add("LOGISTIC", before_activation(3, x, hidden, memory))
        hidden = r.add("MUL", show, activated(r, memory, options.fused_activation_function))
        if r.has(first + _PROJECTION):
            hidden = bounded(
                _dense(r, hidden, first + _PROJECTION, first + _PROJECTION + 1), options.proj_clip
            )
        return [hidden, memory]

    return cell


@rewrites("RNN UNIDIRECTIONAL_SEQUENCE_RNN", _UNROLLED, Cost.NEAR)
def _rnn(r: Replacement) -> Tensor:
    return joined(r, _unrolled(r, _rnn_cell(r, 1), [r[4]], _time_axis(r)), _time_axis(r))


@rewrites("LSTM UNIDIRECTIONAL_SEQUENCE_LSTM", _UNROLLED, Cost.NEAR)
def _lstm(r: Replacement) -> Tensor:
    need(r.has(19))
    cell = _lstm_cell(r, 1, normalizes=r.has(_LAYER_NORM + 1))
    return joined(r, _unrolled(r, cell, [r[18], r[19]], _time_axis(r)), _time_axis(r))


@rewrites(
    "UNIDIRECTIONAL_SEQUENCE_LSTM",
    "Unrolled it into int16 layers and gates, with the same weights.",
    Cost.NEAR,
)
def _quantized_lstm(r: Replacement) -> Tensor:
    """The steps of the integer kernel. A long sequence would cost more in operators than floats do."""
    need(r.takes("INT8", "INT16") and r.x.shape[_time_axis(r)] <= _MOST_INTEGER_STEPS)
    need(r.options.fused_activation_function == Activation.TANH and r.draft.target in TFLM_TARGETS)
    need(list(filter(r.has, range(len(r.node.inputs)))) == _PLAIN_LSTM_INPUTS)
    sums, unit, cell_format = quantized(INT16, 2**-12), quantized(INT16, 2**-15), r[19]

    def dense(x: Tensor, weights: int, bias: int | None = None) -> Tensor:
        offsets = (
            None
            if bias is None
            else r.constant(r.data(bias), quantized(r[bias].dtype, x.scale * r[weights].scale))
        )
        return r.add("FULLY_CONNECTED", x, r[weights], offsets, like=sums)

    def cell(x: Tensor, states: list[Tensor]) -> list[Tensor]:
        x, hidden = (r.convert(each, quantized(INT16, each.scale)) for each in (x, states[0]))
        totals = (
            r.add("ADD", dense(x, 1 + i, 1 + _BIASES + i), dense(hidden, 1 + _RECURRENT + i))
            for i in range(4)
        )
        curves = ("LOGISTIC", "LOGISTIC", "TANH", "LOGISTIC")
        admit, forget, new, show = (
            r.add(op, total, like=unit) for op, total in zip(curves, totals, strict=True)
        )
        memory = r.add("ADD", r.add("MUL", states[1], forget), r.add("MUL", admit, new, like=cell_format))
        if 0 < r.options.cell_clip < 32767 * cell_format.scale:
            limit = int(r.options.cell_clip / cell_format.scale) * cell_format.scale
            memory = clamped(r, memory, -limit, limit)
        hidden = r.add("MUL", show, r.add("TANH", memory, like=unit), like=hidden)
        return [r.convert(hidden, states[0]), memory]

    return joined(r, _unrolled(r, cell, [r[18], r[19]], _time_axis(r)), _time_axis(r))


@rewrites("BIDIRECTIONAL_SEQUENCE_LSTM BIDIRECTIONAL_SEQUENCE_RNN", _UNROLLED, Cost.NEAR)
def _both_ways(r: Replacement) -> list[Tensor]:
    if r.op == "BIDIRECTIONAL_SEQUENCE_LSTM":
        need(not r.has(_AUXILIARY_INPUT))
        layers = [(_lstm_cell(r, 1), [r[35], r[36]]), (_lstm_cell(r, 18), [r[37], r[38]])]
    else:
        need(not r.has(9))
        layers = [(_rnn_cell(r, 1), [r[4]]), (_rnn_cell(r, 5), [r[8]])]
    results = []
    for backwards, (cell, states) in enumerate(layers):
        history = _unrolled(r, cell, states, _time_axis(r), bool(backwards))
        results.append(r.reshape(joined(r, history, _time_axis(r)), (*r.x.shape[:2], history[0].shape[1])))
    return [joined(r, results, 2)] if r.options.merge_outputs else results
