"""BIDIRECTIONAL_SEQUENCE_RNN as two ordinary ones. The second runs between two reversals of time."""

from onert_py.base.arrays import FLOAT32
from onert_py.graph import invented
from onert_py.graph.step import Step
from onert_py.kernel_data import ConcatenationParams
from onert_py.kernels.composition import in_sequence
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lower, lowers
from onert_py.kernels.target import Target
from onert_py.ops.movement.joining import join
from onert_py.ops.movement.rearranging import ReverseParams, reverse
from onert_py.ops.recurrent.bidirectional_rnn import Direction, bidirectional_rnn
from onert_py.ops.recurrent.rnn import rnn


@lowers(bidirectional_rnn)
def lower_bidirectional_rnn(step: Step[list[Direction]], target: Target) -> Lowered | None:
    if any(layer.from_auxiliary for layer in step.params):
        return None
    (x, backward_x, first_state, second_state), (forward, backward) = step.operands[:4], step.params
    time = ReverseParams(axes=(0 if forward.cell.time_major else 1,))
    halves = [invented(FLOAT32, (*x.shape[:2], layer.cell.from_state.bias.size)) for layer in step.params]
    reversed_x, reversed_y = invented(FLOAT32, backward_x.shape), invented(FLOAT32, halves[1].shape)
    is_merged = len(step.outputs) == 1
    first, second = halves if is_merged else step.outputs
    steps: list[Step] = [
        Step(rnn, forward.cell, (x, first_state), (first,)),
        Step(reverse, time, (backward_x,), (reversed_x,)),
        Step(rnn, backward.cell, (reversed_x, second_state), (reversed_y,)),
        Step(reverse, time, (reversed_y,), (second,)),
    ]
    if is_merged:
        steps.append(Step(join, ConcatenationParams(num_inputs=2, axis=2), (first, second), step.outputs))
    temporaries = [reversed_x, reversed_y, *(halves if is_merged else ())]
    return in_sequence([lower(each, target) for each in steps], temporaries, target)
