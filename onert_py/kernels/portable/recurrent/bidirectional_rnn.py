"""BIDIRECTIONAL_SEQUENCE_RNN as two ordinary ones. The second runs between two reversals of time."""

from onert_py.graph.step import Step
from onert_py.kernel_data import ConcatenationParams
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers
from onert_py.kernels.step_builder import StepBuilder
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
    shapes = [(*x.shape[:2], layer.cell.from_state.bias.size) for layer in step.params]
    steps, is_merged = StepBuilder(), len(step.outputs) == 1
    reversed_x, reversed_y = steps.tensor(backward_x.shape), steps.tensor(shapes[1])
    first, second = map(steps.tensor, shapes) if is_merged else step.outputs
    steps.append(Step(rnn, forward.cell, (x, first_state), (first,)))
    steps.append(Step(reverse, time, (backward_x,), (reversed_x,)))
    steps.append(Step(rnn, backward.cell, (reversed_x, second_state), (reversed_y,)))
    steps.append(Step(reverse, time, (reversed_y,), (second,)))
    if is_merged:
        steps.append(Step(join, ConcatenationParams(num_inputs=2, axis=2), (first, second), step.outputs))
    return steps.lowered(target)
