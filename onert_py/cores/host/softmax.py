"""SOFTMAX of floats, for the kernel of exponentials.h."""

from onert_py.cores.host.instruction_sets import instruction_set
from onert_py.graph.step import Step
from onert_py.kernel_data import SoftmaxParams
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.target import Target
from onert_py.ops.layers.softmax import softmax_float


@lowers(softmax_float)
def lower_softmax(step: Step[SoftmaxParams], target: Target) -> Lowered | None:
    if not step.params.beta > 0:
        return None
    return one_call(instruction_set(target).kernel("softmax_f32"), step.params, *step.operands)
