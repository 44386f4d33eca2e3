"""RNN, and Circle's GRU."""

from onert_py.base.arrays import FLOAT32
from onert_py.graph import invented
from onert_py.graph.step import Step
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import in_sequence, lowers
from onert_py.kernels.portable.movement.copies import copied
from onert_py.kernels.portable.recurrent.sequences import Recurrence, RecurrentCell, activated, through_time
from onert_py.kernels.step_builder import matrix_step
from onert_py.kernels.target import Target
from onert_py.ops.recurrent.rnn import GruParams, RnnParams, gru, rnn


@lowers(rnn)
def lower_rnn(step: Step[RnnParams], target: Target) -> Lowered | None:
    x, state, y = step.operands
    if (cell := activated(RecurrentCell(cells=y.shape[-1], gates=1), step.params.activation)) is None:
        return None
    return through_time(_recurrence("om_rnn_step_f32", cell, step.params), x, state, state, y, target)


@lowers(gru)
def lower_gru(step: Step[GruParams], target: Target) -> Lowered | None:
    x, initial, y = step.operands
    if not x.size:
        return None
    layer = _recurrence("om_gru_step_f32", RecurrentCell(cells=y.shape[-1], gates=3), step.params)
    state = invented(FLOAT32, initial.shape)
    return in_sequence(
        [copied(initial, state, target), through_time(layer, x, state, state, y, target)], [state], target
    )


def _recurrence(kernel: str, cell: RecurrentCell, params: RnnParams | GruParams) -> Recurrence:
    return Recurrence(
        kernel=kernel,
        cell=cell,
        from_input=lambda x, y: matrix_step(x, params.from_input, y),
        from_hidden=lambda x, y: matrix_step(x, params.from_state, y),
        term_type=FLOAT32,
        time_major=params.time_major,
    )
