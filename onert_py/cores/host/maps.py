"""Element-wise functions of floats, which take the portable kernels' params."""

from onert_py.base.arrays import FLOAT32
from onert_py.cores.host.instruction_sets import instruction_set
from onert_py.graph.step import Step
from onert_py.kernel_data import QuantizationParams
from onert_py.kernels.form import Lowered
from onert_py.kernels.lowerings import lowers, one_call
from onert_py.kernels.portable.elementwise.unary import (
    ClampMapParams,
    LeakyReluMapParams,
    MapParams,
    QuantizeMapParams,
)
from onert_py.kernels.target import Target
from onert_py.ops.elementwise import real_functions
from onert_py.ops.elementwise.activations import ClampParams, LeakyReluParams, clamp, leaky_relu
from onert_py.ops.elementwise.quantize import quantize

_NAMES = "elu", "exp", "gelu", "gelu_by_tanh", "hard_swish", "logistic", "tanh"
_FUNCTIONS = {getattr(real_functions, name): name for name in _NAMES}


@lowers(real_functions.apply_function)
def lower_function(step: Step[real_functions.FunctionParams], target: Target) -> Lowered | None:
    x, y = step.operands
    if x.dtype != FLOAT32 or (name := _FUNCTIONS.get(step.params.function)) is None:
        return None
    return one_call(instruction_set(target).kernel(f"{name}_f32"), MapParams(x.size), x, y)


@lowers(clamp, leaky_relu)
def lower_activation(step: Step[ClampParams | LeakyReluParams], target: Target) -> Lowered | None:
    x, y = step.operands
    if x.dtype != FLOAT32:
        return None
    isa = instruction_set(target)
    if isinstance(step.params, ClampParams):
        return one_call(isa.kernel("clamp_f32"), ClampMapParams(x.size, step.params), x, y)
    return one_call(isa.kernel("leaky_relu_f32"), LeakyReluMapParams(x.size, step.params), x, y)


@lowers(quantize)
def lower_quantize(step: Step[QuantizationParams], target: Target) -> Lowered | None:
    x, y = step.operands
    if x.dtype != FLOAT32 or y.dtype.itemsize != 1 or not -128 <= step.params.zero_point <= 255:
        return None
    kernel = instruction_set(target).kernel("quantize_u8" if y.dtype.kind == "u" else "quantize_s8")
    return one_call(kernel, QuantizeMapParams(x.size, step.params), x, y)
