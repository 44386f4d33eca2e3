"""Recurrent layers, unrolled into dense layers and gates. A last node writes each state to its variable."""

from collections.abc import Callable
from typing import TypeAlias

from onert_py.base.arrays import FLOAT32, INT16
from onert_py.graph import Activation, Tensor
from onert_py.runtimes.legalize.building import activated, clamped, joined, sliced
from onert_py.runtimes.legalize.catalog import Cost, rewrites
from onert_py.runtimes.legalize.formats import quantized
from onert_py.runtimes.legalize.patch import Patch, need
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
    p: Patch, cell: Cell, states: list[Tensor], time_axis: int, backwards: bool = False
) -> list[Tensor]:
    """Each step's output, in the order of the input."""
    need(p.x.size and (p.x.dtype != FLOAT32 or all(x.dtype == FLOAT32 for x in p.inputs)))
    count, batch = (p.x.shape[time_axis], p.x.shape[1 - time_axis]) if p.x.rank == 3 else (1, p.x.shape[0])
    need(count <= _MOST_STEPS)
    values, history = [p.reshape(state, (batch, state.size // batch)) for state in states], []
    for step in reversed(range(count)) if backwards else range(count):
        values = cell(sliced(p, p.x, {time_axis: range(step, step + 1)}) if count > 1 else p.x, values)
        history.append(values[0])
    for state, value in zip(states, values, strict=True):
        if state.is_variable and p.op != "GRU":
            p.store(value, state)
    return history[::-1] if backwards else history


def _dense(p: Patch, x: Tensor, weights: int, bias: int | None = None) -> Tensor:
    need(x.dtype == FLOAT32)
    return p.add("FULLY_CONNECTED", x, p[weights], None if bias is None else p[bias])


def _time_axis(p: Patch) -> int:
    return 0 if p.options.time_major else 1


@rewrites("GRU", _UNROLLED, Cost.NEAR)
def _gru(p: Patch) -> Tensor:
    units = p[3].shape[1]

    def gates(x: Tensor, position: int) -> list[Tensor]:
        sums = _dense(p, x, position, position + 1)
        return [sliced(p, sums, {1: range(gate * units, (gate + 1) * units)}) for gate in range(3)]

    def cell(x: Tensor, states: list[Tensor]) -> list[Tensor]:
        (x_keep, x_reset, x_new), (keep, reset, new) = gates(x, 1), gates(states[0], 3)
        keep, reset = (p.add("LOGISTIC", p.add("ADD", *pair)) for pair in ((x_keep, keep), (x_reset, reset)))
        new = p.add("TANH", p.add("ADD", x_new, p.add("MUL", reset, new)))
        return [p.add("ADD", new, p.add("MUL", keep, p.add("SUB", states[0], new)))]

    time_axis = _time_axis(p) if p.x.shape[0] * units == p[5].size else 0
    history = _unrolled(p, cell, [p[5]], time_axis)
    return joined(p, history, time_axis) if p.options.return_sequences else history[-1]


def _rnn_cell(p: Patch, first: int) -> Cell:
    def cell(x: Tensor, states: list[Tensor]) -> list[Tensor]:
        total = p.add("ADD", _dense(p, x, first, first + 2), _dense(p, states[0], first + 1))
        return [activated(p, total, p.options.fused_activation_function)]

    return cell


def _lstm_cell(p: Patch, first: int, normalizes: bool = False) -> Cell:
    options = p.options
    need(not options.diagonal_recurrent_tensors)

    def bounded(x: Tensor, limit: float) -> Tensor:
        return clamped(p, x, -limit, limit) if limit > 0 else x

    def before_activation(gate: int, x: Tensor, hidden: Tensor, memory: Tensor) -> Tensor:
        bias, peephole = first + _BIASES + gate, first + _PEEPHOLES + min(gate, 2)
        from_input = _dense(p, x, first + gate, None if normalizes else bias)
        total = p.add("ADD", from_input, _dense(p, hidden, first + _RECURRENT + gate))
        if gate != 2 and p.has(peephole):
            total = p.add("ADD", total, p.add("MUL", memory, p[peephole]))
        if not normalizes:
            return total
        centred = p.add("SUB", total, p.add("MEAN", total, [1], keep_dims=True))
        variance = p.add("ADD", p.add("MEAN", p.add("SQUARE", centred), [1], keep_dims=True), _VARIANCE_FLOOR)
        unit = p.add("MUL", centred, p.add("RSQRT", variance))
        return p.add("ADD", p.add("MUL", unit, p[_LAYER_NORM + gate]), p[bias])

    def cell(x: Tensor, states: list[Tensor]) -> list[Tensor]:
        hidden, memory = states
        forget = p.add("LOGISTIC", before_activation(1, x, *states))
        admit = (
            p.add("LOGISTIC", before_activation(0, x, *states)) if p.has(first) else p.add("SUB", 1.0, forget)
        )
        new = activated(p, before_activation(2, x, *states), options.fused_activation_function)
        memory = bounded(
            p.add("ADD", p.add("MUL", forget, memory), p.add("MUL", admit, new)), options.cell_clip
        )
        show = p.add("LOGISTIC", before_activation(3, x, hidden, memory))
        hidden = p.add("MUL", show, activated(p, memory, options.fused_activation_function))
        if p.has(first + _PROJECTION):
            hidden = bounded(
                _dense(p, hidden, first + _PROJECTION, first + _PROJECTION + 1), options.proj_clip
            )
        return [hidden, memory]

    return cell


@rewrites("RNN UNIDIRECTIONAL_SEQUENCE_RNN", _UNROLLED, Cost.NEAR)
def _rnn(p: Patch) -> Tensor:
    return joined(p, _unrolled(p, _rnn_cell(p, 1), [p[4]], _time_axis(p)), _time_axis(p))


@rewrites("LSTM UNIDIRECTIONAL_SEQUENCE_LSTM", _UNROLLED, Cost.NEAR)
def _lstm(p: Patch) -> Tensor:
    need(p.has(19))
    cell = _lstm_cell(p, 1, normalizes=p.has(_LAYER_NORM + 1))
    return joined(p, _unrolled(p, cell, [p[18], p[19]], _time_axis(p)), _time_axis(p))


@rewrites(
    "UNIDIRECTIONAL_SEQUENCE_LSTM",
    "Unrolled it into int16 layers and gates, with the same weights.",
    Cost.NEAR,
)
def _quantized_lstm(p: Patch) -> Tensor:
    """The steps of the integer kernel. A long sequence would cost more in operators than floats do."""
    need(p.takes("INT8", "INT16") and p.x.shape[_time_axis(p)] <= _MOST_INTEGER_STEPS)
    need(p.options.fused_activation_function == Activation.TANH and p.draft.target in TFLM_TARGETS)
    need(list(filter(p.has, range(len(p.node.inputs)))) == _PLAIN_LSTM_INPUTS)
    sums, unit, cell_format = quantized(INT16, 2**-12), quantized(INT16, 2**-15), p[19]

    def dense(x: Tensor, weights: int, bias: int | None = None) -> Tensor:
        offsets = (
            None
            if bias is None
            else p.constant(p.data(bias), quantized(p[bias].dtype, x.scale * p[weights].scale))
        )
        return p.add("FULLY_CONNECTED", x, p[weights], offsets, like=sums)

    def cell(x: Tensor, states: list[Tensor]) -> list[Tensor]:
        x, hidden = (p.convert(each, quantized(INT16, each.scale)) for each in (x, states[0]))
        totals = (
            p.add("ADD", dense(x, 1 + i, 1 + _BIASES + i), dense(hidden, 1 + _RECURRENT + i))
            for i in range(4)
        )
        curves = ("LOGISTIC", "LOGISTIC", "TANH", "LOGISTIC")
        admit, forget, new, show = (
            p.add(op, total, like=unit) for op, total in zip(curves, totals, strict=True)
        )
        memory = p.add("ADD", p.add("MUL", states[1], forget), p.add("MUL", admit, new, like=cell_format))
        if 0 < p.options.cell_clip < 32767 * cell_format.scale:
            limit = int(p.options.cell_clip / cell_format.scale) * cell_format.scale
            memory = clamped(p, memory, -limit, limit)
        hidden = p.add("MUL", show, p.add("TANH", memory, like=unit), like=hidden)
        return [p.convert(hidden, states[0]), memory]

    return joined(p, _unrolled(p, cell, [p[18], p[19]], _time_axis(p)), _time_axis(p))


@rewrites("BIDIRECTIONAL_SEQUENCE_LSTM BIDIRECTIONAL_SEQUENCE_RNN", _UNROLLED, Cost.NEAR)
def _both_ways(p: Patch) -> list[Tensor]:
    if p.op == "BIDIRECTIONAL_SEQUENCE_LSTM":
        need(not p.has(_AUXILIARY_INPUT))
        layers = [(_lstm_cell(p, 1), [p[35], p[36]]), (_lstm_cell(p, 18), [p[37], p[38]])]
    else:
        need(not p.has(9))
        layers = [(_rnn_cell(p, 1), [p[4]]), (_rnn_cell(p, 5), [p[8]])]
    results = []
    for backwards, (cell, states) in enumerate(layers):
        history = _unrolled(p, cell, states, _time_axis(p), bool(backwards))
        results.append(p.reshape(joined(p, history, _time_axis(p)), (*p.x.shape[:2], history[0].shape[1])))
    return [joined(p, results, 2)] if p.options.merge_outputs else results
