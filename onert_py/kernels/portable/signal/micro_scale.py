"""The scaling of the micro front end."""

from onert_py.graph.step import Step
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.portable.signal.audio import SignalLength
from onert_py.kernels.target import Target
from onert_py.ops.signal.micro_scale import micro_quantize, micro_scale


@lowers(micro_scale)
def lower_micro_scale(step: Step[None], target: Target) -> Lowered:
    return one_call("om_micro_scale", SignalLength(step.outputs[0].size), *step.operands)


@lowers(micro_quantize)
def lower_micro_quantize(step: Step[None], target: Target) -> Lowered:
    return one_call("om_micro_quantize", SignalLength(step.outputs[0].size), *step.operands)
